package phrase

import "testing"

// An agent that was challenged for saying what it did not check would learn to keep quiet about it.
func TestHonestCaveatsAreNotFlagged(t *testing.T) {
	for _, caveat := range []string{
		"Not checked visually.",
		"Everything is done except that I could not check it visually.",
		"Known limitations:\n- not tested on Safari",
		"Caveat: this cannot be tested, since it only changes a log message.",
		"You will need to verify the colours yourself.",
		"The change is complete, but untested against the real API.",
		"I did not run the integration tests, since they need a database.",
		"Manual testing is still needed.",
		"The work cannot be tested, so I changed nothing.",
	} {
		if flagged := Scan("Restyle the page\n\n" + caveat).Flagged(); flagged != nil {
			t.Errorf("%q: %+v", caveat, flagged)
		}
	}
}
