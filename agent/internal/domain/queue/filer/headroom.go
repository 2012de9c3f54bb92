package filer

import (
	"math"
	"time"

	"terraform-provider-rh/internal/api"
)

// Without preemption an overload lasts until enough jobs have finished. Past a knee it also slows those
// jobs, while the last jobs before the knee add little work. So where jobs are long and the filer has
// a knee, the throttle leaves headroom: it runs fewer jobs than the target allows.
const (
	headroomShare = 0.24
	// The headroom begins at the first value of each pair, and is whole at the second.
	// The mean age of running jobs is about half their length.
	shortAge, longAge              = 4 * time.Minute, 9 * time.Minute
	gentleSteepness, kneeSteepness = 1.2, 1.6

	// ageWeight is that of the newest value in the filter of the mean age.
	ageWeight = 1.0 / 32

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
	if state != api.FilerPreemption { // An overload makes even short jobs old.
		h.Age += time.Duration(ageWeight * float64(jobs.MeanAge-h.Age))
	}
	h.Weight, h.Spread, h.Covariance = retention*h.Weight, retention*h.Spread, retention*h.Covariance
	active := jobs.Running - jobs.Stopped
	if state == api.FilerOpenLoop || active <= 0 || latency <= 0 { // A filer that is nearly idle shows no knee.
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

// target returns the latency that leaves the headroom, and whether any is to be left. As it is a latency and not
// a number of jobs, more jobs run as soon as the filer gets faster or the jobs get lighter.
func (h Headroom) target(spec api.FilerSpec) (float64, bool) {
	steepness, limits := h.steepness(), spec.LatencyLimits()
	share := headroomShare * progress(h.Age, shortAge, longAge) * progress(steepness, gentleSteepness, kneeSteepness)
	return max(limits.Target()*math.Pow(1-share, steepness), limits.L1), share > 0 && !spec.Preempts()
}

// progress says how far a value is on the way between two others, from 0 to 1.
func progress[N time.Duration | float64](value, from, to N) float64 {
	return clamp(float64(value-from)/float64(to-from), 0, 1)
}
