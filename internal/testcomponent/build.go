// Package testcomponent builds a stand-in for a REDHAWK component on omniORB,
// so that tests meet an ORB that shares no code with the agent.
//
// The program takes a component's ID VALUE arguments, registers through
// NAMING_CONTEXT_IOR, and exits when it is released.
//
// It accepts any property but "refused", and query returns each as it came, or
// as a string if it was an argument. "started" and "received" are read-only.
// Ports named out... use and those named in... provide. While it is started it
// calls each connected peer every 50 ms, which "received" counts there. Each
// call carries $PACKET_BYTES bytes. If $REQUIRED_REFERENCE is set, it exits at
// once unless its ORB has an initial reference of that name.
//
// Each life-cycle call adds a line such as "NAME_BINDING connectPort out ID" to
// standard output, and to the file named by $JOURNAL. The arguments FAIL_ON
// OPERATION make that operation raise its error, after adding its line.
//
// If NAME_BINDING starts with "ComponentHost", executeLinked makes further such
// components in the process, and terminate removes them. Those two add no line.
//
// Reads add no line either. getPortSet lists the ports that getPort was asked
// for. FAIL_ON getPortSet and FAIL_ON connections make those two unsupported.
//
// With the arguments CALL stop ON IOR, or CALL releaseObject ON IOR, the program
// makes just that call to another component, as an operator's tool would.
//
// With DEVICE_MGR_IOR it is a device, or with SERVICE_NAME a service, whose lines begin with
// its label. It adds "registered" once its manager has answered, and "addDevice ID" for each
// part. With DCD_FILE it is a live domain's DeviceManager, and prints its reference.
//
// If NAME_BINDING starts with "Messenger", it uses event channels instead; see WriteMessengers.
//
// A value for the property "ask" is a question for its domain, and "answer" then has the result.
// The questions are names, components, logging, connectionMgr, "allocate CREDITS", "deallocate ID",
// or the name of a file to read.
//
// With $SAMPLES set, getPortSet also lists the BulkIO port "samples", which sends a megabyte of floats
// every 50 ms. With the arguments SCRIPT HOST:PORT DO ACTION ON IDENTIFIER, the program acts as a
// user's script does through that naming service; script.h has the actions.
//
// A device with TUNERS N is a FRONTEND device with that many, and with a capacity of 10
// "credits". It adds "allocated ID", "refused ID" and "deallocated ID", and sends each
// tuner's frequency in MHz, which a receiver shows as "last_packet".
//
// StartDomain runs such components under a stand-in for a live domain.
package testcomponent

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
)

//go:embed testdata
var sources embed.FS

// One translation unit, because most of the time goes to omniORB's headers.
const recipe = `omniidl -bcxx -Wba cf.idl && omniidl -bcxx -Wba events.idl &&
g++ -std=c++17 -O0 -w -pthread -s -o component main.cc -lomniDynamic4 -lomniORB4 -lomnithread`

var built = sync.OnceValues(func() (string, error) { return build(recipe) })

// Build returns the program's path, and skips the test if omniidl is absent.
// The program is shared with other tests and must not be changed.
func Build(t testing.TB) string {
	t.Helper()
	if _, err := exec.LookPath("omniidl"); err != nil {
		t.Skip("the test component needs the packages omniidl, libomniorb4-dev and g++")
	}
	program, err := built()
	if err != nil {
		t.Fatalf("building the test component: %v", err)
	}
	return program
}

// build runs a recipe that writes the file "component", unless its result is in the cache.
func build(recipe string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	version, err := fingerprint(recipe)
	if err != nil {
		return "", err
	}
	directory := filepath.Join(cache, "rh-testcomponent")
	if err := os.MkdirAll(directory, 0o755); err != nil {
		return "", err
	}
	// Other test processes wait here, and then find the program made.
	lock, err := os.Open(directory)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	program := filepath.Join(directory, version)
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	return program, compile(program, recipe)
}

func fingerprint(recipe string) (string, error) {
	entries, err := sources.ReadDir("testdata")
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	fmt.Fprintln(hash, runtime.GOARCH, recipe)
	for _, entry := range entries {
		content, err := sources.ReadFile("testdata/" + entry.Name())
		if err != nil {
			return "", err
		}
		fmt.Fprintf(hash, "%q %q\n", entry.Name(), content)
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil)), nil
}

func compile(program, recipe string) error {
	work, err := os.MkdirTemp(filepath.Dir(program), "build")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	files, err := fs.Sub(sources, "testdata")
	if err != nil {
		return err
	}
	if err := os.CopyFS(work, files); err != nil {
		return err
	}
	command := exec.Command("sh", "-c", recipe)
	command.Dir = work
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	if err := os.Chmod(filepath.Join(work, "component"), 0o755); err != nil {
		return err
	}
	return os.Rename(filepath.Join(work, "component"), program)
}
