package api

// Floor returns the CPU floor of a component, if it has one.
func (s WaveformSpec) Floor(component string) *float64 {
	if cores, ok := s.CPUReservations[component]; ok {
		return &cores
	}
	return s.Components[component].CPUCores
}

// CollocationFloor returns the CPU floor of a collocation, if it has one.
func (s WaveformSpec) CollocationFloor(collocation string) *float64 {
	if key, ok := s.ReservationKey(collocation); ok {
		return new(s.CPUReservations[key])
	}
	return s.Collocations[collocation].CPUCores
}

// ReservationKey returns the key of cpu_reservations that stands for a collocation.
func (s WaveformSpec) ReservationKey(collocation string) (string, bool) {
	if _, exists := s.Collocations[collocation]; !exists {
		return "", false
	}
	if _, ok := s.CPUReservations[collocation]; ok {
		return collocation, true
	}
	_, ok := s.CPUReservations[""]
	return "", ok
}

func (s WaveformSpec) checkCPUReservations(c *checker) {
	for key, cores := range Sorted(s.CPUReservations) {
		c.cores(Path{"cpu_reservations", key}, &cores)
	}
	if c.unknown.Touch(Path{"collocations"}) || c.unknown.Touch(Path{"components", "*", "collocation"}) {
		return
	}
	at := Path{"cpu_reservations"}
	for key := range Sorted(s.CPUReservations) {
		component, isComponent := s.Components[key]
		_, isCollocation := s.Collocations[key]
		group := Value(component.Collocation, "")
		switch {
		case key == "" && len(s.Collocations) != 1:
			c.fail(at, `the key "" stands for the only collocation, and the waveform has %d`, len(s.Collocations))
		case key == "":
		case isComponent && isCollocation:
			c.fail(at, "%q is both a component and a collocation; rename one", key)
		case !isComponent && !isCollocation:
			c.fail(at, "%.80q is neither a component nor a collocation", key)
		case isComponent && s.CollocationFloor(group) != nil:
			c.fail(at, "%s is in collocation %s, which has a floor of its own; reserve for one or the other", key, group)
		}
	}
	_, blank := s.CPUReservations[""]
	for name, collocation := range Sorted(s.Collocations) {
		switch key, ok := s.ReservationKey(name); {
		case ok && collocation.Reservation != nil:
			c.fail(at, "collocation %s takes its cores from reservation %s; change the size of that", name, *collocation.Reservation)
		case key != "" && blank && len(s.Collocations) == 1:
			c.fail(at, `%q and "" both stand for collocation %[1]s`, name)
		}
	}
}
