package soapy

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

const (
	// IdlePeriod is how often CheckIdle should be called.
	IdlePeriod = 30 * time.Second
	// keepUnlisted is how long a radio is remembered that has no rh_radio, as between a plan and its apply.
	keepUnlisted = time.Hour
	// manyRadios is how many may be remembered before args that never matched one are forgotten early. The facts must fit into a report.
	manyRadios = 256
)

// Config is what a Watcher needs.
type Config struct {
	Account process.Account
	// Holders returns, by the args of each radio that a running process holds, who that is.
	Holders func() map[string]string
	// Changed is called after each check. Its argument must be stored for the next agent's Watcher.
	Changed func(Memory)
	// OpeningTime is how long after its launch a holder is given to open its radio, undisturbed by any search.
	OpeningTime time.Duration
}

// Memory is what outlasts an agent. Env is the node's, and Radios are by their args.
type Memory struct {
	Env    map[string]string `json:"env,omitempty"`
	Radios map[string]Radio  `json:"radios,omitempty"`
}

// Radio is what is known of the radio that some args name.
type Radio struct {
	model.RadioFacts
	// Identity is the args of the one radio that they last matched, or empty if there never was one.
	Identity string `json:"identity,omitempty"`
}

// Facts returns what the domain is told.
func (m Memory) Facts() (facts map[string]model.RadioFacts) {
	if len(m.Radios) > 0 {
		facts = map[string]model.RadioFacts{}
	}
	for args, radio := range m.Radios {
		facts[args] = radio.RadioFacts
	}
	return facts
}

// Watcher knows which radios are there, and what they can do. It is safe for concurrent use, and runs nothing by itself.
type Watcher struct {
	Config

	// mu guards listed and env. It is never held while the tool runs.
	mu sync.Mutex
	// listed has the node's rh_radios. It is nil until the domain has told them.
	listed []api.RadioSpec
	env    map[string]string

	// turn lets one run of the tool or one launch go ahead at a time, and guards all the rest.
	turn chan struct{}
	// radios and times are by args.
	radios map[string]Radio
	times  map[string]times
	// attached is the result of the latest search for all radios.
	attached []api.AttachedRadio
}

// times say when something last happened to a radio. checked is when a check began, and retry is the earliest
// time for another on behalf of a holder that waits.
type times struct{ wanted, checked, retry, claimed time.Time }

// NewWatcher goes on from what an earlier one knew.
func NewWatcher(config Config, memory Memory) *Watcher {
	w := &Watcher{Config: config, env: memory.Env, turn: make(chan struct{}, 1), radios: map[string]Radio{}, times: map[string]times{}}
	for args, radio := range memory.Radios {
		w.radios[args], w.times[args] = radio, times{wanted: time.Now()}
	}
	return w
}

// List takes the node's rh_radios and env, and reports whether they have changed. It does not wait.
func (w *Watcher) List(radios []api.RadioSpec, env map[string]string) (changed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	changed = !maps.Equal(env, w.env) || !slices.EqualFunc(radios, w.listed, func(a, b api.RadioSpec) bool {
		return a.Args == b.Args && needsProbe(a) == needsProbe(b)
	})
	w.listed, w.env = radios, env
	return changed
}

func needsProbe(spec api.RadioSpec) bool { return spec.Tuners == nil }

func (w *Watcher) orders() (listed []api.RadioSpec, env map[string]string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.listed, w.env
}

// inTurn runs work once the turn has come, unless ctx ends first, and then passes on what is known.
func (w *Watcher) inTurn(ctx context.Context, work func()) {
	select {
	case w.turn <- struct{}{}:
	case <-ctx.Done():
		return
	}
	defer func() { <-w.turn }()
	work()
	_, env := w.orders()
	w.Changed(Memory{Env: env, Radios: maps.Clone(w.radios)})
}

// Check looks for radios now, and probes those that need it. They and env may be only planned so far.
func (w *Watcher) Check(ctx context.Context, radios []api.RadioSpec, env map[string]string) {
	asked := time.Now()
	for _, spec := range radios {
		w.inTurn(ctx, func() {
			// The resources of one plan ask at about the same time, and one check does for them all.
			if w.times[spec.Args].checked.Before(asked) || needsProbe(spec) && w.radios[spec.Args].Tuners == nil {
				w.check(ctx, newTool(w.Account, env), spec.Args, needsProbe(spec))
			}
		})
	}
}

// forget drops what no rh_radio and no recent plan has asked for.
func (w *Watcher) forget() {
	listed, _ := w.orders()
	for _, spec := range listed {
		w.note(spec.Args, func(t *times) { t.wanted = time.Now() })
	}
	for args, t := range w.times {
		age := time.Since(t.wanted)
		if age > keepUnlisted || len(w.radios) > manyRadios && w.radios[args].Identity == "" && age > IdlePeriod {
			delete(w.radios, args)
			delete(w.times, args)
		}
	}
}

