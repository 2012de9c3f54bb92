package e2e

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// askable lets the stand-in components take questions for their domain.
func (r *redhawk) askable() {
	r.file("sdr/dom/components/Proc/Proc.prf.xml", strings.Replace(standInPRF, "<properties>", `<properties>
  <simple id="ask" type="string" mode="readwrite"><value>components</value><kind kindtype="property"/></simple>
  <simple id="answer" type="string" mode="readonly"><kind kindtype="property"/></simple>`, 1))
}

func (r *redhawk) answer(waveform, component string) (answer string) {
	r.t.Helper()
	_, value, _ := strings.Cut(r.fleet.must("get", waveform, component+".answer"), `"`)
	require.NoError(r.t, json.Unmarshal([]byte(`"`+value), &answer))
	return answer
}

func (r *redhawk) ask(waveform, component, question string) string {
	r.t.Helper()
	r.fleet.must("set", waveform, component+".ask="+question)
	return r.answer(waveform, component)
}

func TestAComponentSeesItsOwnWaveformAndNoMore(t *testing.T) {
	f := newFleet(t, "a", "b")
	r := f.redhawk()
	r.askable()
	sad, file := r.sad("w", pair), "sdr/dom/waveforms/w.sad.xml"
	written := strings.Replace(readFile(t, r.dir+"/"+file), "</usagename>", "</usagename><loggingconfig>sca:///logcfg/w.cfg</loggingconfig>", 1)
	r.file(file, written)
	r.file("sdr/dom/logcfg/w.cfg", "first")
	r.write(r.node("a", 1, `corba_address = "127.0.0.2"`), r.node("b", 1, `corba_address = "127.0.0.3"`),
		waveform("w", "a b", sad, components("src = { cpu_cores = 0.6 }", "sink = { cpu_cores = 0.6 }")),
		waveform("shy", "a", r.sad("shy", []string{"c Proc"}, `<options><option name="AWARE_APPLICATION" value="false"/></options>`),
			`properties = { c = { ask = "connectionMgr" } }`)).apply()

	assert.Equal(t, []string{"sink:w_1,src:w_1,", "sink:w_1,src:w_1,"}, []string{r.answer("w", "src"), r.answer("w", "sink")}, "asked on two nodes while they were initialized")
	assert.Equal(t, "w,w:w_1,/waveforms/w.sad.xml,aware", r.ask("w", "src", "names"))
	for question, want := range map[string]string{
		"/waveforms/w.sad.xml": written, "/components/Proc/Proc.scd.xml": standInSCD, "logging": "first",
		"/waveforms/shy.sad.xml": "FileFailure", "../../../agent.json": "FileFailure", "connectionMgr": "NO_IMPLEMENT",
	} {
		assert.Equal(t, want, r.ask("w", "src", question), question)
	}
	assert.Equal(t, "NO_IMPLEMENT", r.ask("w", "src", "connectionMgr"))
	assert.Equal(t, "nil", r.answer("shy", "c"))
	assert.Equal(t, "shy,shy:shy_1,", r.ask("shy", "c", "names"))
	eventually(t, "the event", func() bool { return len(f.events(api.EventNotServed)) > 0 })
	require.Len(t, f.events(api.EventNotServed), 1)
	assert.Contains(t, f.events(api.EventNotServed)[0].Message, `called "DomainManager._get_connectionMgr"`)

	// The references outlive the agents, and new files reach a component that keeps running.
	pids := f.pids()
	for _, a := range f.agents {
		a.stop(syscall.SIGKILL)
		a.start()
	}
	r.file("sdr/dom/logcfg/w.cfg", "second")
	r.apply()
	r.requireEmptyPlan()
	assert.Equal(t, "second", r.ask("w", "src", "logging"))
	assert.Equal(t, pids, f.pids())

	r.file(file, written+"<!-- A comment is no change. -->")
	r.requireEmptyPlan()
}

func TestAComponentAllocatesByItself(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	r.askable()
	base := r.node("a", 4) + "\n" + device("usrp", "a", r.deviceSPD("Tuner", "device", tunerPRF, "Device")) + waveform("w", "a", r.sad("w", pair))
	r.write(base).apply()
	assert.Equal(t, []string{"sink:w_1,src:w_1,", "sink:w_1,src:w_1,"}, []string{r.answer("w", "src"), r.answer("w", "sink")}, "asked while they were initialized")
	r.calls()
	first := r.ask("w", "src", "allocate 4")
	assert.NotContains(t, []string{"none", first}, r.ask("w", "src", "allocate 5"))
	assert.Equal(t, "none", r.ask("w", "sink", "allocate 2"))
	assert.Equal(t, []string{"usrp allocated credits", "usrp allocated credits"}, r.allocations())
	assert.Contains(t, r.write(base, waveform("rx", "a", r.receiverSAD())).fails("plan"), "has 1 of 10 credits free, and not 3 (held by w)")

	assert.Equal(t, "NoSuchAllocations", r.ask("w", "sink", "deallocate "+first))
	assert.Equal(t, "1", r.ask("w", "src", "deallocate "+first))
	r.ask("w", "src", "names") // The last question is asked again after a restart.
	require.NoError(t, syscall.Kill(f.pids()["w.src"], syscall.SIGKILL))
	var released []string
	eventually(t, "both to be given back", func() bool {
		released = append(released, r.allocations()...)
		return len(released) == 2
	})
	assert.Equal(t, []string{"usrp deallocated credits", "usrp deallocated credits"}, released)
}
