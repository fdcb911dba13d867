package mission

import "cmp"

// Round tells apart the times that a piece of work falls due, so that each time is queued once. It is the number of
// the event that made w due, or 0 if w is not due.
func (s *State) Round(w Work) int { return s.rounds[w] }

// countRounds makes a new map each time, since copies of the state share the old one.
func (s *State) countRounds() {
	rounds := map[Work]int{}
	for _, w := range s.Due() {
		rounds[w] = cmp.Or(s.rounds[w], s.Seq)
	}
	s.rounds = rounds
}
