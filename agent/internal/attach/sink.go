package attach

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"terraform-provider-rh/agent/internal/redhawk/bulkio"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/wait"
)

const (
	// checkPeriod is how often a script is checked for being there, and a lost tap is opened again.
	checkPeriod = time.Second
	// scriptPatience is how long a script has for a call that carries no samples.
	scriptPatience = 3 * time.Second
	// dropWarningPeriod spaces the warnings of a sink that keeps losing data.
	dropWarningPeriod = 5 * time.Second
)

// sink is an input port of a script, to which a tap is passed on.
type sink struct {
	source port
	id     string
	target giop.IOR
	end    context.CancelFunc
}

// sinks has those that are connected.
type sinks struct {
	mu        sync.Mutex
	connected map[*sink]bool
}

// add reports whether the id was free at that port.
func (all *sinks) add(k *sink) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.findLocked(k.source, k.id) != nil {
		return false
	}
	if all.connected == nil {
		all.connected = map[*sink]bool{}
	}
	all.connected[k] = true
	return true
}

func (all *sinks) findLocked(source port, id string) *sink {
	for k := range all.connected {
		if k.source == source && k.id == id {
			return k
		}
	}
	return nil
}

func (all *sinks) find(source port, id string) *sink {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.findLocked(source, id)
}

// remove ends a sink, and may be called again.
func (all *sinks) remove(k *sink) {
	k.end()
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.connected, k)
}

// of returns the targets of a port by their ids.
func (all *sinks) of(source port) map[string]giop.IOR {
	all.mu.Lock()
	defer all.mu.Unlock()
	targets := map[string]giop.IOR{}
	for k := range all.connected {
		if k.source == source {
			targets[k.id] = k.target
		}
	}
	return targets
}

func (s *Server) connect(source port, target giop.IOR, id string) error {
	if err := s.checkSink(source, target); err != nil {
		return invalidPort(err.Error())
	}
	ctx, end := context.WithCancel(s.ctx)
	k := &sink{source: source, id: id, target: target, end: end}
	if !s.sinks.add(k) {
		end()
		return giop.Raise("IDL:CF/Port/OccupiedPort:1.0", nil)
	}
	tap, err := s.openTap(ctx, k)
	if err != nil {
		s.sinks.remove(k)
		return invalidPort(err.Error())
	}
	s.running.Go(func() {
		defer s.sinks.remove(k)
		s.feed(ctx, k, tap)
	})
	// While nothing is pushed, only this notices that the script has been killed.
	s.running.Go(func() {
		defer s.sinks.remove(k)
		for ctx.Err() == nil && isThere(ctx, target) {
			wait.For(ctx, checkPeriod)
		}
	})
	return nil
}

// openTap takes a connection id such as "rx@fm" for the allocation whose tuner the script wants, as a FRONTEND device would.
func (s *Server) openTap(ctx context.Context, k *sink) (*client.Stream, error) {
	tap := api.Tap{Component: k.source.Component, Port: k.source.Name}
	if strings.Contains(k.id, "@") {
		tap.Allocation = k.id
	}
	return s.domain.Tap(ctx, k.source.Waveform, tap)
}

func (s *Server) checkSink(source port, target giop.IOR) error {
	endpoints, err := target.Endpoints()
	if err != nil {
		return err
	}
	if endpoints[0].Host == s.at.Host && endpoints[0].Port == s.at.Port {
		return errors.New("a script cannot connect one part of the deployment to another. " + useTerraform)
	}
	if _, pushes := bulkio.TypeOf(source.Interface); !pushes || !source.isOutput() {
		return fmt.Errorf("%s is no BulkIO output port that pushes packets, and a script can connect no other", source)
	}
	ctx, cancel := context.WithTimeout(s.ctx, scriptPatience)
	defer cancel()
	fits, err := giop.Call(ctx, target, "_is_a", func(e *giop.Encoder) { e.Text(source.Interface) })
	if err != nil {
		return fmt.Errorf("cannot reach the script's port: %w", err)
	}
	if !fits.Bool() {
		return fmt.Errorf("the script's port is no %s", source.Interface)
	}
	return nil
}

// isThere counts a script that is frozen as there, since it may be in a debugger.
func isThere(ctx context.Context, object giop.IOR) bool {
	ctx, cancel := context.WithTimeout(ctx, scriptPatience)
	defer cancel()
	return sca.Object(object.String()).Ping(ctx) == nil || ctx.Err() != nil
}

func (s *Server) disconnect(source port, id string) error {
	k := s.sinks.find(source, id)
	if k == nil {
		return invalidPort(fmt.Sprintf("no script has made a connection %.80q here, and a script can break no other. %s", id, useTerraform))
	}
	s.sinks.remove(k)
	return nil
}

// feed passes a tap on until the script or its connection has gone. A tap ends when
// its component is restarted or moved, or the domain is lost, and is then opened again.
func (s *Server) feed(ctx context.Context, k *sink, tap *client.Stream) {
	for {
		err := s.push(ctx, k, tap)
		_ = tap.Close()
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			s.warn(fmt.Sprintf("disconnected a script from %s: %v", k.source, err))
			return
		}
		s.warn(fmt.Sprintf("the data of %s has broken off, and will go on when the component can be reached", k.source))
		for tap = nil; tap == nil; {
			wait.For(ctx, checkPeriod)
			if ctx.Err() != nil {
				return
			}
			tap, _ = s.openTap(ctx, k)
		}
	}
}

// push hands a tap's frames to the script until the tap ends. It fails if the script does not take one.
// While the script is slow nothing is read, and the node drops packets.
func (s *Server) push(ctx context.Context, k *sink, tap *client.Stream) error {
	open := map[string]bulkio.Type{}
	defer endStreams(ctx, k.target, open)
	script := giop.Client{Target: k.target}
	defer script.Close()
	warnings, dropped := rate.Sometimes{Interval: dropWarningPeriod}, uint64(0)
	for {
		frame, broken := bulkio.ReadFrame(tap)
		if broken != nil {
			return nil //nolint:nilerr // That is the end of the tap, and no failure of the script.
		}
		switch {
		case frame.Note != nil:
			s.warn(fmt.Sprintf("%s: %s", k.source, api.Printable(frame.Note.Text)))
			continue
		case frame.Gap != nil:
			dropped += frame.Gap.Bytes
			warnings.Do(func() {
				s.warn(fmt.Sprintf("a script is too slow for %s, and has lost %d bytes so far", k.source, dropped))
			})
			continue
		case frame.SRI != nil:
			open[frame.SRI.StreamID] = frame.Type
		case frame.Packet.EOS:
			delete(open, frame.Packet.StreamID)
		}
		_, err := script.Call(ctx, frame.Operation(), frame.WriteArguments)
		if errors.Is(err, giop.ErrUnreachable) { // An ORB closes a connection that has been idle.
			_, err = script.Call(ctx, frame.Operation(), frame.WriteArguments)
		}
		if err != nil {
			return err
		}
	}
}

// endStreams tells a script that its streams are over, as a port does when it is disconnected.
func endStreams(ctx context.Context, target giop.IOR, open map[string]bulkio.Type) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), scriptPatience)
	defer cancel()
	for id, portType := range open {
		end := bulkio.Frame{Type: portType, Packet: &bulkio.Packet{EOS: true, StreamID: id}}
		_, _ = giop.Call(ctx, target, end.Operation(), end.WriteArguments) // The script may have gone.
	}
}
