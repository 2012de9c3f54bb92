// Package tap connects a component's BulkIO output port to a user's stream, for as long as both are there.
package tap

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/node/corba"
	"terraform-provider-rh/agent/internal/redhawk/bulkio"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/wait"
)

const (
	// table has the port of each connection, by its id, so that the next agent can break what a killed one has left.
	table = "taps"
	// callTimeout is for each call to the component.
	callTimeout = 3 * time.Second
	// checkPeriod is how soon a tap ends after its component has.
	checkPeriod = 500 * time.Millisecond
)

// Taps has what the taps of one node share.
type Taps struct {
	CORBA *corba.Server
	Store *store.Store
	Log   *slog.Logger
}

// Source is the component to tap.
type Source struct {
	IOR, Port string
	// Running reports whether that launch of it is still there.
	Running func() bool
}

// Serve connects the port, calls accept, and sends frames on the stream until the user or the component has gone.
func (t Taps) Serve(ctx context.Context, source Source, accept func() (io.ReadWriteCloser, error)) error {
	port, portType, err := findOutput(ctx, source)
	if err != nil {
		return err
	}
	// The component runs on this machine, so loopback will do whatever its corba_address.
	at, err := t.CORBA.At("")
	if err != nil {
		return err
	}
	// The id is never the user's choice, which could be that of a connection of the waveform.
	id, receiver := "rh-tap-"+rand.Text(), bulkio.NewReceiver(portType)
	// The id shows in the port's statistics, and so cannot serve as the secret key.
	key := rand.Text()
	input := at.Add(key, &giop.Object{Types: portType.Interfaces(), Owner: id, Serve: receiver.Serve})
	defer at.Remove(key)

	stored, _ := json.Marshal(port) // It is a string.
	if err := t.Store.Commit([]store.Write{{Table: table, Key: id, Value: stored}}); err != nil {
		return fmt.Errorf("cannot record the connection: %w", err)
	}
	defer t.disconnect(ctx, port, id)
	connecting, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := port.ConnectPort(connecting, sca.Object(input.String()), id); err != nil {
		return err
	}
	stream, err := accept()
	if err != nil {
		return err
	}
	carry(ctx, receiver, stream, source.Running)
	return nil
}

func findOutput(ctx context.Context, source Source) (sca.Object, bulkio.Type, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	ports, err := sca.Object(source.IOR).Ports(ctx)
	if err != nil {
		return "", "", err
	}
	var outputs []string
	for _, port := range ports {
		portType, pushes := bulkio.TypeOf(port.Interface)
		switch {
		case !pushes || !port.Uses():
		case port.Name == source.Port:
			return port.Object, portType, nil
		default:
			outputs = append(outputs, port.Name)
		}
	}
	slices.Sort(outputs)
	return "", "", fmt.Errorf("%.80q is not one of the component's BulkIO output ports, which are %.80q", source.Port, outputs)
}

func carry(ctx context.Context, receiver *bulkio.Receiver, stream io.ReadWriteCloser, running func() bool) {
	ctx, end := context.WithCancel(ctx)
	var carrying sync.WaitGroup
	carrying.Go(func() {
		_, _ = io.Copy(io.Discard, stream) // The user sends nothing, so this ends when the user has gone.
		end()
	})
	carrying.Go(func() {
		_ = receiver.Send(ctx, stream)
		end()
	})
	for ctx.Err() == nil && running() && !receiver.Overrun() {
		wait.For(ctx, checkPeriod)
	}
	end()
	_ = stream.Close()
	carrying.Wait()
}

// DisconnectLeft breaks the connections that an earlier agent has left, on goroutines of running.
// It must be called before the first Serve.
func (t Taps) DisconnectLeft(ctx context.Context, running *sync.WaitGroup) {
	err := t.Store.Each(table, func(id string, stored []byte) error {
		var port sca.Object
		err := json.Unmarshal(stored, &port)
		running.Go(func() { t.disconnect(ctx, port, id) })
		return err
	})
	if err != nil {
		t.Log.Error("cannot read the taps of an earlier agent", "error", err)
	}
}

// disconnect keeps trying while the component hangs. If the agent ends meanwhile, the record stays for the next.
func (t Taps) disconnect(ctx context.Context, port sca.Object, id string) {
	for {
		attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		err := port.DisconnectPort(attempt, id)
		cancel()
		// Any other failure means that the connection or the component is gone.
		if !errors.Is(err, context.DeadlineExceeded) {
			break
		}
		if ctx.Err() != nil {
			return
		}
	}
	if err := t.Store.Commit([]store.Write{{Table: table, Key: id}}); err != nil {
		t.Log.Error("cannot record the end of a tap", "error", err)
	}
}
