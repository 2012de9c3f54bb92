package filer

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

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

// model is a filer and its jobs. All but the first two fields may be left out.
type model struct {
	name string
	// latency is that at a load, where 1 is the ideal number of jobs.
	latency func(load float64) float64
	// capacity is the ideal number of jobs in a cycle.
	capacity func(cycle int) float64
	// length draws a job's length, as a multiple of the mean.
	length           func(*rand.Rand) float64
	noise, computeMS float64
	// upgrade replaces latency in the second half of the run.
	upgrade func(load float64) float64
}

func linear(x float64) float64 { return 2 + 12*x }
func knee(x float64) float64   { return 2 + 3*x + 9*x*x*x*x }

var models = []model{{name: "linear", latency: linear}, {name: "knee", latency: knee}}

// The control law is tuned on those two and on these, with the seeds from 0.
var variants = []model{
	{name: "3 + 11x³", latency: func(x float64) float64 { return 3 + 11*x*x*x }},
	{name: "2 + 2x + 10x⁶", latency: func(x float64) float64 { return 2 + 2*x + 10*math.Pow(x, 6) }},
	{name: "2 + 12x²", latency: func(x float64) float64 { return 2 + 12*x*x }},
	{name: "8 + 6x⁵", latency: func(x float64) float64 { return 8 + 6*math.Pow(x, 5) }},
	{name: "linear, 5 ms of computing", latency: linear, computeMS: 5},
	{name: "knee, exponential job lengths", latency: knee, length: (*rand.Rand).ExpFloat64},
	{name: "knee, 30 % noise", latency: knee, noise: 0.3},
	{name: "knee, 60 ms of computing", latency: knee, computeMS: 60},
	{name: "knee, a third lost every third hour", latency: knee, capacity: func(cycle int) float64 {
		if cycle/(60*cyclesPerMinute)%3 == 2 {
			return idealJobs * 2 / 3
		}
		return idealJobs
	}},
}

// These models and the seeds from heldOutSeed only check the law. Do not tune it to them.
const heldOutSeed = 2000

var heldOut = []model{
	{name: "2 + 12x^1.5", latency: func(x float64) float64 { return 2 + 12*math.Pow(x, 1.5) }},
	{name: "1 + 13x^2.5", latency: func(x float64) float64 { return 1 + 13*math.Pow(x, 2.5) }},
	{name: "2e^1.95x", latency: func(x float64) float64 { return 2 * math.Pow(7, x) }},
	{name: "3 + x + 10x⁵, 35 ms of computing", latency: func(x float64) float64 { return 3 + x + 10*math.Pow(x, 5) }, computeMS: 35},
	{name: "knee, 8 ms of computing", latency: knee, computeMS: 8},
	{name: "knee, 200 ms of computing", latency: knee, computeMS: 200},
	{name: "knee, 40 % lost twice", latency: knee, capacity: func(cycle int) float64 {
		if slices.Contains([]int{4, 5, 9}, cycle/(60*cyclesPerMinute)) {
			return idealJobs * 0.6
		}
		return idealJobs
	}},
}

// halvedForAQuarter is the usual capacity: an outside load takes half for the third quarter of the run.
func halvedForAQuarter(cycle int) float64 {
	if 4*cycle/cycles == 2 {
		return idealJobs / 2
	}
	return idealJobs
}

func (m model) withDefaults() model {
	m.noise, m.computeMS = cmp.Or(m.noise, noise), cmp.Or(m.computeMS, computeMS)
	if m.capacity == nil {
		m.capacity = halvedForAQuarter
	}
	if m.length == nil {
		m.length = func(random *rand.Rand) float64 { return 0.5 + random.Float64() }
	}
	return m
}

// simulatedJob has the cycle in which it began, and the work that it has left, in cycles at the target.
type simulatedJob struct {
	began int
	left  float64
}

