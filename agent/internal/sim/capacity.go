package sim

// checkCapacity adds up what the processes really use.
func (j *judge) checkCapacity() {
	w := j.w
	var licenses int64
	var licensed []*process
	for _, m := range w.machines {
		var cores, memoryMB int64
		var counted []*process
		users := map[unit]*process{}
		for _, p := range m.processes {
			if p.owner == nil || j.mayBeReplaced(p) {
				continue
			}
			if p.licenses > 0 && !p.released {
				licenses, licensed = licenses+p.licenses, append(licensed, p)
			}
			if !j.writtenOff(p) {
				cores, memoryMB, counted = cores+p.cores, memoryMB+p.memoryMB, append(counted, p)
				j.takeUnits(p, users)
				j.takeRadios(p, users)
				j.takePort(p, users)
			}
		}
		if float64(cores) > machineCores || memoryMB > machineMemoryMB {
			w.fail("%s is overcommitted, as %d cores and %d MB are used by %v", m.name, cores, memoryMB, counted)
		}
	}
	if licenses > licenseTotal {
		w.fail("%d of %d licences are used by %v", licenses, licenseTotal, licensed)
	}
}
