//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/wait"
)

// scrapeScript asks as Prometheus does, for text in gzip. It runs in the domain's folder.
const scrapeScript = `curl -sSf --cacert ca.pem --connect-to ::` + client.DefaultAddress + ` -H "Accept-Encoding: gzip" \
	-H "Authorization: Bearer $(cat data/operator.token)" https://domain.rh.internal/metrics`

// reading is a command to time, by the name of its row.
type reading struct {
	name string
	args []string
}

// timeCommands adds a row for each command. The floor of each is the fork of a program that does nothing, and then floor.
func timeCommands(ctx context.Context, o options, d *domain, floor time.Duration, table *growth, commands ...reading) error {
	fork, err := medianExpense(shell(ctx, "/", ":"))
	for _, c := range commands {
		measured, runErr := medianExpense(func() error { return runQuietly(d.command(ctx, o.agent, c.args...)) })
		err = errors.Join(err, runErr)
		table.add(c.name, measured, fork.cpu+floor)
	}
	return err
}

// jsonFloor is the CPU time to encode an answer and to decode it again.
func jsonFloor[T any](answer T, err error) (time.Duration, error) {
	before := usedBy(unix.RUSAGE_SELF)
	encoded, _ := json.Marshal(answer)
	err = errors.Join(err, json.Unmarshal(encoded, new(T)))
	return usedBy(unix.RUSAGE_SELF) - before, err
}

// benchReads times the commands, the scrape and the page on fleets of 100 and 1,000 simulated nodes, with ten components for each.
func benchReads(ctx context.Context, o options, out *report) error {
	var table growth
	for _, nodes := range []int{100, 1000} {
		progress("reading a domain of %d nodes", nodes)
		err := measureReads(ctx, o, nodes, &table)
		if err != nil {
			return err
		}
	}
	table.report(out)
	return nil
}

func measureReads(ctx context.Context, o options, nodes int, table *growth) (err error) {
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return err
	}
	defer cleanUp(&err)
	d, err := startDomain(ctx, dir, o.agent)
	if err != nil {
		return err
	}
	fleet, err := d.simulate(ctx, nodes)
	if err != nil {
		return err
	}
	defer fleet.Stop()
	for i := 0; i < nodes/10 && err == nil; i++ {
		_, err = d.rollOut(ctx, chainOf(waveformName(i), 100), api.Ref{})
	}
	if err != nil {
		return err
	}
	status, statusErr := jsonFloor(d.Status(ctx))
	events, eventsErr := jsonFloor(d.allEvents(ctx))
	flows, flowsErr := jsonFloor(d.Flows(ctx, ""))
	err = errors.Join(statusErr, eventsErr, flowsErr,
		timeCommands(ctx, o, d, 0, table, reading{"version", []string{"version"}}),
		timeCommands(ctx, o, d, status, table, reading{"status", []string{"status"}}, reading{"status --json", []string{"status", "--json"}}),
		timeCommands(ctx, o, d, status/time.Duration(nodes/10), table, reading{"status WAVEFORM", []string{"status", waveformName(0)}}),
		timeCommands(ctx, o, d, events, table, reading{"events", []string{"events", "--follow=false"}}),
		timeCommands(ctx, o, d, flows, table, reading{"flows", []string{"flows"}}))
	if err != nil {
		return err
	}
	authority, err := d.command(ctx, o.agent, "ca").Output()
	if err = errors.Join(err, os.WriteFile(dir+"/ca.pem", authority, 0o600)); err != nil {
		return err
	}
	scrape, err := medianExpense(shell(ctx, dir, scrapeScript))
	if err != nil {
		return err
	}
	table.add("a scrape", scrape, status+flows)
	return measurePage(ctx, d, status, table)
}

func (d *domain) allEvents(ctx context.Context) (all []api.Event, err error) {
	for after := uint64(0); ; after = all[len(all)-1].Sequence {
		events, err := d.Events(ctx, after, false)
		if len(events) == 0 {
			return all, err
		}
		all = append(all, events...)
	}
}

