package sca

import (
	"maps"
	"strings"
	"testing"
)

func TestArguments(t *testing.T) {
	pairs := []string{"--gain", "-3", "empty", "", "COMPONENT_IDENTIFIER", "a:rx_1", "NAMING_CONTEXT_IOR", "IOR:00"}
	want := map[string]string{"--gain": "-3", "empty": "", "COMPONENT_IDENTIFIER": "a:rx_1", "NAMING_CONTEXT_IOR": "IOR:00"}
	for _, program := range []string{
		"/cache/SigGen",
		"python /cache/SigGen.py",
		"/usr/bin/python2.7 -u -W ignore /cache/SigGen.py",
		"/bin/sh /cache/startJava.sh",
		"valgrind --log-file=/cache/valgrind.%p.log /cache/SigGen",
		"/jre/bin/java -Xmx1g -cp a.jar:bin rh.SigGen",
		"java -jar SigGen.jar",
		"unknown /cache/SigGen",
	} {
		if got := Arguments(append(strings.Fields(program), pairs...)); !maps.Equal(got, want) {
			t.Errorf("after %q: got %q", program, got)
		}
	}
}

func TestArgumentsOfOtherPrograms(t *testing.T) {
	for _, line := range []string{
		"",
		"java -cp",
		"grep COMPONENT_IDENTIFIER NAMING_CONTEXT_IOR",
		"GPP PROFILE_NAME /GPP.spd.xml DEVICE_ID g DEVICE_LABEL g DOM_PATH d/node DEVICE_MGR_IOR IOR:00",
		"service SERVICE_NAME s DEVICE_MGR_IOR IOR:00",
		"persona COMPONENT_IDENTIFIER p NAMING_CONTEXT_IOR IOR:00 DEVICE_MGR_IOR IOR:00",
		"DomainManager DMD_FILE /domain/DomainManager.dmd.xml DOMAIN_NAME d",
	} {
		if got := Arguments(strings.Fields(line)); got != nil {
			t.Errorf("%q gave %q", line, got)
		}
	}
}
