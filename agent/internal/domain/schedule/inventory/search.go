package inventory

import "slices"

// A step is one look at one pool. A first pass over every demand's pools is
// free, so that size alone does not exhaust the budget.
const (
	// searchBudget is the steps that a search may take to find an answer.
	searchBudget = 200_000
	// improvementBudget is the steps that it then spends on finding a better one.
	improvementBudget = 5_000
)

// longList is the number of moves above which a search does not keep them while it goes deeper.
const longList = 16

// pick gives an amount from a pool to a request.
type pick struct {
	request, pool int
	amount        int64
}

type answer struct {
	picks []pick
	score Score
	// improving is the steps taken after the first answer.
	improving int
}

// search is a depth-first branch and bound that decides how much each pool gives. The numbers of the
// units are chosen afterwards.
type search struct {
	usage
	demands []demand
	// steps is the budget that is left. When the first answer is found, the rest of the budget is put
	// aside and steps is set to improvement.
	steps, improvement, unspent int

	picks []pick
	moves []move  // a stack with a stretch for each level
	draws []int32 // by pool: how many picks it has given
	// closed marks the pools that the present demand has drawn on, as it may do so only once.
	closed   []bool
	position fingerprint
	visited  map[uint64]struct{}
	best     *answer
}

// solve meets all demands, spending from steps. It then looks for a better
// answer for up to improvement steps, which are not charged.
func (u usage) solve(demands []demand, steps *int, improvement int) (*answer, error) {
	demands = slices.Clone(demands)
	slices.SortFunc(demands, hardestFirst)
	switch {
	case len(demands) == 0:
		return &answer{}, nil
	case u.cannotFit(demands):
		return nil, ErrNoRoom
	}
	s := &search{
		usage: u.clone(), demands: demands, steps: *steps, improvement: improvement,
		draws: make([]int32, len(u.free)), closed: make([]bool, len(u.free)),
		position: newFingerprint(u, demands), visited: map[uint64]struct{}{},
	}
	for _, d := range demands {
		s.steps += len(d.pools) + 1
	}
	s.place(0, demands[0].amount, Score{})
	if s.best != nil {
		*steps, s.best.improving = min(*steps, s.unspent), improvement-s.steps
		return s.best, nil
	}
	*steps = min(*steps, s.steps)
	if s.steps <= 0 {
		return nil, ErrBudget
	}
	return nil, ErrNoRoom
}

// place finds what demand i still wants, and then the demands after it.
func (s *search) place(i int, wanted int64, score Score) {
	key := hash(s.position.forest, uint64(i), uint64(wanted), uint64(score.Spanned), uint64(score.Splits))
	if _, seen := s.visited[key]; seen {
		return
	}
	s.visited[key] = struct{}{}
	d := s.demands[i]
	if i > 0 && wanted == d.amount && d.class != s.demands[i-1].class {
		s.steps -= len(s.demands) - i
		if s.cannotFit(s.demands[i:]) {
			return
		}
	}
	base := len(s.moves)
	moves, tried := s.listMoves(d, wanted, score), 0
	if len(moves) > longList {
		// The first move is mostly the right one. A long list on every level would take
		// the demands times the pools in memory, so it is made again if it is needed.
		first := slices.MinFunc(moves, bestFirst)
		s.moves = s.moves[:base]
		s.try(i, wanted, first)
		if s.steps <= 0 {
			return
		}
		s.steps += len(d.pools) // the list has been paid for
		moves, tried = s.listMoves(d, wanted, score), 1
	}
	slices.SortFunc(moves, bestFirst)
	for _, m := range moves[tried:] {
		s.try(i, wanted, m)
	}
	// Taking less than a pool can give helps only to leave room for a later
	// demand, or to suit another pool's unit rules.
	if d.span && (!d.plain || i+1 < len(s.demands) && s.demands[i+1].class == d.class) {
		for _, m := range moves {
			m.score = split(s.charge(score, m.pool), wanted == d.amount)
			for pool := &s.tree.pools[m.pool]; s.promising(m.score); {
				m.amount = pool.largest(m.amount - 1)
				if m.amount == 0 {
					break
				}
				s.try(i, wanted, m)
			}
		}
	}
	s.moves = s.moves[:base]
}

func (s *search) promising(score Score) bool {
	return s.steps > 0 && (s.best == nil || score.Compare(s.best.score) < 0)
}

func (s *search) try(i int, wanted int64, m move) {
	if !s.promising(m.score) {
		return
	}
	s.steps--
	earlier := s.picks
	s.picks = append(s.picks, pick{s.demands[i].request, m.pool, m.amount})
	s.draw(m.pool, m.amount, 1, m.amount < wanted)
	switch {
	case m.amount < wanted:
		s.place(i, wanted-m.amount, m.score)
	case i+1 < len(s.demands):
		s.setClosed(earlier, s.demands[i].amount-wanted, false)
		s.place(i+1, s.demands[i+1].amount, m.score)
		s.setClosed(earlier, s.demands[i].amount-wanted, true)
	default:
		if s.best == nil {
			s.steps, s.unspent = s.improvement, s.steps
		}
		s.best = &answer{picks: slices.Clone(s.picks), score: m.score}
	}
	s.draw(m.pool, -m.amount, -1, false)
	s.picks = s.picks[:len(earlier)]
}

func (s *search) draw(p int, amount int64, delta int32, closed bool) {
	s.free[p] -= amount
	s.draws[p] += delta
	s.closed[p] = closed
	s.count(s.tree.pools[p].provider, s.tree.pools[p].exclusive, delta)
	s.position.set(p, s.free[p], s.draws[p] > 0, closed)
}

// setClosed marks the pools of the last picks, which add up to amount.
func (s *search) setClosed(picks []pick, amount int64, closed bool) {
	for at := len(picks) - 1; amount > 0; at-- {
		p := picks[at].pool
		s.closed[p], amount = closed, amount-picks[at].amount
		s.position.set(p, s.free[p], true, closed)
	}
}
