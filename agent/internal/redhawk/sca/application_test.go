package sca

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"terraform-provider-rh/internal/testcomponent"
)

const nobody = 65534

// receiver has a source that feeds a hosted sink, and a program that never registers.
func (b *bench) receiver() testcomponent.Application {
	b.Helper()
	directory, err := os.MkdirTemp("", "rh-sca")
	b.ok(err)
	b.Cleanup(func() { _ = os.RemoveAll(directory) })
	b.ok(os.Chmod(directory, 0o755))
	content, err := os.ReadFile(b.program)
	b.ok(err)
	program, script := filepath.Join(directory, "component"), filepath.Join(directory, "script")
	b.ok(os.WriteFile(program, content, 0o755))
	b.ok(os.WriteFile(script, []byte("#!/bin/sh\nexec sleep 60\n"), 0o755))
	return testcomponent.Application{
		Name: "rx:a.b", Profile: "/waveforms/rx/rx.sad.xml", Dir: directory, Env: []string{"JOURNAL=" + b.journal},
		Components: []testcomponent.Instance{
			{ID: "DCE:source", Program: program, SPD: "/source.spd.xml", Started: true, Arguments: []string{"gain", ""}},
			{ID: "sink", Program: program, SPD: "/sink.spd.xml", Hosted: true},
			{ID: "script", Program: script, SPD: "/script.spd.xml", NonCompliant: true},
		},
		Connections: []testcomponent.Link{{ID: "c1", From: "DCE:source", FromPort: "out", To: "sink", ToPort: "in"}},
	}
}

func (b *bench) words(pid int, file string) []string {
	b.Helper()
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	b.ok(err)
	return strings.Split(strings.TrimSuffix(string(content), "\x00"), "\x00")
}

// inspect returns a process's arguments and environment.
func (b *bench) inspect(pid int) (arguments, env map[string]string) {
	b.Helper()
	env = map[string]string{}
	for _, variable := range b.words(pid, "environ") {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return Arguments(b.words(pid, "cmdline")), env
}

func (b *bench) applicationOf(pid int) Application {
	b.Helper()
	arguments, env := b.inspect(pid)
	application, err := ApplicationOf(b.ctx, arguments, env)
	b.ok(err)
	return application
}

func TestApplicationOf(t *testing.T) {
	for _, unaware := range []bool{false, true} {
		t.Run(fmt.Sprint("unaware=", unaware), func(t *testing.T) {
			b := newBench(t)
			wanted := b.receiver()
			wanted.Unaware = unaware
			domain := testcomponent.StartDomain(t, wanted)
			pids := domain.PIDs()

			got := b.applicationOf(pids["DCE:source"])
			if got.Name != wanted.Name || got.Domain != testcomponent.DomainName || got.Profile != wanted.Profile || got.Host != "" || len(got.Components) != 3 {
				t.Fatalf("got %+v", got)
			}
			for i, instance := range wanted.Components {
				member := got.Components[i]
				if member.ID != instance.ID || member.PID != pids[instance.ID] || (member.Reference == "") != instance.NonCompliant {
					t.Fatalf("%s is %+v", instance.ID, member)
				}
				if instance.NonCompliant {
					continue
				}
				if !member.Reference.Same(Object(domain.Reference(instance.ID))) {
					t.Errorf("%s has another's reference", instance.ID)
				}
				if started, err := member.Reference.Started(b.ctx); err != nil || started != instance.Started {
					t.Errorf("%s: started is %t, %v", instance.ID, started, err)
				}
			}
			if host := b.applicationOf(pids["sink"]).Host; !host.Same(Object(domain.Reference(testcomponent.HostID))) {
				t.Errorf("the host is %q", host)
			}

			journal, err := os.ReadFile(b.journal)
			b.ok(err)
			if want := `DCE:source initializeProperties
DCE:source initialize
sink initializeProperties
sink initialize
DCE:source connectPort out c1
DCE:source start
`; string(journal) != want {
				t.Errorf("the journal is\n%s", journal)
			}
		})
	}
}

func TestApplicationOfWithoutANamingService(t *testing.T) {
	b := newBench(t)
	wanted, env := b.receiver(), map[string]string{"OMNIORB_CONFIG": os.DevNull}
	arguments, _ := b.inspect(testcomponent.StartDomain(t, wanted).PIDs()["sink"])
	if got, err := ApplicationOf(b.ctx, arguments, env); err != nil || got.Host != "" {
		t.Errorf("got %+v, %v", got, err)
	}

	// Another domain of the same name has a binding for another host.
	_, otherEnv := b.inspect(testcomponent.StartDomain(t, wanted).PIDs()["sink"])
	if got, err := ApplicationOf(b.ctx, arguments, otherEnv); err != nil || got.Host != "" {
		t.Errorf("got %+v, %v", got, err)
	}

	wanted.Unaware = true
	arguments, _ = b.inspect(testcomponent.StartDomain(t, wanted).PIDs()["sink"])
	_, err := ApplicationOf(b.ctx, arguments, env)
	b.refused(err, "AWARE_APPLICATION false")
	b.refused(err, "names a NameService")
}

func TestComponentsOutliveTheirDomain(t *testing.T) {
	b := newBench(t)
	wanted := b.receiver()
	if os.Getuid() == 0 {
		wanted.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	domain := testcomponent.StartDomain(t, wanted)
	for id, pid := range domain.PIDs() {
		if group, err := syscall.Getpgid(pid); group != pid {
			t.Errorf("%s is in group %d, %v", id, group, err)
		}
		info, err := os.Stat(fmt.Sprint("/proc/", pid))
		b.ok(err)
		if uid := info.Sys().(*syscall.Stat_t).Uid; wanted.Credential != nil && uid != nobody {
			t.Errorf("%s belongs to %d", id, uid)
		}
	}
	domain.Kill()

	sink := Object(domain.Reference("sink"))
	before := b.value(sink, "received")
	b.eventually("the sink received more", func() bool { return b.value(sink, "received") != before })

	_, err := ApplicationOf(b.ctx, Arguments(b.words(domain.PIDs()["sink"], "cmdline")), nil)
	b.refused(err, "the DomainManager of REDHAWK_DEV, which launched rx:a.b_1, is not running")
	if !errors.Is(err, ErrUnreachable) {
		t.Errorf("%v is not ErrUnreachable", err)
	}
}

func TestApplicationOfWhatNoDomainLaunched(t *testing.T) {
	b := newBench(t)
	registration := b.expect()
	arguments := map[string]string{"NAMING_CONTEXT_IOR": string(registration.Context())}
	refused := func(want string) {
		t.Helper()
		_, err := ApplicationOf(b.ctx, arguments, nil)
		b.refused(err, want)
	}
	refused("its DOM_PATH is not DOMAIN/APPLICATION")
	arguments["DOM_PATH"] = "d/rx_1"
	refused("leads to no application")
	registration.Cancel()
	refused("has released rx_1, or was restarted")
	arguments["NAMING_CONTEXT_IOR"] = "IOR:0"
	refused("NAMING_CONTEXT_IOR: IOR:0: malformed")
}
