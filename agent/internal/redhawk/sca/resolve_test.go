package sca

import (
	"net"
	"os/exec"
	"slices"
	"testing"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

func TestResolveThroughOmniNames(t *testing.T) {
	if _, err := exec.LookPath("omniNames"); err != nil {
		t.Skip("omniNames is not installed")
	}
	b := newBench(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.ok(err)
	address := listener.Addr().String()
	b.ok(listener.Close())
	b.env = []string{"OMNIORB_CONFIG=/dev/null"}
	b.run("omniNames", "-start", "-ignoreport", "-datadir", t.TempDir(), "-ORBendPoint", "giop:tcp:"+address)

	root, err := Resolve(b.ctx, "corbaloc::"+address+"/NameService")
	b.ok(err)
	var domain Object
	b.eventually("omniNames made a context", func() bool {
		return root.call(b.ctx, "bind_new_context",
			func(e *giop.Encoder) { WriteName(e, []string{"Domain"}) },
			func(d *giop.Decoder) { domain = objectOf(d.IOR()) }) == nil
	})
	b.run(b.program, "NAME_BINDING", "rh.SigGen_1", "NAMING_CONTEXT_IOR", string(domain))
	var component Object
	b.eventually("the component was bound", func() bool {
		component, err = Resolve(b.ctx, "corbaname::"+address+"#Domain/rh.SigGen_1")
		return err == nil
	})
	if got := b.value(component, "NAME_BINDING"); got != `"rh.SigGen_1"` {
		t.Errorf("it resolved to %s", got)
	}
	for _, reference := range []string{string(component) + "\n", "corbaname:iiop:1.2@" + address + `/NameService#Domain/rh\.SigGen%5f1`} {
		if again, err := Resolve(b.ctx, reference); again != component {
			t.Errorf("%s gave %s, %v", reference, again, err)
		}
	}
	_, err = Resolve(b.ctx, "corbaname::"+address+"#Domain/absent")
	b.refused(err, "#Domain/absent: resolve: NotFound: nothing is bound to absent")
}

func TestResolveRefusesWhatIsNoReference(t *testing.T) {
	for _, reference := range []string{"", "Domain/name", "IOR:0", "IOR:00", giop.IOR{}.String(), "corbaloc:rir:/x", "corbaname:#x"} {
		if object, err := Resolve(t.Context(), reference); err == nil {
			t.Errorf("%q gave %s", reference, object)
		}
	}
}

func TestSplitName(t *testing.T) {
	if got := splitName(`a.b/c\/d/e\\`); !slices.Equal(got, []string{"a.b", "c/d", `e\`}) {
		t.Errorf("got %q", got)
	}
}
