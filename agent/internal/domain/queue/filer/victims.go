package filer

import (
	"cmp"
	"slices"
	"time"

	"terraform-provider-rh/internal/api"
)

// Job is a running job that declares the filer.
type Job struct {
	ID, Node string
	Age      time.Duration
	// Priority is its queue_priority: higher is more important.
	Priority  int64
	Directory string
	// IORate is its measured I/O, in any unit that all jobs share.
	IORate float64
	// Exempt jobs add to their directory's load, but are never chosen.
	Exempt bool
}

// Victims returns the IDs of up to count jobs to suspend, the best choice first.
//
// Youth, low priority, the latency that the job's node sees and the load on its
// directory each score from 0 to 1, and the highest sum goes first. All but
// priority, which has no zero, are scaled by their largest value, so that a
// trifling difference in one does not outweigh a real one in another.
func (c Controller) Victims(jobs []Job, count int) []string {
	jobs = slices.SortedFunc(slices.Values(jobs), func(a, b Job) int { return cmp.Compare(a.ID, b.ID) })
	load := map[string]float64{}
	for _, job := range jobs {
		load[job.Directory] += job.IORate
	}
	jobs = slices.DeleteFunc(jobs, func(job Job) bool { return job.Exempt })
	if len(jobs) == 0 {
		return nil
	}
	lowest := slices.MinFunc(jobs, func(a, b Job) int { return cmp.Compare(a.Priority, b.Priority) }).Priority

	score := map[string]float64{}
	add := func(sign float64, value func(Job) float64) {
		largest := 0.0
		for _, job := range jobs {
			largest = max(largest, value(job))
		}
		for _, job := range jobs {
			score[job.ID] += sign * value(job) / cmp.Or(largest, 1)
		}
	}
	add(-1, func(job Job) float64 { return max(0, job.Age.Seconds()) })
	add(-1, func(job Job) float64 { return float64(job.Priority) - float64(lowest) })
	add(+1, func(job Job) float64 { return api.Value(c.Nodes[job.Node].Latency, c.Latency) })
	add(+1, func(job Job) float64 { return load[job.Directory] })

	slices.SortStableFunc(jobs, func(a, b Job) int { return cmp.Compare(score[b.ID], score[a.ID]) })
	var ids []string
	for _, job := range jobs[:clamp(count, 0, len(jobs))] {
		ids = append(ids, job.ID)
	}
	return ids
}
