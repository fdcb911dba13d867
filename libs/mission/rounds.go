package mission

// Served reports whether a server's workers run the mission, and not the command that started it.
func (s *State) Served() bool { return s.Spec.Project != "" }

// Round tells apart the times that a piece of work falls due in a served mission, so that each time is queued
// once. It is the number of the event that made w due, or 0 if w is not due.
func (s *State) Round(w Work) int { return s.rounds[w] }

// countRounds makes a new map each time, since copies of the state share the old one.
func (s *State) countRounds() {
	rounds := map[Work]int{}
	for _, w := range s.Due() {
		rounds[w] = s.rounds[w]
		if rounds[w] == 0 {
			rounds[w] = s.Seq
		}
	}
	s.rounds = rounds
}
