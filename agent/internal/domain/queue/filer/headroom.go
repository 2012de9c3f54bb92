package filer

import (
	"math"
	"time"

	"terraform-provider-rh/internal/api"
)

// Without preemption an overload lasts until enough jobs have finished. Past a knee it also slows those
// jobs, while the last jobs before the knee add little work. So where jobs are long, the throttle leaves
// headroom: it runs fewer jobs than the target allows, as far as that costs little work.
const (
	// The headroom is at most this share of the jobs.
	mostHeadroom = 0.3
	// It may cost at most mostLoss of the work, and at most lossPerJob percent for each percent of the jobs.
	mostLoss, lossPerJob = 0.07, 0.4
	// It begins at the first mean age, and is whole at the second. That age is about half the jobs' length.
	shortAge, longAge = 4 * time.Minute, 9 * time.Minute
	// A filer that is less steep than this has no knee, and gets no headroom.
	kneeSteepness = 1.2

	// jobsWeight is that of the newest value in the filters of Age and Slowdown.
	jobsWeight = 1.0 / 32
	// mostWaitShare keeps Slowdown finite for jobs that do nothing but wait.
	mostWaitShare = 0.9

	// Each cycle leaves this much of the weight of earlier samples, which halves it in 166 cycles.
	retention = 1 - 1.0/240
	// A sample whose logarithm is this far from the fitted line shows that the filer or its outside load has changed.
	shiftDistance = 0.5
	// priorSpread is the weight of the belief that latency is in proportion to jobs. It decides while there is little evidence.
	priorSpread = 0.05
)

// Headroom is what the controller has learnt of its jobs and its filer.
type Headroom struct {
	// Age is the filtered mean age of the running jobs.
	Age time.Duration `json:"age,omitempty"`
	// Slowdown is how long a job waits for each second of other work, per millisecond of latency.
	Slowdown float64 `json:"slowdown,omitempty"`
	// The rest is a least-squares line through the logarithms of jobs and latency, in which old samples fade.
	// Weight and the means cover the samples since the last shift. The sums of products also cover those before it.
	Weight      float64 `json:"weight,omitempty"`
	MeanJobs    float64 `json:"mean_jobs,omitempty"`
	MeanLatency float64 `json:"mean_latency,omitempty"`
	Spread      float64 `json:"spread,omitempty"`
	Covariance  float64 `json:"covariance,omitempty"`
}

// steepness is by how many percent the latency rises with one percent more jobs.
func (h Headroom) steepness() float64 { return (h.Covariance + priorSpread) / (h.Spread + priorSpread) }

// learn takes in a cycle with a fresh measurement.
func (h *Headroom) learn(state api.FilerState, latency float64, jobs Jobs) {
	active := jobs.Running - jobs.Stopped
	// An overload makes even short jobs old, and the latency steeper than it is near the target.
	if state == api.FilerPreemption || active <= 0 || latency <= 0 {
		return
	}
	waiting := min(jobs.WaitShare, mostWaitShare)
	h.Age += time.Duration(jobsWeight * float64(jobs.MeanAge-h.Age))
	h.Slowdown += jobsWeight * (waiting/(1-waiting)/max(latency, 1) - h.Slowdown)
	h.Weight, h.Spread, h.Covariance = retention*h.Weight, retention*h.Spread, retention*h.Covariance
	if state == api.FilerOpenLoop { // A filer that is nearly idle shows no knee.
		return
	}
	x, y := math.Log(float64(active))-h.MeanJobs, math.Log(latency)-h.MeanLatency
	if math.Abs(y-h.steepness()*x) > shiftDistance {
		h.Weight = 0 // The line moves to this sample, and keeps its slope.
	}
	h.Weight++
	h.MeanJobs += x / h.Weight
	h.MeanLatency += y / h.Weight
	h.Spread += x * x * (1 - 1/h.Weight)
	h.Covariance += x * y * (1 - 1/h.Weight)
}

// target returns the latency that leaves the most headroom at an acceptable cost, and whether there is one. As it is
// a latency and not a number of jobs, more jobs run as soon as the filer gets faster or the jobs get lighter.
func (h Headroom) target(spec api.FilerSpec) (float64, bool) {
	if spec.Preempts() || h.steepness() < kneeSteepness {
		return 0, false
	}
	limits := spec.LatencyLimits()
	most := mostHeadroom * min(float64(h.Age-shortAge)/float64(longAge-shortAge), 1)
	for share := most; share > 0; share -= 0.01 {
		// Fewer jobs run, but each of them waits less.
		latency := limits.Target() * math.Pow(1-share, h.steepness())
		loss := 1 - (1-share)*(1+h.Slowdown*limits.Target())/(1+h.Slowdown*latency)
		if latency >= limits.L1 && loss <= min(mostLoss, lossPerJob*share) {
			return latency, true
		}
	}
	return 0, false
}
