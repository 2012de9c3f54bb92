package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// newNetworkedFleet puts each agent into a network namespace of its own. They meet at
// a bridge in another, where Terraform and the commands run.
func newNetworkedFleet(t *testing.T) *fleet {
	f := newFleet(t)
	if _, err := exec.LookPath("ip"); err != nil || os.Geteuid() != 0 {
		t.Skip("network namespaces take root and iproute2")
	}
	f.hub = f.addNamespace("hub")
	f.ip(f.hub, "link", "add", "bridge", "up", "type", "bridge")
	f.ip(f.hub, "address", "add", "10.74.0.1/24", "dev", "bridge")
	return f
}

func (f *fleet) addNamespace(name string) string {
	namespace := filepath.Base(f.dir) + "-" + name
	output, err := exec.Command("ip", "netns", "add", namespace).CombinedOutput()
	require.NoError(f.t, err, string(output))
	f.t.Cleanup(func() { require.NoError(f.t, exec.Command("ip", "netns", "delete", namespace).Run()) })
	f.ip(namespace, "link", "set", "lo", "up")
	return namespace
}

func (f *fleet) ip(namespace string, args ...string) {
	output, err := exec.Command("ip", append([]string{"-netns", namespace}, args...)...).CombinedOutput()
	require.NoError(f.t, err, string(output))
}

// plugIn makes a machine's namespace, and returns it with its address.
func (f *fleet) plugIn(name string) (namespace, host string) {
	f.machines++
	namespace, host = f.addNamespace(name), fmt.Sprint("10.74.0.", 1+f.machines)
	f.ip(f.hub, "link", "add", "to-"+name, "master", "bridge", "up", "type", "veth", "peer", "name", "eth0", "netns", namespace)
	f.ip(namespace, "address", "add", host+"/24", "dev", "eth0")
	f.ip(namespace, "link", "set", "eth0", "up")
	return namespace, host
}

// cutOff drops all of a machine's packets without a word, until reconnect.
func (f *fleet) cutOff(name string) { f.ip(f.hub, "link", "set", "dev", "to-"+name, "nomaster") }
func (f *fleet) reconnect(name string) {
	f.ip(f.hub, "link", "set", "dev", "to-"+name, "master", "bridge")
}

// commandIn runs a program in a network namespace, or with "" in the test's own.
func commandIn(namespace, program string, args ...string) *exec.Cmd {
	if namespace == "" {
		return exec.Command(program, args...)
	}
	return exec.Command("ip", slices.Concat([]string{"netns", "exec", namespace, program}, args)...)
}