func meanAge(jobs []simulatedJob, cycle int) time.Duration {
	total := 0
	for _, job := range jobs {
		total += cycle - job.began
	}
	return time.Duration(total) * time.Minute / cyclesPerMinute / time.Duration(max(1, len(jobs)))
}

// policy is the throttle with a spec or, if fixed is set, a constant limit.
type policy struct {
	spec  api.FilerSpec
	fixed int
	// share, if set, is the limit as a share of the capacity, which no real policy knows.
	share float64
	// noPrecautions keeps the throttle from leaving headroom and from doubting a sample.
	noPrecautions bool
}

type outcome struct {
	// overL3 is a share of the cycles, by true latency, and work a share of
	// what a filer held at the target does.
	overL3, work     float64
	latency, running []float64
}

func simulate(m model, p policy, jobMinutes float64, seed uint64) (o outcome) {
	random, waitNoise := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, 1))
	m = m.withDefaults()
	var c Controller
	var running, suspended []simulatedJob
	counts := func() Jobs { return Jobs{Running: len(running), Queued: queued, Suspended: len(suspended)} }
	fill := func(cycle int) {
		resume, admit := c.Room(p.spec, counts())
		if p.fixed > 0 {
			admit = p.fixed - len(running)
		}
		if p.share > 0 {
			admit = int(p.share*m.capacity(cycle)) - len(running)
		}
		running, suspended = append(running, suspended[:resume]...), suspended[resume:]
		for range admit {
			running = append(running, simulatedJob{cycle, jobMinutes * cyclesPerMinute * m.length(random)})
		}
	}

	var done, ideal float64
	for cycle := range cycles {
		if m.upgrade != nil && cycle == cycles/2 {
			m.latency = m.upgrade
		}
		fill(cycle)
		latency := m.latency(float64(len(running)) / m.capacity(cycle))
		o.latency, o.running = append(o.latency, latency), append(o.running, float64(len(running)))
		if latency > p.spec.LatencyLimits().L3 {
			o.overL3 += 1.0 / cycles
		}
		speed := (m.computeMS + targetMS) / (m.computeMS + latency)
		done, ideal = done+speed*float64(len(running)), ideal+m.capacity(cycle)
		for i := range running {
			running[i].left -= speed
		}
		running = slices.DeleteFunc(running, func(job simulatedJob) bool { return job.left <= 0 })
		if p.fixed > 0 || p.share > 0 {
			continue
		}
		fill(cycle + 1)

		// With one node there is no median to take the noise out.
		sample := nodeapi.LatencySample{Sequence: uint64(cycle), Milliseconds: new(latency * (1 + m.noise*random.NormFloat64()))}
		jobs := counts()
		if p.noPrecautions {
			c.GrewFast = false
		} else {
			jobs.MeanAge = meanAge(running, cycle+1)
			jobs.WaitShare = latency / (m.computeMS + latency) * (1 + m.noise*waitNoise.NormFloat64())
		}
		keep := len(running) - c.Cycle(p.spec, map[string]nodeapi.LatencySample{"a": sample}, jobs).Suspend
		running, suspended = running[:keep], append(suspended, running[keep:]...)
	}
	o.work = done / ideal
	return o
}

// clairvoyant returns the policy that always knows the capacity, and runs the least share of it that does enough work.
func clairvoyant(m model, jobMinutes float64) policy {
	p := policy{share: 0.4}
	for simulate(m, p, jobMinutes, 0).work < leastWork {
		p.share += 0.02
	}
	return p
}

// bestFixed returns the constant limit that does the most work while it keeps
// the latency bound. Under a constant limit, job length and noise do not matter.
func bestFixed(m model) (best int) {
	most := 0.0
	for limit := 1; limit <= 2*idealJobs; limit++ {
		over, work := 0.0, 0.0
		for cycle := range cycles {
			latency := m.latency(float64(limit) / halvedForAQuarter(cycle))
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
