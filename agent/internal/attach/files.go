package attach

import (
	"fmt"
	"html"
	"io/fs"
	"strings"
	"testing/fstest"

	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
)

// The names of the two file systems.
const (
	domRoot = "dom"
	devRoot = "dev"
)

func (s *Server) fileSystem(root string) *giop.Object {
	if root == devRoot {
		return s.devFiles.Object(s.at)
	}
	files := s.domFiles.Object(s.at)
	return s.object(files.Types, func(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
		if operation != "open" {
			return files.Serve(operation, arguments, results)
		}
		name := giop.NewDecoder(arguments.Arguments()).Text()
		err := files.Serve(operation, arguments, results)
		// Python's createApplication first reads the SAD, so for a waveform that is not deployed it ends here.
		if err != nil && strings.HasSuffix(name, ".sad.xml") {
			return raise("FileException", "No waveform is deployed from "+name+". "+useTerraform)
		}
		return err
	})
}

// managerProfile is the least that Python's tools need to wrap a manager.
func managerProfile(name string) fstest.MapFS {
	return fstest.MapFS{"mgr/" + name + ".spd.xml": {Data: fmt.Appendf(nil, `<softpkg id="%s" name="%[1]s"/>`, name)}}
}

func (s *Server) domLayers() ([]fs.FS, error) {
	layers, err := s.catalog.files(s.ctx, true)
	return append(layers, managerProfile("DomainManager"), fstest.MapFS{"waveforms": {Mode: fs.ModeDir}}), err
}

func (s *Server) devLayers() ([]fs.FS, error) {
	layers, err := s.catalog.files(s.ctx, false)
	made := managerProfile("DeviceManager")
	for node, devices := range s.catalog.last().devicesByNode() {
		made[face.TreeName(dcdPath(node))] = &fstest.MapFile{Data: dcd(node, devices)}
	}
	return append([]fs.FS{made}, layers...), err
}

func dcdPath(node string) string { return "/nodes/" + node + "/DeviceManager.dcd.xml" }

// dcd describes a node's devices and services. Python's tools find a service's profile there.
func dcd(node string, devices []located) []byte {
	var files, placements strings.Builder
	for i, d := range devices {
		fmt.Fprintf(&files, `<componentfile id="file%d" type="SPD"><localfile name="%s"/></componentfile>`, i, html.EscapeString(d.Profile))
		fmt.Fprintf(&placements, `<componentplacement><componentfileref refid="file%d"/>`+
			`<componentinstantiation id="%s"><usagename>%s</usagename></componentinstantiation></componentplacement>`,
			i, html.EscapeString(d.ID), html.EscapeString(d.NameBinding))
	}
	return fmt.Appendf(nil, `<deviceconfiguration id="%s" name="%[1]s"><componentfiles>%s</componentfiles><partitioning>%s</partitioning></deviceconfiguration>`,
		html.EscapeString(node), &files, &placements)
}
