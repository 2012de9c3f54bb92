//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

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

// workspace is a Terraform folder that uses one build of the provider.
type workspace struct {
	terraform, dir string
	domain         *domain
}

// cost is the time that a command took, and the CPU time that each program spent on it.
type cost struct {
	wall, terraform, provider, agent time.Duration
	// peakMiB is the greatest resident size of Terraform or of the provider.
	peakMiB float64
}

func (c cost) cpu() time.Duration { return c.terraform + c.provider + c.agent }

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

func (w *workspace) configure(blocks ...string) error {
	return os.WriteFile(w.dir+"/main.tf", []byte(providerConfig+strings.Join(blocks, "")), 0o644)
}

// forEachWaveform fills in a block for each name. Each is written out, as count slows Terraform and so flatters the provider.
func forEachWaveform(waveforms int, block string) string {
	var config strings.Builder
	for i := range waveforms {
		fmt.Fprintf(&config, block, waveformName(i))
	}
	return config.String()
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
		"SDRROOT=" + w.domain.dir + "/sdr", "RH_ENDPOINT=" + w.domain.address, "RH_TOKEN_FILE=" + w.domain.tokenFile(token.Operator),
	}
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	began, agentBefore := time.Now(), cpuTimeOf(w.domain.process.Pid)
	err := cmd.Start()
	if err != nil {
		return cost{}, err
	}
	// Until it is reaped, Terraform's own time can be told from that of the providers that it has waited for.
	_ = unix.Waitid(unix.P_PID, cmd.Process.Pid, nil, unix.WEXITED|unix.WNOWAIT, nil) // Wait reports any failure.
	c := cost{wall: time.Since(began), terraform: cpuTimeOf(cmd.Process.Pid), agent: cpuTimeOf(w.domain.process.Pid) - agentBefore}
	err = cmd.Wait()
	c.provider = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime() - c.terraform
	c.peakMiB = float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if err == nil && !strings.Contains(output.String(), expected) {
		err = fmt.Errorf("it did not print %q", expected)
	}
	if err != nil {
		return c, fmt.Errorf("terraform %s: %w\n%s", args[0], err, output.Bytes()[max(0, output.Len()-2000):])
	}
	return c, nil
}
