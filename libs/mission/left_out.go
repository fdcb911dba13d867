package mission

import (
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
)

// maxLeftOut limits a list of what was left out.
const maxLeftOut = 40

// ShortenLeftOut puts source first, and cuts a long list so that it still shows whether any source was lost.
// It never returns nil.
func ShortenLeftOut(all []contracts.LeftOut) []contracts.LeftOut {
	sorted := []contracts.LeftOut{}
	for _, source := range []bool{true, false} {
		for _, left := range all {
			if left.Source == source {
				sorted = append(sorted, left)
			}
		}
	}
	if len(sorted) <= maxLeftOut+1 {
		return sorted
	}
	rest := sorted[maxLeftOut:]
	more := contracts.LeftOut{Path: fmt.Sprint(len(rest), " more"), Why: contracts.OmittedMore, Source: rest[0].Source}
	return append(sorted[:maxLeftOut], more)
}

// leftOut lists what the executors made or changed, and their snapshots left out.
func (s *State) leftOut() []contracts.LeftOut {
	var all []contracts.LeftOut
	for _, t := range s.Tasks {
		if t.Dropped || t.Retry != "" {
			continue
		}
		for _, left := range t.LeftOut {
			if !slices.Contains(all, left) {
				all = append(all, left)
			}
		}
	}
	if all == nil {
		return nil
	}
	return ShortenLeftOut(all)
}

// LostSource returns the finding that keeps a result from being verified when source edits were left out of it.
func (s *State) LostSource(g Gate) []contracts.Finding {
	var lost []string
	for _, left := range s.leftOut() {
		if left.Source {
			lost = append(lost, DescribeLeftOut(left))
		}
	}
	if lost == nil || g.Scope != contracts.MissionScope {
		return nil
	}
	message := "the result lacks some of the executor's work: " + text.Some(lost, 3)
	return []contracts.Finding{{Rule: contracts.RuleLeftOut, Severity: contracts.Review, Message: message}}
}

var omissionsInWords = map[contracts.Omission]string{
	contracts.OmittedCompiled:   "a compiled file",
	contracts.OmittedLarge:      "too large, at over 100 MiB",
	contracts.OmittedSubmodule:  "inside a submodule",
	contracts.OmittedToolFolder: "a tool's own folder, such as a virtual environment or a build",
	contracts.OmittedSetup:      "in what setup made",
	contracts.OmittedIgnored:    "ignored",
	contracts.OmittedFiltered:   "under a git filter that may encrypt it",
	contracts.OmittedCredential: "it holds a credential",
	contracts.OmittedUnreadable: "it cannot be read",
	contracts.OmittedName:       "git cannot check out that name",
}

// DescribeLeftOut names a path and says why it was left out.
func DescribeLeftOut(left contracts.LeftOut) string {
	if why := omissionsInWords[left.Why]; why != "" {
		return left.Path + " (" + why + ")"
	}
	return left.Path
}
