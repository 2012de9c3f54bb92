package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/testcomponent"
)

const standInPRF = `<properties>
  <simple id="DCE:f" name="frequency" type="double" mode="readwrite"><value>100</value><range min="1" max="1000"/><kind kindtype="property"/></simple>
  <simple id="gain" type="short" mode="readwrite"><value>0x10</value><kind kindtype="configure"/></simple>
  <simple id="serial" type="string" mode="readonly"><value>none</value><kind kindtype="property"/></simple>
  <simple id="refused" type="string" mode="readwrite"><kind kindtype="property"/></simple>
  <simple id="FAIL_ON" type="string" mode="readwrite"><kind kindtype="execparam"/></simple>
  <simple id="received" type="ulong" mode="readonly"><kind kindtype="configure"/></simple>
  <simple id="last_packet" type="long" mode="readonly"><kind kindtype="configure"/></simple>
  <simple id="started" type="boolean" mode="readonly"><kind kindtype="configure"/></simple>
  <simplesequence id="taps" type="float" mode="readwrite"><kind kindtype="property"/></simplesequence>
  <struct id="band" mode="readwrite">
    <simple id="band::low" name="low" type="long"><value>1</value></simple>
    <simple id="band::high" name="high" type="long"><value>2</value></simple>
    <configurationkind kindtype="property"/>
  </struct>
</properties>`

const standInSCD = `<softwarecomponent>
  <corbaversion>2.2</corbaversion><componentrepid repid="IDL:CF/Resource:1.0"/><componenttype>resource</componenttype>
  <componentfeatures>
    <supportsinterface repid="IDL:CF/Resource:1.0" supportsname="Resource"/>
    <ports><uses repid="IDL:Test/Data:1.0" usesname="out"/><provides repid="IDL:Test/Data:1.0" providesname="in"/></ports>
  </componentfeatures>
  <interfaces/>
</softwarecomponent>`

// redhawk is a workspace with an $SDRROOT of stand-in components, which note
// their life cycle in a journal.
type redhawk struct {
	*workspace
	fleet   *fleet
	journal string
}

func (f *fleet) redhawk() *redhawk {
	program := readFile(f.t, testcomponent.Build(f.t))
	r := &redhawk{workspace: f.workspace(), fleet: f, journal: filepath.Join(f.dir, "journal")}
	r.provider += "\nsdrroot = \"${path.module}/sdr\""
	require.NoError(f.t, os.WriteFile(r.journal, nil, 0o600))
	require.NoError(f.t, os.Chmod(r.journal, 0o666))

	r.spd("components/Proc/Proc", implementation("python", "Executable", "python/proc.py", ""), implementation("cpp", "Executable", "cpp/Proc", ""))
	r.file("sdr/dom/components/Proc/cpp/Proc", program)
	r.spd("components/Lib/Lib", implementation("cpp", "SharedLibrary", "cpp/Lib.so", ""))
	r.file("sdr/dom/components/Lib/cpp/Lib.so", "a library")
	r.spd("mgr/rh/ComponentHost/ComponentHost", implementation("cpp", "Executable", "ComponentHost", ""))
	r.file("sdr/dom/mgr/rh/ComponentHost/ComponentHost", program)
	return r
}

// node is an rh_node whose components write to the journal.
func (r *redhawk) node(name string, cores float64, attributes ...string) string {
	return node(name, cores, append(attributes, fmt.Sprintf("env = { JOURNAL = %q }", r.journal))...)
}

func (r *redhawk) spd(path string, implementations ...string) {
	name := filepath.Base(path)
	r.file("sdr/dom/"+path+".prf.xml", standInPRF)
	r.file("sdr/dom/"+path+".scd.xml", standInSCD)
	r.file("sdr/dom/"+path+".spd.xml", fmt.Sprintf(`<softpkg id="%[1]s" name="%[1]s"><author/>
<propertyfile><localfile name="%[1]s.prf.xml"/></propertyfile><descriptor><localfile name="%[1]s.scd.xml"/></descriptor>
%[2]s</softpkg>`, name, strings.Join(implementations, "\n")))
}

func implementation(id, kind, code, more string) string {
	return fmt.Sprintf(`<implementation id=%q><code type=%q><localfile name=%q/><entrypoint>%[3]s</entrypoint></code>%s</implementation>`, id, kind, code, more)
}

// sad writes a waveform. Each instance is "ID TYPE [STARTORDER]", and the first is the controller.
func (r *redhawk) sad(name string, instances []string, rest ...string) string {
	var files, placements strings.Builder
	for _, instance := range instances {
		parts, order := strings.Fields(instance), ""
		if len(parts) > 2 {
			order = fmt.Sprintf(" startorder=%q", parts[2])
		}
		fmt.Fprintf(&files, `<componentfile id="f_%s" type="SPD"><localfile name="/components/%s/%[2]s.spd.xml"/></componentfile>`, parts[0], parts[1])
		fmt.Fprintf(&placements, `<componentplacement><componentfileref refid="f_%s"/><componentinstantiation id=%[1]q%s><usagename>%[1]s</usagename>`+
			`<findcomponent><namingservice name=%[1]q/></findcomponent></componentinstantiation></componentplacement>`, parts[0], order)
	}
	r.file("sdr/dom/waveforms/"+name+".sad.xml", fmt.Sprintf(`<softwareassembly id=%q name=%[1]q><componentfiles>%s</componentfiles><partitioning>%s</partitioning>
<assemblycontroller><componentinstantiationref refid=%q/></assemblycontroller>
%s</softwareassembly>`, name, &files, &placements, strings.Fields(instances[0])[0], strings.Join(rest, "\n")))
	return fmt.Sprintf(`sad_file = "/waveforms/%s.sad.xml"`, name)
}

func linked(connections ...string) string {
	return "<connections>" + strings.Join(connections, "\n") + "</connections>"
}

func ref(id string) string { return fmt.Sprintf("<componentinstantiationref refid=%q/>", id) }

func link(id, from, to string) string {
	return fmt.Sprintf(`<connectinterface id=%q><usesport><usesidentifier>out</usesidentifier>%s</usesport>`+
		`<providesport><providesidentifier>in</providesidentifier>%s</providesport></connectinterface>`, id, from, to)
}

// calls returns the journal's lines since the last call.
func (r *redhawk) calls() []string {
	text := readFile(r.t, r.journal)
	require.NoError(r.t, os.Truncate(r.journal, 0))
	return strings.FieldsFunc(text, func(c rune) bool { return c == '\n' })
}

// get returns a property's live value as JSON, or "" if it cannot be read.
func (r *redhawk) get(waveform, property string) string {
	output, err := r.fleet.run("get", waveform, property)
	if fields := strings.Fields(output); err == nil {
		return fields[len(fields)-1]
	}
	return ""
}

// awaitFlow waits until a component receives data now.
func (r *redhawk) awaitFlow(waveform, component string) {
	r.t.Helper()
	first := ""
	eventually(r.t, "data at "+component, func() bool {
		now := r.get(waveform, component+".received")
		if first == "" {
			first = now
		}
		return now != "" && now != first && now != "0"
	})
}
