package filer

import (
	"math/rand/v2"
	"slices"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// The simulated site runs for twelve hours at the default period. A job
// alternates between computing and waiting for one operation, so it slows down
// as the filer does, and the queue never runs dry.
const (
	cycles          = 1440
	cyclesPerMinute = 2
	queued          = 5000
	computeMS       = 20
	noise           = 0.15
	idealJobs       = 300 // hold either filer at 14 ms
	targetMS        = 14
	usualJobMinutes = 10
)

// model gives the latency at a load, where 1 is the ideal number of jobs.
type model struct {
	name    string
	latency func(load float64) float64
}

var models = []model{
	{"linear", func(x float64) float64 { return 2 + 12*x }},
	{"knee", func(x float64) float64 { return 2 + 3*x + 9*x*x*x*x }},
}

// capacity is halved by an outside load for the third quarter of the run.
func capacity(cycle int) float64 {
	if 4*cycle/cycles == 2 {
		return idealJobs / 2
	}
	return idealJobs
}

// policy is the throttle with a spec or, if fixed is set, a constant limit.
type policy struct {
	spec  api.FilerSpec
	fixed int
}

type outcome struct {
	// overL3 is a share of the cycles, by true latency, and work a share of
	// what a filer held at the target does.
	overL3, work     float64
	latency, running []float64
}

func simulate(m model, p policy, jobMinutes float64, seed uint64) (o outcome) {
	random := rand.New(rand.NewPCG(seed, 0))
	var c Controller
	var running, suspended []float64 // the work that each has left, in cycles at the target
	counts := func() Jobs { return Jobs{Running: len(running), Queued: queued, Suspended: len(suspended)} }
	fill := func() {
		resume, admit := c.Room(p.spec, counts())
		if p.fixed > 0 {
			admit = p.fixed - len(running)
		}
		running, suspended = append(running, suspended[:resume]...), suspended[resume:]
		for range admit {
			running = append(running, jobMinutes*cyclesPerMinute*(0.5+random.Float64()))
		}
	}

	var done, ideal float64
	for cycle := range cycles {
		fill()
		latency := m.latency(float64(len(running)) / capacity(cycle))
		o.latency, o.running = append(o.latency, latency), append(o.running, float64(len(running)))
		if latency > p.spec.LatencyLimits().L3 {
			o.overL3 += 1.0 / cycles
		}
		speed := (computeMS + targetMS) / (computeMS + latency)
		done, ideal = done+speed*float64(len(running)), ideal+capacity(cycle)
		for i := range running {
			running[i] -= speed
		}
		running = slices.DeleteFunc(running, func(left float64) bool { return left <= 0 })
		if p.fixed > 0 {
			continue
		}
		fill()

		// With one node there is no median to take the noise out.
		sample := nodeapi.LatencySample{Sequence: uint64(cycle), Milliseconds: new(latency * (1 + noise*random.NormFloat64()))}
		keep := len(running) - c.Cycle(p.spec, map[string]nodeapi.LatencySample{"a": sample}, counts()).Suspend
		running, suspended = running[:keep], append(suspended, running[keep:]...)
	}
	o.work = done / ideal
	return o
}

// bestFixed returns the constant limit that does the most work while it keeps
// the latency bound. Under a constant limit, job length and noise do not matter.
func bestFixed(m model) (best int) {
	most := 0.0
	for limit := 1; limit <= 2*idealJobs; limit++ {
		over, work := 0.0, 0.0
		for cycle := range cycles {
			latency := m.latency(float64(limit) / capacity(cycle))
			work += float64(limit) / (computeMS + latency)
			if latency > (api.FilerSpec{}).LatencyLimits().L3 {
				over++
			}
		}
		if over <= mostOverL3*cycles && work > most {
			best, most = limit, work
		}
	}
	return best
}
