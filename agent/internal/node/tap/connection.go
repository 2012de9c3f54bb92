package tap

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"terraform-provider-rh/agent/internal/redhawk/bulkio"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

// table has each connection by its id, so that the next agent can undo what a killed one has left.
const table = "taps"

// connection is what a tap does to a component.
type connection struct {
	// id is never the user's choice, which could be that of a connection of the waveform.
	id    string
	input sca.Object

	Component sca.Object `json:"component"`
	Port      sca.Object `json:"port"`
	// Controller is set on a FRONTEND device. It is the allocation that the tap joins as a listener.
	Controller string `json:"controller,omitempty"`
}

// plan finds the port and the tuner, and changes nothing.
func plan(ctx context.Context, source Source) (c connection, portType bulkio.Type, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	c = connection{id: api.TapPrefix + rand.Text(), Component: sca.Object(source.IOR)}
	ports, err := c.Component.Ports(ctx)
	if err != nil {
		return c, "", fmt.Errorf("cannot list the ports of %s: %w", source.Component, err)
	}
	c.Port, portType, err = findOutput(ports, source.Tap)
	if err != nil {
		return c, "", err
	}
	if !source.HasTuners {
		return c, portType, c.checkUnrouted(ctx, source.Tap)
	}
	tuners, err := c.tuners(ctx)
	if err != nil {
		return c, "", fmt.Errorf("cannot read the device's tuners: %w", err)
	}
	c.Controller, err = chooseController(tuners, source.Allocation)
	return c, portType, err
}

func findOutput(ports []sca.Port, tap api.Tap) (sca.Object, bulkio.Type, error) {
	fault := "there is no port"
	var outputs []string
	for _, port := range ports {
		portType, pushes := bulkio.TypeOf(port.Interface)
		fits := port.Uses() && (portType.HasSamples() || pushes && tap.Form == api.TapPackets)
		switch {
		case fits && port.Name == tap.Port:
			return port.Object, portType, nil
		case fits:
			outputs = append(outputs, port.Name)
		case port.Name == tap.Port && !port.Uses():
			fault = "only an output can be tapped, and not the input"
		case port.Name == tap.Port:
			fault = fmt.Sprintf("no samples pass through the %.80s port", port.Interface)
		}
	}
	if outputs == nil {
		return "", "", fmt.Errorf("%s %.80q. %s has no BulkIO output with samples", fault, tap.Port, tap.Component)
	}
	slices.Sort(outputs)
	return "", "", fmt.Errorf("%s %.80q. The BulkIO outputs of %s are %.80q", fault, tap.Port, tap.Component, outputs)
}

// open joins the tuner, if there is one, and connects the port.
func (c *connection) open(ctx context.Context, source Source, frames sink) error {
	const silent = "so the port sends nothing if it routes by allocation id"
	switch {
	case c.Controller != "":
		if err := c.listen(ctx); err != nil {
			tell(frames, false, "cannot listen to the allocation %s (%v), %s. Tap the component that it feeds", c.Controller, err, silent)
			c.Controller = ""
		}
	case source.HasTuners:
		tell(frames, false, "no tuner is allocated, %s. Tap it again once a waveform holds one", silent)
	}
	return c.connect(ctx)
}

func (c connection) connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return c.Port.ConnectPort(ctx, c.input, c.id)
}

func (c connection) disconnect(ctx context.Context) error { return c.Port.DisconnectPort(ctx, c.id) }

// insist repeats a call while the component hangs, and reports whether it was through before ctx ended.
// Any other failure means that what the call was to undo is gone, or that the component is.
func insist(ctx context.Context, call func(context.Context) error) bool {
	for {
		attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		err := call(attempt)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			return true
		}
		if ctx.Err() != nil {
			return false
		}
	}
}

func (t Taps) record(c connection) error {
	stored, _ := json.Marshal(c) // It holds only strings.
	if err := t.Store.Commit([]store.Write{{Table: table, Key: c.id, Value: stored}}); err != nil {
		return fmt.Errorf("cannot record the connection: %w", err)
	}
	return nil
}

// release undoes a connection. If the agent ends while the component hangs, the record stays for the next.
func (t Taps) release(ctx context.Context, c connection) {
	if !insist(ctx, c.disconnect) || c.Controller != "" && !insist(ctx, c.stopListening) {
		return
	}
	if err := t.Store.Commit([]store.Write{{Table: table, Key: c.id}}); err != nil {
		t.Log.Error("cannot record the end of a tap", "error", err)
	}
}

// DisconnectLeft undoes the connections that an earlier agent has left, on goroutines of running.
// It must be called before the first Serve.
func (t Taps) DisconnectLeft(ctx context.Context, running *sync.WaitGroup) {
	err := t.Store.Each(table, func(id string, stored []byte) error {
		c := connection{id: id}
		err := json.Unmarshal(stored, &c)
		running.Go(func() { t.release(ctx, c) })
		return err
	})
	if err != nil {
		t.Log.Error("cannot read the taps of an earlier agent", "error", err)
	}
}
