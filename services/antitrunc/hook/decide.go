// Package hook answers the Stop hook of Claude Code and Codex: it sends an
// agent back to work that it has left undone, for as long as that does any good. It also installs r1's hooks,
// and keeps a trail of what they decided.
package hook

import (
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/checklist"
	"github.com/r1/r1/libs/git/diff"
	"github.com/r1/r1/libs/phrase"
	"github.com/r1/r1/libs/text"
)

// Limits on blocking within one of the user's turns. Codex has none of its own.
const (
	maxStalled = 3
	maxBlocks  = 40
)

// session is what the hook remembers of one agent's session.
type session struct {
	Version int `json:"version"`
	// Base is the commit that the session started from, and Plan the plan as it was then.
	Base string `json:"base"`
	Plan string `json:"plan"`
	// Raised lists the stubs that it has been asked about.
	Raised []string `json:"raised"`

	turn
}

// turn counts what has happened since the user last spoke.
type turn struct {
	Blocks     int  `json:"blocks"`
	Stalled    int  `json:"stalled"`
	Challenged bool `json:"challenged"`
	// Seen holds a digest of the files at each block, so that going back and forth is no progress.
	Seen []contracts.Digest `json:"seen"`
}

// stop is what is known when an agent wants to stop.
type stop struct {
	said   phrase.Matches
	lapses []checklist.Lapse
	// unreadable says why the plan gave no items.
	unreadable error
	stubs      []diff.Hit
	files      contracts.Digest
}

// The decisions.
const (
	Blocked = "blocked"
	Allowed = "allowed"
	// gaveUp and letOff let a stop through with work undone: for lack of progress, and for an honest "blocked".
	gaveUp = "gave up"
	letOff = "excused"
)

// Answer is a decision, and what is left undone.
type Answer struct {
	Decision string
	Reasons  []string
}

const maxListed = 20

func (s *session) decide(at stop) Answer {
	var open, once []string
	for _, lapse := range at.lapses[:min(len(at.lapses), maxListed)] {
		open = append(open, fmt.Sprintf("the item %q %s", lapse.String(), lapse.Why))
	}
	if more := len(at.lapses) - maxListed; more > 0 {
		open = append(open, fmt.Sprintf("%d more items are open", more))
	}
	excuses := at.said.Of(phrase.BudgetExcuse, phrase.ProviderLimit, phrase.ScopeExcuse).Flagged()
	if len(at.said.Of(phrase.Blocked)) > 0 && (s.Challenged || excuses == nil) {
		return Answer{letOff, open}
	}
	if !s.Challenged {
		for _, m := range at.said.Flagged() {
			once = append(once, fmt.Sprintf("your message %s: %q", m.Reason, m.Quote))
		}
		if at.unreadable != nil {
			once = append(once, at.unreadable.Error())
		}
		s.Challenged = len(once) > 0
	}
	for _, hit := range at.stubs {
		if key := hit.Path + "\n" + hit.Text; !slices.Contains(s.Raised, key) && len(once) < maxListed {
			s.Raised = append(s.Raised, key)
			once = append(once, fmt.Sprintf("%s:%d: %s: %s",
				text.Line(hit.Path, 300), hit.Number, hit.Reason, text.Line(hit.Text, 120)))
		}
	}
	s.Stalled++
	if !slices.Contains(s.Seen, at.files) {
		s.Stalled, s.Seen = 0, append(s.Seen, at.files)
	}
	switch reasons := slices.Concat(open, once); {
	case len(reasons) == 0:
		return Answer{Decision: Allowed}
	case s.Stalled >= maxStalled || s.Blocks >= maxBlocks:
		return Answer{gaveUp, reasons}
	default:
		s.Blocks++
		return Answer{Blocked, reasons}
	}
}

// Message returns what a blocked agent is told.
func (a Answer) Message() string {
	message := "r1: the work looks unfinished.\n"
	for _, reason := range a.Reasons {
		message += "- " + reason + "\n"
	}
	return message + "Nobody has asked you to stop or to do less. " +
		"Finish what was asked, tick any plan item once it is really done, and then stop. " +
		"If nothing is left, say so. If you cannot go on without a person, " +
		"start your reply with \"Blocked:\" and say what you need."
}
