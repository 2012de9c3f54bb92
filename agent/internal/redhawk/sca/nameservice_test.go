package sca

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestNameService(t *testing.T) {
	for _, c := range []struct{ config, variable, value, want string }{
		{config: "InitRef = NameService=corbaname::a # near\n#InitRef = NameService=corbaname::b", want: "corbaname::a"},
		{config: "InitRef = EventService=corbaloc::e/x\n\t= NameService=corbaname::a\r\n", want: "corbaname::a"},
		{config: "ORBInitRef NameService=IOR:00", want: "IOR:00"},
		{config: "DefaultInitRef = corbaloc::a", want: "corbaloc::a/NameService"},
		{"InitRef = NameService=corbaname::a", "ORBInitRef", "NameService=corbaname::b", "corbaname::b"},
		{"InitRef = NameService=corbaname::a", "ORBInitRef", "EventService=corbaloc::e/x", "corbaname::a"},
		{"InitRef = NameService=corbaname::a", "ORBDefaultInitRef", "corbaloc::b", "corbaname::a"},
		{"DefaultInitRef = corbaloc::a", "ORBDefaultInitRef", "corbaloc::b", "corbaloc::b/NameService"},
		{config: "traceLevel = 1"},
	} {
		path := filepath.Join(t.TempDir(), "omniORB.cfg")
		if err := os.WriteFile(path, []byte(c.config), 0o644); err != nil {
			t.Fatal(err)
		}
		got, err := nameService(map[string]string{"OMNIORB_CONFIG": path, c.variable: c.value})
		if got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v gave %q, %v", c, got, err)
		}
	}
}

func TestNameServiceWithoutAUsableFile(t *testing.T) {
	directory := t.TempDir()
	if err := syscall.Mkfifo(directory+"/pipe", 0o644); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{directory, directory + "/pipe", directory + "/absent", "omniORB.cfg"} {
		if got, err := nameService(map[string]string{"OMNIORB_CONFIG": path}); err == nil {
			t.Errorf("%s gave %q", path, got)
		}
	}
}
