package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	binDir        string
	terraformPath = os.Getenv("TF_ACC_TERRAFORM_PATH")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if os.Getenv("TF_ACC") != "" {
		if err := setUp(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		defer os.RemoveAll(binDir)
	}
	m.Run()
}

func setUp() error {
	version, err := exec.Command(terraformPath, "version").Output()
	if err != nil {
		return fmt.Errorf("TF_ACC_TERRAFORM_PATH must name a Terraform or OpenTofu: %w", err)
	}
	if binDir, err = os.MkdirTemp("", "rh-bin"); err != nil {
		return err
	}
	config := fmt.Sprintf("provider_installation {\n dev_overrides { %q = %q }\n direct {}\n}\n", "terraform.local/local/rh", binDir)
	if err := os.WriteFile(filepath.Join(binDir, "terraformrc"), []byte(config), 0o644); err != nil {
		return err
	}
	env := map[string]string{"CHECKPOINT_DISABLE": "1", "TF_CLI_CONFIG_FILE": filepath.Join(binDir, "terraformrc"), "RH_TOKEN": "", "RH_TOKEN_FILE": ""}
	if strings.Contains(string(version), "OpenTofu") {
		env["TF_ACC_PROVIDER_HOST"], env["TF_ACC_PROVIDER_NAMESPACE"] = "registry.opentofu.org", "hashicorp"
	}
	for name, value := range env {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}

	// A short run is about Terraform, and spares the agents the cost of the race detector.
	if testing.Short() {
		return build("0", ".", "./agent/cmd/rh-agent")
	}
	// Each fleet checks its agents' logs for reports of races.
	if err := build("1", "-race", "./agent/cmd/rh-agent"); err != nil {
		return err
	}
	return build("0", ".")
}

func build(cgo string, args ...string) error {
	cmd := exec.Command("go", append([]string{"build", "-o", binDir + "/"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = "../..", append(os.Environ(), "CGO_ENABLED="+cgo), os.Stderr
	return cmd.Run()
}

// versionDependent holds the names of the tests that have called onEveryTerraform.
var versionDependent sync.Map

// onEveryTerraform marks a test whose result may depend on the version of Terraform or
// OpenTofu. With -short only those tests run. It must be the test's first call.
func onEveryTerraform(t *testing.T) { versionDependent.Store(t.Name(), true) }

// acceptance skips a test that this run leaves out, and otherwise runs it beside the others.
func acceptance(t *testing.T) {
	t.Helper()
	acceptanceAlone(t)
	t.Parallel()
}

// acceptanceAlone is for a test that no other may run beside.
func acceptanceAlone(t *testing.T) {
	t.Helper()
	if os.Getenv("TF_ACC") == "" {
		t.Skip("an acceptance test; run make acceptance")
	}
	topLevel, _, _ := strings.Cut(t.Name(), "/")
	_, marked := versionDependent.Load(topLevel)
	if testing.Short() && !marked {
		t.Skip("one version of Terraform is enough for it")
	}
}

// eventually waits for something that must happen, however slow the machine.
func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for asked := time.Now(); !condition(); asked = time.Now() {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
		// Many conditions run a program, and asking without a rest would keep a core busy.
		time.Sleep(min(20*time.Millisecond+5*time.Since(asked), 250*time.Millisecond))
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// awaitFile returns a file once a component has written a whole line to it.
func awaitFile(t *testing.T, path string) string {
	t.Helper()
	var content []byte
	eventually(t, path, func() bool {
		content, _ = os.ReadFile(path)
		return strings.HasSuffix(string(content), "\n")
	})
	return string(content)
}
