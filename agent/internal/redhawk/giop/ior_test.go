package giop

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"testing"
)

func TestParseLocation(t *testing.T) {
	for location, want := range map[string]string{
		":localhost":                          "0 localhost:2809 default;",
		"iiop:1.2@[::1]:5,:127.0.0.1:6/a%20b": "2 [::1]:5 a b;0 127.0.0.1:6 a b;",
		"localhost:5/key":                     "",
		":localhost:65536/key":                "",
		":localhost/%zz":                      "",
	} {
		reference, _ := ParseLocation(location, "default")
		endpoints, _ := reference.Endpoints()
		got := ""
		for _, endpoint := range endpoints {
			got += fmt.Sprintf("%d %s %s;", endpoint.Minor, endpoint.Address(), endpoint.Key)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", location, got, want)
		}
	}
}

// An unknown profile, then a little-endian one with an alternate address.
var foreignIOR = unhex(`00000000 00000001 00000000 00000002 00000063 00000001 ab000000 00000000 0000002c
	01010200 02000000 6100 0500 01000000 6b000000 01000000 03000000 0c000000 01000000 02000000 6200 0600`)

func TestAForeignReferenceIsKeptWhole(t *testing.T) {
	text := "IOR:" + hex.EncodeToString(foreignIOR)
	reference, err := ParseIOR(text)
	if err != nil || reference.String() != text {
		t.Fatalf("got %s, %v", reference, err)
	}
	endpoints, err := reference.Endpoints()
	if want := []Endpoint{{2, "a", 5, []byte("k")}, {2, "b", 6, []byte("k")}}; !reflect.DeepEqual(endpoints, want) {
		t.Errorf("got %v, %v", endpoints, err)
	}
}

func FuzzIOR(f *testing.F) {
	f.Add(foreignIOR)
	f.Fuzz(func(t *testing.T, data []byte) {
		reference, err := ParseIOR("IOR:" + hex.EncodeToString(data))
		if err != nil {
			return
		}
		if again, err := ParseIOR(reference.String()); err != nil || !reflect.DeepEqual(again, reference) {
			t.Errorf("%s became %s, %v", reference, again, err)
		}
		if endpoints, err := reference.Endpoints(); err == nil && (len(endpoints) == 0 || len(endpoints) > MaxProfiles) {
			t.Errorf("%d endpoints", len(endpoints))
		}
	})
}
