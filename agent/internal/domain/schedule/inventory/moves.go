package inventory

import "cmp"

// move is a pick that the search may try next.
type move struct {
	pool         int
	amount, left int64
	score        Score
}

// listMoves returns the most that each pool can give.
func (s *search) listMoves(d demand, wanted int64, score Score) []move {
	s.steps -= len(d.pools)
	room := func(p int) int64 {
		if s.closed[p] {
			return 0
		}
		return s.tree.pools[p].largest(min(wanted, s.available(p)))
	}
	if d.span && s.supply(d.pools, room) < wanted {
		return nil
	}
	base := len(s.moves)
	for _, p := range d.pools {
		if amount := room(p); amount == wanted || amount > 0 && d.span {
			m := move{p, amount, s.free[p] - amount, s.charge(score, p)}
			if amount < wanted {
				m.score = split(m.score, wanted == d.amount)
			}
			s.moves = append(s.moves, m)
		}
	}
	return s.moves[base:]
}

func bestFirst(a, b move) int {
	if a.score != b.score {
		return a.score.Compare(b.score)
	}
	return cmp.Or(cmp.Compare(b.amount, a.amount), cmp.Compare(a.left, b.left), a.pool-b.pool)
}

func split(score Score, first bool) Score {
	score.Splits++
	score.Spanned += int(bit(first))
	return score
}
