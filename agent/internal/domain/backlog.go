package domain

import (
	"time"

	"golang.org/x/time/rate"
)

const (
	// While many waveforms are being created, nodes are told of them at a limited rate: rushRate tokens a second, after a
	// first rushBurst. Telling a node costs one token, and one more for each instancesPerToken instances.
	rushRate          = 100
	rushBurst         = 256
	instancesPerToken = 5
	// After quietTicks with no create, backlogStep nodes are told at each tick. Ticks, unlike
	// the clock, stand still while the domain is too busy to take a create. They also do during the
	// first quietCommits after a create, which a client may need for its answer and its next preview.
	quietCommits = 4
	quietTicks   = 5
	backlogStep  = 256
	backlogTick  = 10 * time.Millisecond
	// No more nodes are told while mostWaiting requests wait for the store, as each holds its message in memory.
	mostWaiting = 1000
)

// backlog holds the nodes that have yet to be told of a create. Delaying them leaves the processor to the applies, and a
// node that has waited hears of many creates in one message, which costs little more than one.
type backlog struct {
	nodes   []string
	limiter *rate.Limiter
	// quiet and commits count from the last create.
	quiet, commits int
}

func newBacklog() backlog { return backlog{limiter: rate.NewLimiter(rushRate, rushBurst)} }

// wakeInTurn is for a wake-up that is not urgent.
func (d *Domain) wakeInTurn(node string) {
	switch p, b := d.poll(node), &d.backlog; {
	case p.inBacklog || p.fetched != p.generation: // It will hear of this too.
	case len(b.nodes) == 0 && b.limiter.Allow():
		p.wake()
	default:
		p.inBacklog, b.nodes = true, append(b.nodes, node)
		if len(b.nodes) == 1 {
			time.AfterFunc(backlogTick, d.workOffBacklog)
		}
	}
}

// sent charges for an answer, with a debt of at most a second.
func (b *backlog) sent(instances int) {
	b.limiter.ReserveN(time.Now(), min(instances/instancesPerToken, max(0, rushRate+int(b.limiter.Tokens()))))
}

func (d *Domain) workOffBacklog() {
	d.lock()
	defer d.unlock()
	b := &d.backlog
	if d.writing == nil || b.commits > quietCommits {
		b.quiet++
	}
	for told := 0; told < min(backlogStep, mostWaiting-d.waiting) && len(b.nodes) > 0 && (b.quiet > quietTicks || b.limiter.Allow()); told++ {
		p := d.poll(b.nodes[0])
		p.inBacklog = false
		p.wake()
		b.nodes = b.nodes[1:]
	}
	if len(b.nodes) > 0 {
		time.AfterFunc(backlogTick, d.workOffBacklog)
	}
}
