//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
)

// Like the agent, it is server and client in one, with its state on disk.
const nomadConfig = `
data_dir             = "%s/data"
bind_addr            = "127.0.0.1"
disable_update_check = true
advertise {
  http = "127.0.0.1"
  rpc  = "127.0.0.1"
  serf = "127.0.0.1"
}
consul {
  auto_advertise   = false
  server_auto_join = false
  client_auto_join = false
}
server {
  enabled          = true
  bootstrap_expect = 1
}
client {
  enabled           = true
  network_interface = "lo"
  cpu_total_compute = 100000
  gc_max_allocs     = 1000
  options = {
    "driver.allowlist"     = "raw_exec"
    "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
  }
}
plugin "raw_exec" {
  config { enabled = true }
}
`

const nomadJob = `{"Job": {"ID": "bench", "Type": "service", "TaskGroups": [{
  "Name": "g", "Count": %d, "EphemeralDisk": {"SizeMB": 110},
  "RestartPolicy": {"Attempts": 5, "Delay": 1000000000, "Interval": 60000000000, "Mode": "delay"},
  "Tasks": [{"Name": "c", "Driver": "raw_exec", "Config": {"command": %q, "args": [%q]},
    "Resources": {"CPU": 10, "MemoryMB": 10}, "LogConfig": {"MaxFiles": 10, "MaxFileSizeMB": 10, "Disabled": %t}}]}]}}`

type nomad struct {
	path string
	logs bool
}

// call returns the index by which the next call can wait for a change.
func (*nomad) call(ctx context.Context, method, path, body string, out any) (index string, err error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://127.0.0.1:4646/v1/"+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body)
		return "", fmt.Errorf("%s: %s", response.Status, text)
	}
	return response.Header.Get("X-Nomad-Index"), json.NewDecoder(response.Body).Decode(out)
}

func (n *nomad) start(ctx context.Context, dir string) error {
	if err := os.WriteFile(dir+"/nomad.hcl", fmt.Appendf(nil, nomadConfig, dir), 0o644); err != nil {
		return err
	}
	if _, err := startDaemon(dir, n.path, "agent", "-config", "nomad.hcl"); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return retry(ctx, func() error {
		var nodes []struct{ Status string }
		if _, err := n.call(ctx, http.MethodGet, "nodes", "", &nodes); err != nil || len(nodes) == 0 || nodes[0].Status != "ready" {
			return errors.Join(errors.New("its node is not ready"), err)
		}
		return nil
	})
}

func (n *nomad) deploy(ctx context.Context, count int) error {
	_, err := n.call(ctx, http.MethodPost, "jobs", fmt.Sprintf(nomadJob, count, component[0], component[1], !n.logs), new(any))
	return err
}

func (n *nomad) remove(ctx context.Context) error {
	_, err := n.call(ctx, http.MethodDelete, "job/bench", "", new(any))
	return err
}

func (n *nomad) crashWatch(ctx context.Context) (func() error, error) {
	before, index, err := n.terminations(ctx, "0")
	return func() error {
		for now := before; now == before && err == nil; {
			now, index, err = n.terminations(ctx, index)
		}
		return err
	}, err
}

func (n *nomad) terminations(ctx context.Context, after string) (count int, index string, err error) {
	var allocations []struct {
		TaskStates map[string]struct{ Events []struct{ Type string } }
	}
	index, err = n.call(ctx, http.MethodGet, "job/bench/allocations?index="+after, "", &allocations)
	for _, allocation := range allocations {
		for _, event := range allocation.TaskStates["c"].Events {
			if event.Type == "Terminated" {
				count++
			}
		}
	}
	return count, index, err
}
