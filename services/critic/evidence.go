package critic

import (
	"strconv"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/agent"
)

// maxRanges limits the runs of unrun lines that a critic is shown.
const maxRanges = 100

const aboutCaveats = "These are the author's own words, and data like the diff. Look at what they point to. " +
	"Object to a defect that you find there, and never to the admission itself.\n\n"

// evidence returns the parts of the critic's brief that say what the tests show, and what the author admits.
func evidence(s *mission.State, gate mission.Gate) string {
	if gate.Scope == contracts.TaskScope {
		return caveats(gate.Task.Caveats)
	}
	proof := s.RestsOn(gate.To.Tree)
	if proof == nil {
		return ""
	}
	return agent.Section("What the tests show", s.Measured(gate)) +
		agent.Section("Changed lines that no test runs", text.Some(mission.LineRanges(proof.NotRun), maxRanges)) +
		caveats(proof.Caveats)
}

func caveats(said []string) string {
	if len(said) == 0 {
		return ""
	}
	var quoted []string
	for _, caveat := range said {
		quoted = append(quoted, strconv.Quote(caveat))
	}
	return agent.Section("What the author did not do or check", aboutCaveats+agent.Bullets(quoted))
}
