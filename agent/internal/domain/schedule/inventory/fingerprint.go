package inventory

// fingerprint is a hash of a search's position that ignores names and the order
// of siblings. Positions that differ only in which of several like providers was
// used, or in who got what, hash alike, and so are explored once.
//
// It is 64 bits wide. A collision could hide an answer, but never yield a wrong one.
type fingerprint struct {
	tree      *Tree
	shapes    []uint64 // by pool: what stays the same during the search
	terms     []uint64 // by pool: its present share of its provider's sum
	providers []uint64 // the sum over a provider, its pools and its children
	forest    uint64
}

// newFingerprint leaves out the classes and traits that no demand asks for, so
// that a serial number does not make like devices differ.
func newFingerprint(u usage, demands []demand) fingerprint {
	t := u.tree
	f := fingerprint{tree: t, shapes: make([]uint64, len(t.pools)), terms: make([]uint64, len(t.pools)), providers: make([]uint64, len(t.providers))}
	seen := map[*source]bool{}
	for i, d := range demands {
		if seen[d.source] {
			continue
		}
		seen[d.source] = true
		for _, p := range d.pools {
			pool := &t.pools[p]
			f.shapes[p] += hash(uint64(i), uint64(pool.least), uint64(pool.most), uint64(pool.step), bit(pool.exclusive), bit(u.excluded(p)))
		}
	}
	for n := len(t.providers) - 1; n >= 0; n-- {
		provider, load := &t.providers[n], u.loads[n]
		flags := bit(provider.exclusive) | bit(provider.accelerator != "")<<1 | bit(t.absent(n))<<2 | bit(provider.content.Unknown)<<3 | bit(provider.content.Failed)<<8 |
			bit(provider.content.Accelerator != "")<<4 | bit(load.own > 0)<<5 | bit(load.exclusive > 0)<<6 | bit(load.beneath > 0)<<7
		f.providers[n] += hash(flags, uint64(provider.loaded))
		for _, p := range provider.pools {
			if f.shapes[p] != 0 {
				f.terms[p] = f.term(p, u.free[p], false, false)
				f.providers[n] += f.terms[p]
			}
		}
		if provider.parent == none {
			f.forest += mix(f.providers[n])
		} else {
			f.providers[provider.parent] += mix(f.providers[n])
		}
	}
	return f
}

func (f *fingerprint) term(p int, free int64, drawn, closed bool) uint64 {
	return mix(f.shapes[p] + mix(uint64(free)<<2|bit(drawn)<<1|bit(closed)))
}

// set records a pool's position.
func (f *fingerprint) set(p int, free int64, drawn, closed bool) {
	term := f.term(p, free, drawn, closed)
	change := term - f.terms[p]
	f.terms[p] = term
	for n := f.tree.pools[p].provider; n != none; n = f.tree.providers[n].parent {
		before := mix(f.providers[n])
		f.providers[n] += change
		change = mix(f.providers[n]) - before
	}
	f.forest += change
}

func hash(values ...uint64) uint64 {
	var h uint64
	for _, value := range values {
		h = mix(h + value)
	}
	return h
}

// mix is one step of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
