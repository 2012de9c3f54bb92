package attach

import (
	"context"
	"maps"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/redhawk/events"
	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

// Python's tools read each list once, and then keep it current from ODM_Channel. The domain's own channel does not
// tell of updates, of device managers or of channels, and is closed to a token with a prefix. So a
// script that registers for it with the DomainManager is told here of each change to what it can see.

const (
	// lookPeriod is how soon a change is noticed that leaves no event in the domain.
	lookPeriod = 3 * time.Second
	// lookPause spaces the looks during a large apply, which leaves thousands of events.
	lookPause = 50 * time.Millisecond
)

// sight is what a script can see.
type sight struct {
	sources    events.Sources
	references map[events.Source]giop.IOR
}

func (v sight) add(source events.Source, reference giop.IOR, started bool) {
	v.sources[source], v.references[source] = started, reference
}

func applicationSource(d model.Deployment) events.Source {
	return events.Source{Category: events.ApplicationSource, ID: face.ApplicationIdentifier(d.Name, d.ID), Name: d.Name}
}

func (s *Server) sightOf(all deployments, channels []api.Channel) sight {
	v := sight{events.Sources{}, map[events.Source]giop.IOR{}}
	for _, d := range all.applications() {
		started := false
		for _, c := range d.Components {
			started = started || c.Started
		}
		v.add(applicationSource(d), s.applicationReference(d), started)
	}
	for node, devices := range all.devicesByNode() {
		v.add(events.Source{Category: events.DeviceManagerSource, ID: node, Name: node}, s.deviceManagerReference(all, node, devices), false)
		for _, d := range devices {
			source := events.Source{Category: events.DeviceSource, ID: d.ID, Name: d.NameBinding}
			if d.Device.Service {
				source.Category = events.ServiceSource
			}
			v.add(source, s.componentReference(d), false)
		}
	}
	for _, c := range channels {
		v.add(events.Source{Category: events.ChannelSource, ID: c.Name, Name: c.Name}, s.channels().Channel(c.Name), false)
	}
	return v
}

// look asks the domain what there is to see.
func (s *Server) look() (sight, error) {
	all, err := s.catalog.fetch(s.ctx)
	if err != nil {
		return sight{}, err
	}
	return s.sightOf(all, s.events.Everywhere()), nil
}

// locate returns the reference for an event of the domain's own ODM_Channel.
func (s *Server) locate(source events.Source) giop.IOR {
	all, _ := s.catalog.fetch(s.ctx) // Without the domain it is nil.
	return s.sightOf(all, nil).references[source]
}

// listener is a script that has registered for ODM_Channel.
type listener struct {
	consumer giop.IOR
	end      context.CancelFunc
	// due holds a signal if there may be something to tell.
	due chan struct{}
	// forgotten are the sources to tell of again. The mutex of listeners guards it.
	forgotten []events.Source
}

// listeners has them by the ids under which they registered.
type listeners struct {
	mu     sync.Mutex
	byID   map[string]*listener
	latest sight
}

func (s *Server) addListener(id string, consumer giop.IOR) error {
	told, err := s.look()
	if err != nil {
		return err
	}
	all := &s.listeners
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byID[id] != nil {
		return giop.Raise("IDL:CF/DomainManager/AlreadyConnected:1.0", nil)
	}
	ctx, end := context.WithCancel(s.ctx)
	l := &listener{consumer: consumer, end: end, due: make(chan struct{}, 1)}
	all.byID[id], all.latest = l, told
	s.running.Go(func() {
		s.keepTelling(ctx, l, told)
		all.mu.Lock()
		defer all.mu.Unlock()
		maps.DeleteFunc(all.byID, func(_ string, other *listener) bool { return other == l })
		end()
	})
	return nil
}

// remove reports whether there was such a listener.
func (all *listeners) remove(id string) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	l := all.byID[id]
	if l != nil {
		l.end()
		delete(all.byID, id)
	}
	return l != nil
}

// wake applies change under the mutex, and has each listener compare what it was told with the latest sight.
func (all *listeners) wake(change func(*listener)) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, l := range all.byID {
		change(l)
		select {
		case l.due <- struct{}{}:
		default:
		}
	}
}

func (all *listeners) any() bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	return len(all.byID) > 0
}

// announceAgain is for an application that was not released. Python takes one off its list before it asks.
func (s *Server) announceAgain(d model.Deployment) {
	s.listeners.wake(func(l *listener) { l.forgotten = append(l.forgotten, applicationSource(d)) })
}

// watch looks again after each event of the domain, while a script listens.
func (s *Server) watch() {
	for after := uint64(0); s.ctx.Err() == nil; {
		waiting, cancel := context.WithTimeout(s.ctx, lookPeriod)
		happened, err := s.domain.Events(waiting, after, true)
		if err != nil {
			<-waiting.Done()
		}
		cancel()
		if len(happened) > 0 {
			after = happened[len(happened)-1].Sequence
		}
		if s.listeners.any() {
			latest, err := s.look()
			if err == nil {
				s.listeners.wake(func(*listener) { s.listeners.latest = latest })
			}
		}
		wait.For(s.ctx, lookPause)
	}
}

// keepTelling returns when the script has gone. It needs no queue: one that is slow is told of fewer states in between.
func (s *Server) keepTelling(ctx context.Context, l *listener, told sight) {
	for isThere(ctx, l.consumer) {
		select {
		case <-l.due:
		case <-ctx.Done():
			return
		}
		s.listeners.mu.Lock()
		latest, forgotten := s.listeners.latest, l.forgotten
		l.forgotten = nil
		s.listeners.mu.Unlock()

		known := maps.Clone(told.sources)
		for _, source := range forgotten {
			delete(known, source)
		}
		// What has another reference is told of as added, and Python then replaces it.
		for source, reference := range latest.references {
			if !reference.Same(told.references[source]) {
				delete(known, source)
			}
		}
		for _, event := range events.Changes(known, latest.sources) {
			located := events.WithSource(event, func(source events.Source) giop.IOR { return latest.references[source] })
			_, _ = giop.Call(ctx, l.consumer, "push", func(e *giop.Encoder) { e.RawAny(located) }) // A handler's failure is the script's own affair.
		}
		told = latest
	}
}
