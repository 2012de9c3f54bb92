package sca

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"terraform-provider-rh/internal/api"
)

func TestLifeCycle(t *testing.T) {
	b := newBench(t)
	source, process := b.launch("source")
	sink, _ := b.launch("sink")
	b.ok(source.InitializeProperties(b.ctx, []api.Property{simple("a", "long", "1"), simple("unset", "long", ""), simple("b", "long", "2")}))
	b.ok(source.Initialize(b.ctx))
	out := b.port(source, "out")
	b.ok(out.ConnectPort(b.ctx, b.port(sink, "in"), "c1"))
	b.ok(source.Configure(b.ctx, []api.Property{simple("a", "long", "3")}))
	b.ok(source.Start(b.ctx))
	if got := b.value(source, "started"); got != "true" {
		t.Errorf("started is %s", got)
	}
	b.eventually("the sink received", func() bool { return b.value(sink, "received") != "0" })
	b.ok(source.Stop(b.ctx))
	b.ok(out.DisconnectPort(b.ctx, "c1"))
	b.ok(source.Release(b.ctx))
	b.ok(process.Wait())
	if err := source.Start(b.ctx); !errors.Is(err, ErrUnreachable) {
		t.Errorf("a call after the exit gave %v", err)
	}

	journal, err := os.ReadFile(b.journal)
	b.ok(err)
	if want := `source initializeProperties a,b
source initialize
source connectPort out c1
source configure a
source start
source stop
source disconnectPort out c1
source releaseObject
`; string(journal) != want {
		t.Errorf("the journal is\n%s", journal)
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	b := newBench(t)
	failing := func(operation string) Object {
		component, _ := b.launch("c", "FAIL_ON", operation)
		return component
	}
	b.refused(failing("initialize").Initialize(b.ctx), "initialize: InitializeError: told to fail")
	b.refused(failing("start").Start(b.ctx), "start: StartError: told to fail")
	b.refused(failing("stop").Stop(b.ctx), "stop: StopError: told to fail")
	b.refused(failing("releaseObject").Release(b.ctx), "releaseObject: ReleaseError: told to fail")

	component, _ := b.launch("c")
	b.refused(component.Configure(b.ctx, []api.Property{simple("fine", "long", "1"), simple("refused", "long", "1")}),
		"configure: InvalidConfiguration (refused): not accepted")
	b.ok(component.InitializeProperties(b.ctx, nil))
	b.refused(component.InitializeProperties(b.ctx, nil), "initializeProperties: AlreadyInitialized")
	_, err := component.Query(b.ctx, []api.Property{{ID: "x"}, {ID: "started"}, {ID: "y"}})
	b.refused(err, "query: UnknownProperties (x, y)")
	_, err = component.GetPort(b.ctx, "sideways")
	b.refused(err, `port "sideways": getPort: UnknownPort`)
	out := b.port(component, "out")
	b.refused(out.ConnectPort(b.ctx, component, "c1"), "connectPort: InvalidPort: the peer is not an input")
	b.refused(out.ConnectPort(b.ctx, "", "c1"), "is nil")
	b.refused(Object("").Start(b.ctx), "start: the object reference is nil")
	if err := component.Terminate(b.ctx, 1); !errors.Is(err, ErrUnsupported) {
		t.Errorf("terminate on a plain component gave %v", err)
	}
}

func TestComponentHost(t *testing.T) {
	b, root := newBench(t), t.TempDir()
	b.ok(os.WriteFile(filepath.Join(root, "guest.so"), nil, 0o644))
	b.ok(os.Mkdir(filepath.Join(root, "lib"), 0o755))
	host, _ := b.launch("ComponentHost_1", "RH::DEPLOYMENT_ROOT", root)
	registration := b.expect()
	parameters := [][2]string{{"NAME_BINDING", "guest"}, {"NAMING_CONTEXT_IOR", string(registration.Context())}}

	_, err := host.ExecuteLinked(b.ctx, "/absent.so", parameters, nil)
	b.refused(err, "executeLinked: InvalidFileName: /absent.so is missing")
	id, err := host.ExecuteLinked(b.ctx, "/guest.so", parameters, []string{"/lib"})
	b.ok(err)
	if len(registration.Done()) == 0 {
		t.Fatal("the guest did not register during the call")
	}
	guest := <-registration.Done()
	if got := b.value(guest, "NAME_BINDING"); got != `"guest"` {
		t.Errorf("the guest's name is %s", got)
	}
	hostAddress, err := host.Address()
	b.ok(err)
	if address, _ := guest.Address(); address != hostAddress {
		t.Errorf("the guest is at %q and its host at %q", address, hostAddress)
	}
	b.ok(host.Terminate(b.ctx, id))
	// omniORB serves an object until the threads of its earlier calls have let go of it.
	for tries := 0; guest.Start(b.ctx) == nil && tries < 1000; tries++ {
		time.Sleep(10 * time.Millisecond)
	}
	b.refused(guest.Start(b.ctx), "start: CORBA system exception OBJECT_NOT_EXIST")
	b.refused(host.Terminate(b.ctx, id), "terminate: InvalidProcess: no such component")

	registration = b.expect()
	parameters[1][1] = string(registration.Context())
	id, err = host.ExecuteLinked(b.ctx, "/guest.so", parameters, nil)
	b.ok(err)
	b.ok((<-registration.Done()).Release(b.ctx))
	b.refused(host.Terminate(b.ctx, id), "InvalidProcess")

	registration.Cancel()
	_, err = host.ExecuteLinked(b.ctx, "/guest.so", parameters, nil)
	b.refused(err, "ExecuteFail: cannot register")
}
