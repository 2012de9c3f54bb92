package sca

import (
	"errors"
	"strings"
	"testing"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

func TestConnections(t *testing.T) {
	b := newBench(t)
	source, _ := b.launch("source")
	sink, _ := b.launch("sink")
	in := b.port(sink, "in")
	b.port(source, "in")
	b.ok(b.port(source, "out").ConnectPort(b.ctx, in, "c1"))

	ports, err := source.UsesPorts(b.ctx)
	b.ok(err)
	if len(ports) != 1 {
		t.Fatalf("the uses ports are %v", ports)
	}
	connections, err := ports["out"].Connections(b.ctx)
	b.ok(err)
	if len(connections) != 1 || connections[0].ID != "c1" || !connections[0].Peer.Same(in) {
		t.Errorf("the connections are %v", connections)
	}
}

func TestWhatCannotTellIsUnsupported(t *testing.T) {
	b := newBench(t)
	component, _ := b.launch("c", "FAIL_ON", "getPortSet")
	if _, err := component.UsesPorts(b.ctx); !errors.Is(err, ErrUnsupported) {
		t.Errorf("UsesPorts gave %v", err)
	}
	component, _ = b.launch("c", "FAIL_ON", "connections")
	if _, err := b.port(component, "out").Connections(b.ctx); !errors.Is(err, ErrUnsupported) {
		t.Errorf("Connections gave %v", err)
	}
}

func TestSame(t *testing.T) {
	at := func(host string, port uint16, key string) giop.Endpoint {
		return giop.Endpoint{Host: host, Port: port, Key: []byte(key)}
	}
	object := objectOf(giop.NewIOR("IDL:CF/Port:1.0", giop.Endpoint{Minor: 2, Host: "node", Port: 1, Key: []byte("k")}))
	for other, want := range map[Object]bool{
		Object(strings.ToUpper(string(object))):                        true,
		objectOf(giop.NewIOR("", at("b", 2, "k"), at("NODE", 1, "k"))): true,
		objectOf(giop.NewIOR("", at("node", 1, "other"))):              false,
		objectOf(giop.NewIOR("", at("node", 2, "k"))):                  false,
		objectOf(giop.NewIOR("", at("b", 1, "k"))):                     false,
		"":      false,
		"IOR:0": false,
	} {
		if object.Same(other) != want || other.Same(object) != want {
			t.Errorf("Same(%s) is not %t", other, want)
		}
	}
}
