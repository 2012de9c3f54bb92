package api

// MinCPULimit is the least that the kernel can enforce: a millisecond in each tenth of a second.
const MinCPULimit = 0.01

// checkLimits refuses a limit that would keep a component from its own floor.
func (s WaveformSpec) checkLimits(c *checker, name string) {
	component, at := s.Components[name], Path{"components", name}
	if limit := component.CPULimit; limit != nil {
		floor := Value(s.Floor(name), 0)
		for _, build := range component.Implementations {
			if s.Floor(name) == nil && !c.unknown.Touch(at.To("cpu_cores")) {
				floor = max(floor, Value(build.Cores, 0))
			}
		}
		switch {
		case *limit < MinCPULimit || *limit > MaxCores:
			c.fail(at.To("cpu_limit"), "%v is not a limit: use from %v to %d cores, or leave it out for none", *limit, MinCPULimit, MaxCores)
		case *limit < floor && !c.unknown.Touch(Path{"cpu_reservations"}):
			c.fail(at.To("cpu_limit"), "the limit of %v cores is below the floor of %s, which is %v; raise the limit or lower cpu_cores", *limit, name, floor)
		}
	}
	if limit := component.MemoryLimitMB; limit != nil {
		floor := Value(component.MemoryMB, 0)
		for _, build := range component.Implementations {
			if Value(component.MemoryMB, 0) == 0 && !c.unknown.Touch(at.To("memory_mb")) {
				floor = max(floor, build.MemoryMB)
			}
		}
		switch {
		case *limit < 1 || *limit > MaxMemoryMB:
			c.fail(at.To("memory_limit_mb"), "%d is not a limit: use from 1 to %d MB, or leave it out for none", *limit, int64(MaxMemoryMB))
		case *limit < floor:
			c.fail(at.To("memory_limit_mb"), "the limit of %d MB is below the floor of %s, which is %d MB; raise the limit or lower memory_mb", *limit, name, floor)
		}
	}
}
