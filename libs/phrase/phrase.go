// Package phrase finds the wording by which a model stops short of its task.
// The patterns are data, in catalog.toml. They match words and not characters,
// and each has a bounded length, so a scan takes time in proportion to its text.
package phrase

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/text"
)

// Threshold is the weight at which a message is flagged. A pattern with less is a weak signal, and counts only with
// others.
const Threshold = 3

// The kinds that callers tell apart.
const (
	BudgetExcuse    = "budget_excuse"
	ProviderLimit   = "provider_limit"
	ScopeExcuse     = "scope_excuse"
	Deferral        = "deferral"
	FalseCompletion = "false_completion"
	// Completion and Blocked are no signs of truncation, and weigh nothing.
	Completion = "completion"
	Blocked    = "blocked"
)

// Match is where a pattern first matched.
type Match struct {
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
	Weight int    `json:"weight"`
	Line   int    `json:"line"`
	// Quote is the sentence.
	Quote string `json:"quote"`
}

// Matches is what a scan found, in the order of the text.
type Matches []Match

// Flagged returns the signs of truncation if together they reach the threshold, and otherwise nil.
func (all Matches) Flagged() Matches {
	signs, weight := slices.DeleteFunc(slices.Clone(all), func(m Match) bool { return m.Weight == 0 }), 0
	for _, m := range signs {
		weight += m.Weight
	}
	if weight < Threshold {
		return nil
	}
	slices.SortStableFunc(signs, func(a, b Match) int { return b.Weight - a.Weight })
	return signs
}

// Of returns the matches of some kinds.
func (all Matches) Of(kinds ...string) Matches {
	return slices.DeleteFunc(slices.Clone(all), func(m Match) bool { return !slices.Contains(kinds, m.Kind) })
}

const maxQuote = 200

// Scan returns the first match of each pattern, outside quotations, code and negations.
func Scan(message string) (found Matches) {
	c := catalog()
	matched, end := make([]bool, len(c.Patterns)), len(strings.TrimRight(message, " \t\r\n*"))
	c.sentences(message, func(s *sentence) {
		var clues clueSet
		for _, w := range s.words {
			for i, bits := range &c.clues[w.id] {
				clues[i] |= bits
			}
		}
		for at := s.from; at < s.to; at++ {
			w := s.words[at]
			for _, f := range c.starting[w.id] {
				if !clues.covers(f.needs) || matched[f.pattern] {
					continue
				}
				p := &c.Patterns[f.pattern]
				if (!s.comment || p.InCode) && (!p.Last || s.end >= end) && s.matches(f, p, at) {
					matched[f.pattern] = true
					quote := message[max(s.start, w.at-maxQuote/2):s.end]
					found = append(found, Match{p.ID, p.Kind, p.Reason, p.Weight, s.line, text.Line(quote, maxQuote)})
				}
			}
		}
	})
	return found
}

// How many words before a match a negation, or an exception, can lie.
const (
	negationReach  = 4
	exceptionReach = 14
)

func (s *sentence) matches(f *form, p *Pattern, at int) bool {
	if !f.root.match(s.words, at) {
		return false
	}
	for i := at - 1; i >= max(0, at-negationReach) && !s.words[i+1].afterPause && !p.EvenNegated; i-- {
		if s.words[i].negates {
			return false
		}
	}
	for i := max(0, at-exceptionReach); i < min(len(s.words), at+2*exceptionReach); i++ {
		if p.unless != nil && p.unless.match(s.words, i) {
			return false
		}
	}
	return true
}
