package node

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

// runPoolCommand runs one of a licence pool's commands, and returns its standard output.
func (n *Node) runPoolCommand(ctx context.Context, pool string, command []string, variables map[string]string) ([]byte, error) {
	env := map[string]string{api.VarNode: n.Name, api.VarLicense: pool}
	maps.Copy(env, variables)
	ctx, cancel := context.WithTimeoutCause(ctx, api.LicenseCommandTimeout, fmt.Errorf("it did not end within %s", api.LicenseCommandTimeout))
	defer cancel()
	return process.RunHook(ctx, n.Account, command, env)
}

// runLicenseCommand releases or acquires the licences of a suspended job.
func (n *Node) runLicenseCommand(ctx context.Context, t task, attribute string, command []string) supervise.Done {
	if command == nil {
		return supervise.Done{}
	}
	r, loan := t.record, t.loan
	env := map[string]string{
		api.VarWaveform: r.Waveform, api.VarComponent: r.Component,
		api.VarPID: strconv.Itoa(r.Process.PID), api.VarLicenseCount: strconv.FormatInt(loan.Count, 10),
	}
	maps.Copy(env, r.Suspended.Order.Env)
	_, err := n.runPoolCommand(ctx, loan.Pool, command, env)
	if err != nil {
		return supervise.Failure(fmt.Errorf("the %s of licence %s failed: %.300s", attribute, loan.Pool, err.Error()))
	}
	return supervise.Done{}
}

// seatCounting is one run of a free_command. The node's lock guards result, which is nil until the run has ended.
type seatCounting struct {
	cancel context.CancelFunc
	result *nodeapi.SeatCount
}

// countSeats begins a run for each new query, and ends those that are no longer wanted. It is called with the lock held.
func (n *Node) countSeats(ctx context.Context, queries []nodeapi.SeatQuery) {
	for id, run := range n.seatCountings {
		if !slices.ContainsFunc(queries, func(q nodeapi.SeatQuery) bool { return q.ID == id }) {
			run.cancel()
			delete(n.seatCountings, id)
		}
	}
	for _, query := range queries {
		if n.seatCountings[query.ID] != nil {
			continue
		}
		runCtx, cancel := context.WithCancel(ctx)
		run := &seatCounting{cancel: cancel}
		n.seatCountings[query.ID] = run
		n.running.Go(func() {
			free, err := n.freeSeats(runCtx, query)
			count := nodeapi.SeatCount{ID: query.ID, Pool: query.Pool, Free: free}
			if err != nil {
				count.Error = fmt.Sprintf("%.300s", err)
			}
			n.mu.Lock()
			run.result = &count
			n.mu.Unlock()
			n.requestReport()
		})
	}
}

func (n *Node) freeSeats(ctx context.Context, query nodeapi.SeatQuery) (int64, error) {
	stdout, err := n.runPoolCommand(ctx, query.Pool, query.Command, query.Env)
	if err != nil {
		return 0, err
	}
	free, err := strconv.ParseUint(string(bytes.TrimSpace(stdout)), 10, 63)
	if err != nil { // The output may hold a secret, so it is not quoted.
		return 0, fmt.Errorf("its output (%d bytes) is not one whole number of seats, 0 or more", len(stdout))
	}
	return int64(free), nil
}

// seatCounts is called with the lock held.
func (n *Node) seatCounts() []nodeapi.SeatCount {
	var counts []nodeapi.SeatCount
	for _, run := range api.Sorted(n.seatCountings) {
		if run.result != nil {
			counts = append(counts, *run.result)
		}
	}
	return counts
}
