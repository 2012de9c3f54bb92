package sim

import (
	"errors"
	"time"
)

const retryPause = 250 * time.Millisecond

var errUnreachable = errors.New("the domain cannot be reached")

// link is the way from a node or a user to the domain.
type link struct {
	name string
	cut  bool
	// sent numbers the requests, and arrived is the highest number that has reached a leader.
	sent, arrived int
}

// handler serves a request. It may reply later, or never if the leader ends first.
type handler[T any] func(l *leader, reply func(T, error))

// call sends a request to the present leader. As with HTTP, done is called exactly once,
// and an error does not tell whether the request was served, or is still to be.
func call[T any](w *world, from *link, serve handler[T], done func(T, error)) {
	l, finished := w.leader, false
	finish := func(answer T, err error) {
		if !finished {
			finished = true
			done(answer, err)
		}
	}
	giveUp := func() { w.after(w.between(retryPause, time.Second), func() { finish(*new(T), errUnreachable) }) }
	if l == nil || from.cut {
		giveUp()
		return
	}
	l.connected(connection{&finished, giveUp})

	reply := func(answer T, err error) {
		switch {
		case finished:
		case from.cut:
			giveUp()
		case w.chance(w.weather.messageFaults):
			w.struck("a reply is lost", from.name)
			giveUp()
		default:
			l.after(w.moment(), func() { finish(answer, err) })
		}
	}
	from.sent++
	number := from.sent
	arrive := func() {
		from.arrived = max(from.arrived, number)
		l.step(func() { serve(l, reply) })
	}

	switch {
	case w.chance(w.weather.messageFaults):
		w.struck("a request is lost", from.name)
		giveUp()
	case w.chance(w.weather.messageFaults):
		giveUp()
		l.after(w.between(time.Second, 6*time.Second), func() {
			if number < from.arrived {
				w.struck("a request is overtaken", from.name)
			}
			arrive()
		})
	case w.chance(w.weather.messageFaults):
		l.after(w.moment(), arrive)
		l.after(w.between(50*time.Millisecond, 3*time.Second), func() {
			w.struck("a request is doubled", from.name)
			arrive()
		})
	default:
		l.after(w.moment(), arrive)
	}
}

// connection lets a leader that ends break off a call.
type connection struct {
	finished *bool
	reset    func()
}
