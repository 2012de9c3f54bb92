package sim

import (
	"slices"

	"terraform-provider-rh/agent/internal/nodeapi"
)

// countSeats runs the free_command for each new query. Now and then it fails, or outsiders have a seat.
func (a *agent) countSeats(queries []nodeapi.SeatQuery) {
	var counts []nodeapi.SeatCount
	for _, query := range queries {
		known := slices.IndexFunc(a.seatCounts, func(count nodeapi.SeatCount) bool { return count.ID == query.ID })
		if known >= 0 {
			counts = append(counts, a.seatCounts[known])
			continue
		}
		a.w.Work["counts of free seats"]++
		count := nodeapi.SeatCount{ID: query.ID, Pool: query.Pool, Free: max(0, a.w.freeSeats()-pick[int64](a.w, 0, 0, 0, 1))}
		if a.w.chance(0.1) {
			count.Error = "the licence server is down"
		}
		counts = append(counts, count)
	}
	a.seatCounts = counts
}

// freeSeats is what a licence server would say, from which each process checks its seats out as it begins.
func (w *world) freeSeats() int64 {
	free := int64(licenseTotal)
	for _, m := range w.machines {
		for _, p := range m.processes {
			if p.alive() && !p.released {
				free -= p.licenses
			}
		}
	}
	return free
}