// chainOf is a waveform whose components are each connected to the next, spread over the nodes.
func chainOf(name string, length int) *api.WaveformSpec {
	spec := replicated(name, api.StrategySpread, 1)
	stage := spec.Components["worker"]
	stage.Replicas, spec.Components, spec.Connections = nil, map[string]api.Component{}, map[string]api.Connection{}
	for i := range length {
		spec.Components[fmt.Sprint("c", i)] = stage
		if i > 0 {
			spec.Connections[fmt.Sprint("to", i)] = api.Connection{From: fmt.Sprintf("c%d.out", i-1), To: fmt.Sprintf("c%d.in", i)}
		}
	}
	return spec
}

const followTime = 5 * time.Second

// benchLogs times the reading of one log of 1.5 and of 15 MB, and of the short logs of 100 and 1,000 components.
func benchLogs(ctx context.Context, o options, out *report) error {
	var table growth
	for _, components := range []int{100, 1000} {
		progress("reading the logs of %d components", components)
		err := measureLogs(ctx, o, components, &table)
		if err != nil {
			return err
		}
	}
	table.report(out)
	return nil
}

func measureLogs(ctx context.Context, o options, components int, table *growth) (err error) {
	dir, cleanUp, err := scratchDir()
	if err != nil {
		return err
	}
	defer cleanUp(&err)
	a := &agent{path: o.agent}
	err = a.start(ctx, dir)
	if err != nil {
		return err
	}
	d := a.domain
	for name, shape := range map[string]struct{ components, lines int }{"long": {1, 200 * components}, "many": {components, 100}} {
		spec := &api.WaveformSpec{Name: name, SettleTime: new("1s"), Components: map[string]api.Component{}}
		for i := range shape.components {
			script := `seq -f "sample block %08.0f was demodulated, and passed on to the next stage" "$0"; exec sleep 86400`
			spec.Components[fmt.Sprint("c", i)] = api.Component{Command: []string{"/bin/sh", "-c", script, strconv.Itoa(shape.lines)}}
		}
		_, err = d.rollOut(ctx, spec, api.Ref{})
		if err != nil {
			return err
		}
	}
	// The floors read the node's files where they are. With sed, they also put something before each line.
	for _, c := range []struct {
		reading
		floor string
	}{
		{reading{"one log: the last 10 lines", []string{"logs", "long", "c0", "-n", "10"}}, "tail long/c0.log"},
		{reading{"one log: all", []string{"logs", "long", "c0"}}, "sed 's/^/time /' $(ls long/* | grep -v times)"},
		{reading{"one log: all, as JSON", []string{"logs", "long", "c0", "--json"}}, "sed 's/^/time /' $(ls long/* | grep -v times)"},
		{reading{"many logs: the last 10 lines", []string{"logs", "many", "-n", "10"}}, "tail many/*.log"},
		{reading{"many logs: all", []string{"logs", "many"}}, "sed 's/^/time /' many/*.log"},
	} {
		floor, err := medianExpense(shell(ctx, dir+"/data/logs", c.floor))
		if err = errors.Join(err, timeCommands(ctx, o, d, floor.cpu, table, c.reading)); err != nil {
			return err
		}
	}
	return measureFollowing(ctx, o, d, table)
}

// measureFollowing has the same time without a follower as its floor.
func measureFollowing(ctx context.Context, o options, d *domain, table *growth) error {
	rest := func() error { wait.For(ctx, followTime); return ctx.Err() }
	idle, err := expenseOf(rest)
	if err != nil {
		return err
	}
	following, err := expenseOf(func() error {
		cmd := d.command(ctx, o.agent, "logs", "many", "-n", "0", "--follow")
		if err := cmd.Start(); err != nil {
			return err
		}
		return errors.Join(rest(), cmd.Process.Signal(unix.SIGINT), cmd.Wait())
	})
	table.add(fmt.Sprint("many logs: following for ", followTime), following, idle.cpu)
	return err
}
