// Package assembly works what REDHAWK's files say, and what the user wrote beside
// them, into the spec that the domain takes for any waveform or node.
package assembly

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/profile"
)

// Result is a spec with its files read. It is of no use if there are Problems.
type Result struct {
	Spec api.Spec
	// Sources are the bundles of REDHAWK components, by api.SourceKey.
	Sources map[string]bundle.Source
	// Unknown has the paths of the unknown values in Spec, which for a device differ from those that were given.
	Unknown  api.Paths
	Remarks  []string
	Problems []api.Problem

	sdrroot string
}

// Expand reads the sad_file, spd_file or dcd_file that a spec names, if it names one.
func Expand(written api.Spec, unknown api.Paths, sdrroot string) Result {
	r := Result{Spec: written, sdrroot: sdrroot, Sources: map[string]bundle.Source{}, Unknown: unknown}
	switch {
	case written.Device != nil:
		r.expandDevice(written, sdrroot)
	case written.Waveform != nil && written.Waveform.SADFile != nil:
		sad, err := profile.ReadSAD(sdrroot, *written.Waveform.SADFile)
		if err != nil {
			r.fail(api.Path{"sad_file"}, "%v", err)
			break
		}
		r.remark(sad.Remarks)
		a, read := newAssembler(&r, sad, *written.Waveform, unknown), essence(*sad)
		r.Spec.Waveform = a.assemble()
		r.Spec.Origin = origin(written, a.withRequests(read), a.told())
	case written.Node != nil && written.Node.DCDFile != nil:
		dcd, err := profile.ReadDCD(sdrroot, *written.Node.DCDFile)
		if err != nil {
			r.fail(api.Path{"dcd_file"}, "%v", err)
			break
		}
		r.Spec = api.Spec{Node: over(*written.Node, dcd), Origin: origin(written, []any{dcd.Spec, dcd.Properties})}
		r.remark(dcd.Remarks)
	}
	return r
}

func (r *Result) fail(path api.Path, format string, args ...any) {
	r.Problems = append(r.Problems, api.Problem{Path: path, Message: api.Printable(fmt.Sprintf(format, args...))})
}

func (r *Result) remark(remarks []profile.Remark) {
	for _, remark := range remarks {
		if !remark.Routine {
			r.Remarks = append(r.Remarks, remark.String())
		}
	}
}

// origin makes a part of the profile hash of each thing that was read.
func origin(written api.Spec, read ...any) *api.Origin {
	encoded, _ := json.Marshal(written) // It was decoded from text, as was all that was read.
	var hashes []string
	for _, part := range read {
		text, _ := json.Marshal(part)
		sum := sha256.Sum256(text)
		hashes = append(hashes, hex.EncodeToString(sum[:8]))
	}
	return &api.Origin{Written: encoded, ProfileHash: strings.Join(hashes, "-")}
}

// told returns what components are told of their waveform, and what has no bearing on how they are launched.
func (a *assembler) told() []any {
	told := []any{a.sad.ID, a.sad.Unaware}
	for _, file := range a.Sources[api.ProfilesKey].Files {
		if a.sad.LoggingFiles[file.Name] {
			told = append(told, file)
		}
	}
	return told
}

// essence drops where things stand on disk and in their files, which differs
// between checkouts and changes with a comment. It also drops what told covers.
func essence(sad profile.Waveform) profile.Waveform {
	bare := func(c profile.Component) profile.Component {
		c.Line, c.Builds = 0, slices.Clone(c.Builds)
		for i := range c.Builds {
			c.Builds[i].Files, c.Builds[i].Missing = nil, fmt.Sprint(c.Builds[i].Missing != "")
		}
		return c
	}
	sad.Path, sad.File, sad.ID, sad.Unaware, sad.Remarks = "", "", "", false, nil
	sad.Components, sad.Connections, sad.UsesDevices = slices.Clone(sad.Components), slices.Clone(sad.Connections), slices.Clone(sad.UsesDevices)
	for i, c := range sad.Components {
		sad.Components[i] = bare(c)
	}
	for i := range sad.Connections {
		sad.Connections[i].Line = 0
	}
	for i, device := range sad.UsesDevices {
		sad.UsesDevices[i] = profile.UsesDevice{ID: device.ID}
	}
	if sad.Host != nil {
		sad.Host = new(bare(*sad.Host))
	}
	return sad
}

// over lays what the user wrote over a DCD.
func over(spec api.NodeSpec, dcd *profile.Node) *api.NodeSpec {
	under := dcd.Spec
	if spec.DeployerRequires == nil {
		spec.DeployerRequires = under.DeployerRequires
	}
	own, theirs := api.Value(spec.Thresholds, api.Thresholds{}), api.Value(under.Thresholds, api.Thresholds{})
	spec.Thresholds = &api.Thresholds{
		CPUIdle: cmp.Or(own.CPUIdle, theirs.CPUIdle), MemFree: cmp.Or(own.MemFree, theirs.MemFree), NICUsage: cmp.Or(own.NICUsage, theirs.NICUsage),
		Threads: cmp.Or(own.Threads, theirs.Threads), FilesAvailable: cmp.Or(own.FilesAvailable, theirs.FilesAvailable),
		LoadAvg: cmp.Or(own.LoadAvg, theirs.LoadAvg), ShmFree: cmp.Or(own.ShmFree, theirs.ShmFree), Ignore: cmp.Or(own.Ignore, theirs.Ignore),
	}
	spec.ReservedCapacityPerComponent = cmp.Or(spec.ReservedCapacityPerComponent, under.ReservedCapacityPerComponent)
	spec.BlacklistCPUs, spec.OSName = cmp.Or(spec.BlacklistCPUs, under.BlacklistCPUs), cmp.Or(spec.OSName, under.OSName)
	spec.ProcessorName, spec.DeviceProperties = cmp.Or(spec.ProcessorName, under.ProcessorName), dcd.Properties
	return &spec
}

func keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
