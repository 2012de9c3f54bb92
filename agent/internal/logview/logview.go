// Package logview reads logs from the domain, and merges them into one list of lines by time.
package logview

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/wait"
)

const (
	// firstReads is how many logs are asked for their first chunk at a time.
	firstReads = 16
	printBatch = 1024
	// holdBack is how long a new line waits for earlier ones from other logs, which nodes look at ten times a second.
	holdBack   = 300 * time.Millisecond
	retryPause = 500 * time.Millisecond
	listPause  = 2 * time.Second
)

// View is the logs of some components of a waveform.
type View struct {
	Read func(context.Context, api.LogQuery) (api.LogChunk, error)
	// Query is the first question for each of the Components. With Wait the logs are followed.
	Query      api.LogQuery
	Components []string
	// List, if set, is asked from time to time while the logs are followed. Each new name is shown from the start of its log.
	List func(context.Context) []string
	// WholeLines holds a line back until it has ended. SkipMissing passes over a component that has no log yet.
	WholeLines, SkipMissing bool
	Print                   func([]Line) error
	Warn                    func(message string)

	warning sync.Mutex
}

func (v *View) warn(message string) {
	v.warning.Lock()
	defer v.warning.Unlock()
	v.Warn(message)
}

// Show prints what the logs hold, and then follows them if the query says so. A log that
// cannot be read keeps no other from being shown.
func (v *View) Show(ctx context.Context) error {
	var sources []*source
	var reads errgroup.Group
	reads.SetLimit(firstReads)
	for _, component := range v.Components {
		s := v.newSource(component)
		sources = append(sources, s)
		reads.Go(func() error { s.fill(ctx); return nil })
	}
	_ = reads.Wait()
	err := v.merge(ctx, sources)
	if err == nil && v.Query.Wait {
		return v.follow(ctx, sources)
	}
	for _, s := range sources {
		// All the replicas on a node that is down fail in the same words.
		if v.matters(s.err) && (err == nil || !strings.Contains(err.Error(), s.err.Error())) {
			err = errors.Join(err, s.err)
		}
	}
	return err
}

func (v *View) matters(err error) bool {
	return err != nil && (!v.SkipMissing || !api.HasCode(err, api.CodeNotFound))
}

// merge prints the sources until each has caught up. It holds one chunk of each at a time.
func (v *View) merge(ctx context.Context, sources []*source) error {
	// queue is sorted by the time of each source's next line.
	var queue []*source
	enqueue := func(s *source) {
		if len(s.lines) > 0 {
			at := sort.Search(len(queue), func(i int) bool { return queue[i].lines[0].Time.After(s.lines[0].Time) })
			queue = slices.Insert(queue, at, s)
		}
	}
	for _, s := range sources {
		enqueue(s)
	}
	var batch []Line
	for len(queue) > 0 {
		s := queue[0]
		line := s.lines[0]
		batch, s.lines = append(batch, line), s.lines[1:]
		s.fill(ctx)
		// Lines that were written together stay together.
		if len(s.lines) == 0 || s.lines[0].Time.After(line.Time) {
			queue = slices.Delete(queue, 0, 1)
			enqueue(s)
		}
		if len(batch) == printBatch || len(queue) == 0 {
			err := v.Print(batch)
			if err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	return nil
}

// heldLine is a new line that waits for its place among those of the other logs.
type heldLine struct {
	Line
	// order is its time, raised if need be so that a clock that was set back does not reorder its log.
	order, arrived time.Time
}

func (v *View) follow(ctx context.Context, sources []*source) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	arrivals, finished := make(chan []heldLine), make(chan error, 1)
	go func() { finished <- v.tailAll(ctx, sources, arrivals) }()

	patience := holdBack
	if len(sources) == 1 && v.List == nil {
		patience = 0
	}
	var held []heldLine
	for {
		var due <-chan time.Time
		if len(held) > 0 {
			due = time.After(patience / 3)
		}
		select {
		case lines := <-arrivals:
			held = append(held, lines...)
		case <-due:
		case err := <-finished:
			_, printErr := v.release(held, time.Now())
			return errors.Join(err, printErr)
		}
		var err error
		held, err = v.release(held, time.Now().Add(-patience))
		if err != nil {
			return err
		}
	}
}

// tailAll follows the sources, and those that List adds, until none is left. It returns the first error.
func (v *View) tailAll(ctx context.Context, sources []*source, arrivals chan<- []heldLine) (err error) {
	type outcome struct {
		component string
		err       error
	}
	following, ended := map[string]bool{}, make(chan outcome)
	begin := func(s *source) {
		following[s.query.Component] = true
		go func() { ended <- outcome{s.query.Component, v.tail(ctx, s, arrivals)} }()
	}
	for _, s := range sources {
		begin(s)
	}
	var listDue <-chan time.Time
	if v.List != nil {
		listDue = time.Tick(listPause)
	}
	for len(following) > 0 {
		select {
		case end := <-ended:
			delete(following, end.component)
			err = cmp.Or(err, end.err)
		case <-listDue:
			for _, component := range v.List(ctx) {
				if !following[component] {
					s := v.newSource(component)
					s.query.Lines = -1
					begin(s)
				}
			}
		}
	}
	return err
}

// release prints the lines that had arrived by a time, with all that are earlier, and returns the rest.
func (v *View) release(held []heldLine, arrivedBy time.Time) ([]heldLine, error) {
	if !slices.ContainsFunc(held, func(line heldLine) bool { return !line.arrived.After(arrivedBy) }) {
		return held, nil
	}
	slices.SortStableFunc(held, func(a, b heldLine) int { return a.order.Compare(b.order) })
	count := len(held)
	for held[count-1].arrived.After(arrivedBy) {
		count--
	}
	lines := make([]Line, count)
	for i := range lines {
		lines[i] = held[i].Line
	}
	return slices.Delete(held, 0, count), v.Print(lines)
}

// tail passes on the new lines of one log, and carries on through a time without contact.
func (v *View) tail(ctx context.Context, s *source, arrivals chan<- []heldLine) error {
	s.query.Wait = true
	var order time.Time
	for waiting := false; ctx.Err() == nil; {
		s.read(ctx)
		retry := client.WorthRepeating(s.err) && ctx.Err() == nil
		if s.err != nil && !retry {
			s.endPartial()
		}
		var lines []heldLine
		for _, line := range s.lines {
			if line.Time.After(order) {
				order = line.Time
			}
			lines = append(lines, heldLine{line, order, time.Now()})
		}
		s.lines = nil
		select {
		case arrivals <- lines:
		case <-ctx.Done():
		}

		switch {
		case retry:
			if !waiting {
				v.warn("waiting: " + s.err.Error())
			}
			wait.For(ctx, retryPause)
		case v.matters(s.err):
			return s.err
		case s.err != nil:
			return nil //nolint:nilerr // the replica has been removed
		}
		waiting = retry
	}
	return nil
}
