package placement

import (
	"math"
	"math/bits"
)

// tournament keeps the nodes ranked while items are placed. It is a binary tree
// in an array: the second half has the nodes' scores, and each entry before that
// the greater of its two children's.
type tournament struct {
	ranking ranking
	scores  []int64
}

const (
	// ruledOut is the score of a node that takes no new item.
	ruledOut = math.MinInt64
	// mostTournaments bounds the work of keeping them all up to date.
	mostTournaments = 6
)

func (s *solver) tournament(r ranking) *tournament {
	for i := range s.tournaments {
		if s.tournaments[i].ranking == r {
			return &s.tournaments[i]
		}
	}
	i := len(s.tournaments) % mostTournaments
	s.tournaments = s.tournaments[:i+1]
	t, leaves := &s.tournaments[i], 1<<bits.Len(uint(len(s.capacities)))
	t.ranking, t.scores = r, resized(t.scores, 2*leaves)
	scores := t.scores
	for n := range s.capacities {
		scores[leaves+n] = s.rankOf(r, n)
	}
	for i := leaves + len(s.capacities); i < len(scores); i++ {
		scores[i] = ruledOut
	}
	for i := leaves - 1; i > 0; i-- {
		scores[i] = max(scores[2*i], scores[2*i+1])
	}
	return t
}

func (s *solver) rankOf(r ranking, n int) int64 {
	if h := &s.capacities[n]; !h.open || !h.left.Covers(&s.smallest) {
		return ruledOut
	}
	return s.score(r, n)
}

func (s *solver) rerank(n int) {
	for t := range s.tournaments {
		scores, score := s.tournaments[t].scores, s.rankOf(s.tournaments[t].ranking, n)
		for i := len(scores)/2 + n; i > 0; i /= 2 {
			scores[i] = score
			score = max(score, scores[i^1])
		}
	}
}

// topRanked returns the first node in the item's ranking that can take it. It
// has no cost if there is none. It may overlook the item's listed nodes.
func (s *solver) topRanked(it *item) option {
	scores := s.tournament(it.ranking).scores
	leaves, i := len(scores)/2, 1
	for i < leaves {
		right := 0
		if scores[2*i] < scores[2*i+1] {
			right = 1
		}
		i = 2*i + right
	}
	if scores[i] == ruledOut {
		return option{}
	}
	if o, ok := s.offer(it, i-leaves); ok {
		return o
	}

	// Walk the tree from left to right, past what cannot beat the best so far.
	best, toBeat := option{}, int64(ruledOut)
	for i = 1; ; {
		if scores[i] > toBeat {
			if i < leaves {
				i *= 2
				continue
			}
			if o, ok := s.offer(it, i-leaves); ok {
				best, toBeat = o, scores[i]
			}
		}
		i = (i + 1) >> bits.TrailingZeros(uint(i+1))
		if i == 1 {
			return best
		}
	}
}