// CheckIdle looks after the rh_radios that nobody has asked about, and forgets what is no longer wanted.
// It leaves alone each driver that has a radio in use, unless another of its radios has yet to be probed.
func (w *Watcher) CheckIdle(ctx context.Context) {
	listed, env := w.orders()
	for _, spec := range listed {
		w.inTurn(ctx, func() {
			radio := w.radios[spec.Args]
			neverTried := needsProbe(spec) && radio.Tuners == nil && radio.ProbeError == ""
			isDue := time.Since(w.times[spec.Args].checked) > IdlePeriod/2 && !w.driversInUse()[w.driverOf(spec.Args)]
			if neverTried || isDue {
				w.check(ctx, newTool(w.Account, env), spec.Args, needsProbe(spec))
			}
		})
	}
	w.inTurn(ctx, w.forget)
}

// Claim comes before each launch of a holder. It returns the args of a radio that is absent, or else ""
// and keeps searches away for the OpeningTime.
func (w *Watcher) Claim(ctx context.Context, held []string) (absent string) {
	_, env := w.orders()
	w.inTurn(ctx, func() {
		// After a reboot many holders start together. Were each to look for only its own radio, each would have to wait
		// for the one before to open its own.
		for _, args := range slices.Concat(held, slices.Sorted(maps.Keys(w.radios))) {
			radio, t, isHeld := w.radios[args], w.times[args], slices.Contains(held, args)
			if t.checked.IsZero() && (isHeld || radio.Identity != "") || isHeld && radio.Absent && time.Now().After(t.retry) {
				w.check(ctx, newTool(w.Account, env), args, false)
			}
		}
		absent = w.firstAbsent(held)
		if absent != "" {
			return
		}
		for _, args := range held {
			w.note(args, func(t *times) { t.claimed = time.Now() })
		}
	})
	return absent
}

// CheckAfterExit is for the radios of a holder that has ended by itself. It returns the args of one that is absent, or "".
func (w *Watcher) CheckAfterExit(ctx context.Context, held []string) (absent string) {
	_, env := w.orders()
	w.inTurn(ctx, func() {
		for _, args := range held {
			w.note(args, func(t *times) { t.claimed = time.Time{} })
		}
		for _, args := range held {
			w.check(ctx, newTool(w.Account, env), args, false)
		}
		absent = w.firstAbsent(held)
	})
	return absent
}

func (w *Watcher) firstAbsent(held []string) string {
	for _, args := range held {
		if w.radios[args].Absent {
			return args
		}
	}
	return ""
}

func (w *Watcher) note(args string, change func(*times)) {
	t := w.times[args]
	change(&t)
	w.times[args] = t
}

// Attached lists all radios, and the drivers that it has not asked because one of their radios is in use.
// For those it repeats what it found earlier. A node without the tool has no radios to list.
func (w *Watcher) Attached(ctx context.Context, env map[string]string) (radios []api.AttachedRadio, skipped []string, err error) {
	w.inTurn(ctx, func() {
		w.awaitOpenings(ctx, "")
		inUse := w.driversInUse()
		radios, err = findBeside(ctx, newTool(w.Account, env), inUse)
		for _, radio := range w.attached {
			if inUse[w.driverOf(radio.Args)] {
				radios = append(radios, radio)
			}
		}
		w.attached, skipped = slices.Clone(radios), slices.Sorted(maps.Keys(inUse))
		for i, radio := range radios {
			radios[i].Name = w.listedAs(radio.Args)
		}
	})
	if errors.Is(err, errNotInstalled) {
		return nil, nil, nil
	}
	return radios, skipped, cmp.Or(err, ctx.Err())
}

// findBeside lists the radios of all drivers but those in use.
func findBeside(ctx context.Context, t tool, inUse map[string]bool) (radios []api.AttachedRadio, err error) {
	if len(inUse) == 0 {
		return t.find(ctx, "")
	}
	drivers, err := t.drivers(ctx)
	for _, driver := range drivers {
		if !inUse[driver] {
			found, findErr := t.find(ctx, "driver="+driver)
			radios, err = append(radios, found...), errors.Join(err, findErr)
		}
	}
	return radios, err
}

// listedAs returns the name of the rh_radio that stands for a radio, or "".
func (w *Watcher) listedAs(identity string) string {
	listed, _ := w.orders()
	for _, spec := range listed {
		if w.mayBeSame(spec.Args, identity) {
			return spec.Name
		}
	}
	return ""
}
