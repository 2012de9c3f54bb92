package inventory

import "cmp"

// Score is what an allocation costs beyond the holdings that it keeps. Less is
// better, and each field outweighs all that follow it.
type Score struct {
	// Changed counts the requests that had a holding and get another.
	Changed int
	// Spanned counts the amounts that come from several providers.
	Spanned int
	// Programmed counts the slots to program, and Reprogrammed those of them that are not empty.
	Programmed, Reprogrammed int
	// Retried counts those whose last programming has failed. It ranks right after Programmed.
	Retried int
	// Devices counts the whole devices that it breaks into or takes. A device is
	// a provider with an exclusive inventory and no such provider above it.
	Devices int
	// Displaced counts the idle accelerators that are overwritten, or handed over with their slot.
	Displaced int
	// Parts is as Devices, for the providers within them.
	Parts int
	// Splits counts the grants beyond one for each amount.
	Splits int
}

// Compare returns a negative number if s is better than other.
func (s Score) Compare(other Score) int {
	return cmp.Or(s.Changed-other.Changed, s.Spanned-other.Spanned, s.Programmed-other.Programmed, s.Retried-other.Retried, s.Reprogrammed-other.Reprogrammed,
		s.Devices-other.Devices, s.Displaced-other.Displaced, s.Parts-other.Parts, s.Splits-other.Splits)
}

// Plus is the cost of both.
func (s Score) Plus(other Score) Score { return s.add(other, 1) }

// Minus is what s costs beyond other. Its fields may be negative.
func (s Score) Minus(other Score) Score { return s.add(other, -1) }

func (s Score) add(o Score, sign int) Score {
	return Score{
		s.Changed + sign*o.Changed, s.Spanned + sign*o.Spanned, s.Programmed + sign*o.Programmed, s.Reprogrammed + sign*o.Reprogrammed, s.Retried + sign*o.Retried,
		s.Devices + sign*o.Devices, s.Displaced + sign*o.Displaced, s.Parts + sign*o.Parts, s.Splits + sign*o.Splits,
	}
}

// charge adds to score what a grant from pool p would cost. No field ever
// falls, so a partial answer's score bounds those of its completions.
func (u usage) charge(score Score, p int) Score {
	t, pool := u.tree, &u.tree.pools[p]
	n, provider := pool.provider, &t.providers[pool.provider]
	if t.absent(n) && u.loads[n].own == 0 {
		score.Programmed++
		if content := t.providers[provider.parent].content; content.Unknown {
			score.Reprogrammed++
			if content.Failed {
				score.Retried++
			}
		} else if content.Accelerator != "" {
			score.Reprogrammed++
			score.Displaced++
		}
	}
	if !pool.exclusive {
		n = provider.parent
	} else if u.whole(n) {
		score.Displaced += provider.loaded
	}
	for ; n != none; n = t.providers[n].parent {
		switch {
		case !u.whole(n):
		case t.providers[n].nested:
			score.Parts++
		default:
			score.Devices++
		}
	}
	return score
}
