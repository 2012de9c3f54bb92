//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

const cliConfig = `provider_installation {
  dev_overrides { "terraform.local/local/rh" = %q }
}
`

const providerConfig = `terraform {
  required_providers { rh = { source = "terraform.local/local/rh" } }
}

provider "rh" {
  applying = terraform.applying
}
`

// Each waveform is a block of its own, as count slows Terraform and so flatters the provider.
const waveformConfig = `
resource "rh_waveform" %[1]q {
  name        = %[1]q
  settle_time = "1ms"
  components = {
    source = { command = ["/usr/bin/source", "--out", "$(RH_PORT_OUT)"], cpu_cores = 0.2 }
    demod  = { command = ["/usr/bin/demod", "--in", "$(RH_PORT_IN)"], cpu_cores = 0.5, memory_mb = 256 }
    status = { command = ["/usr/bin/status"], env = { LEVEL = "info" } }
  }
  connections = { samples = { from = "source.out", to = "demod.in" } }
}
`

// workspace is a Terraform folder that uses one build of the provider.
type workspace struct {
	terraform, dir string
	domain         *domain
}

// cost is the time that a command took, and the CPU time of Terraform, the provider and the agent.
type cost struct{ wall, cpu time.Duration }

func newWorkspace(d *domain, terraform, providerDir string) (*workspace, error) {
	providerDir, err := filepath.Abs(providerDir)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(d.dir, "terraform")
	if err != nil {
		return nil, err
	}
	return &workspace{terraform, dir, d}, os.WriteFile(dir+"/cli.tfrc", fmt.Appendf(nil, cliConfig, providerDir), 0o644)
}

func (w *workspace) configure(prefix string, waveforms int) error {
	config := []byte(providerConfig)
	for i := range waveforms {
		config = fmt.Appendf(config, waveformConfig, prefix+waveformName(i))
	}
	return os.WriteFile(w.dir+"/main.tf", config, 0o644)
}

func (w *workspace) copyStateFrom(other *workspace) error {
	state, err := os.ReadFile(other.dir + "/terraform.tfstate")
	if err != nil {
		return err
	}
	return os.WriteFile(w.dir+"/terraform.tfstate", state, 0o600)
}

// run fails unless the command prints what is expected.
func (w *workspace) run(ctx context.Context, expected string, args ...string) (cost, error) {
	cmd := exec.CommandContext(ctx, w.terraform, append(args, "-no-color", "-input=false")...)
	cmd.Dir = w.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.dir, "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE=" + w.dir + "/cli.tfrc",
		"RH_ENDPOINT=" + client.DefaultAddress, "RH_TOKEN_FILE=" + w.domain.tokenFile(token.Operator),
	}
	began, agentBefore := time.Now(), cpuTimeOf(w.domain.process.Pid)
	output, err := cmd.CombinedOutput()
	if err == nil && !strings.Contains(string(output), expected) {
		err = fmt.Errorf("it did not print %q", expected)
	}
	if err != nil {
		return cost{}, fmt.Errorf("terraform %s: %w\n%s", args[0], err, output[max(0, len(output)-2000):])
	}
	return cost{time.Since(began), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime() + cpuTimeOf(w.domain.process.Pid) - agentBefore}, nil
}
