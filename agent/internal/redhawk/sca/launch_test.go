package sca

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/testcomponent"
)

// bench runs test components that share a server and a journal.
type bench struct {
	*testing.T
	ctx     context.Context
	program string
	journal string
	at      *giop.Listener
	env     []string
}

func newBench(t *testing.T) *bench {
	b := &bench{T: t, program: testcomponent.Build(t), journal: filepath.Join(t.TempDir(), "journal")}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	server := giop.NewServer([]byte("secret"), func(giop.Unserved) {})
	t.Cleanup(server.Close)
	at, err := server.Listen("127.0.0.1", 0)
	b.ok(err)
	b.ctx, b.at = ctx, at
	return b
}

func (b *bench) expect() *Registration { return Expect(b.at, "", giop.IOR{}, giop.IOR{}) }

func (b *bench) ok(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) refused(err error, want string) {
	b.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		b.Errorf("got %v, want %q", err, want)
	}
}

func (b *bench) run(program string, arguments ...string) *exec.Cmd {
	b.Helper()
	command := exec.CommandContext(b.ctx, program, arguments...)
	command.Env = append(append(os.Environ(), "JOURNAL="+b.journal), b.env...)
	command.Stderr = b.Output()
	b.ok(command.Start())
	b.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	return command
}

func (b *bench) launch(name string, arguments ...string) (Object, *exec.Cmd) {
	b.Helper()
	registration := b.expect()
	command := b.run(b.program, append(arguments, "NAME_BINDING", name, "NAMING_CONTEXT_IOR", string(registration.Context()))...)
	select {
	case component := <-registration.Done():
		return component, command
	case <-b.ctx.Done():
		b.Fatalf("%s did not register", name)
		return "", nil
	}
}

func (b *bench) port(component Object, name string) Object {
	b.Helper()
	port, err := component.GetPort(b.ctx, name)
	b.ok(err)
	return port
}

func (b *bench) value(component Object, id string) string {
	b.Helper()
	values, err := component.Query(b.ctx, nil)
	b.ok(err)
	return string(values[id])
}

func (b *bench) eventually(what string, holds func() bool) {
	b.Helper()
	for !holds() {
		if b.ctx.Err() != nil {
			b.Fatalf("it never happened that %s", what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}
