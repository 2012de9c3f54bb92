package sim

// checkCapacity adds up what the processes really use.
func (j *judge) checkCapacity() {
	w := j.w
	var licenses int64
	var licensed []*process
	for _, m := range w.machines {
		var cores, memoryMB int64
		var counted []*process
		gpuUsers := map[int64]*process{}
		for _, p := range m.processes {
			if p.owner == nil || j.mayBeReplaced(p) {
				continue
			}
			if p.licenses > 0 && !p.released {
				licenses, licensed = licenses+p.licenses, append(licensed, p)
			}
			if !j.writtenOff(p) {
				cores, memoryMB, counted = cores+p.cores, memoryMB+p.memoryMB, append(counted, p)
				j.takeGPUs(p, gpuUsers)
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

func (j *judge) takeGPUs(p *process, users map[int64]*process) {
	for _, units := range p.gpus {
		for unit := units.First; unit <= units.Last; unit++ {
			if unit >= machineGPUs || users[unit] != nil {
				j.w.fail("%s uses GPU %d, which does not exist or is used by %v", p, unit, users[unit])
			}
			users[unit] = p
		}
	}
}
