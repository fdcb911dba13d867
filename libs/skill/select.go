package skill

import (
	"fmt"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/text"
)

// Use is what a mission does with a skill.
type Use string

// The uses.
const (
	// InPrompt skills are read on every turn.
	InPrompt Use = "in the prompt"
	// Suggested ones are named to the agent, and the others can be searched for.
	Suggested Use = "suggested"
	OnDemand  Use = "on demand"
)

// Choice is a decision about a skill, with the reason in its Why.
type Choice struct {
	Ranked
	Use    Use
	Why    string
	Tokens int
}

// Limits on a selection.
const (
	// DefaultBudget is in tokens, and leaves out the skills that are always given.
	DefaultBudget = 8000
	maxSmall      = 10
	maxChosen     = 4
	maxSuggested  = 10
	// A skill that scores less than this share of the best is too weak a match to spend tokens on.
	nearBest = 0.5
)

// Select decides the use of every skill, and returns the best match first, after those that are always given.
func (l *Library) Select(goal string, stack []string, budget int) (choices []Choice) {
	var others []*Skill
	own, ownTokens := 0, 0
	for _, s := range l.Usable() {
		if s.always {
			choices = append(choices, Choice{Ranked: Ranked{Skill: s}, Use: InPrompt, Tokens: llm.Tokens(s.Text)})
			continue
		}
		if s.Name == Author { // It is for r1 skills new.
			continue
		}
		others = append(others, s)
		if !s.Deterministic() {
			own++
			ownTokens += llm.Tokens(s.Text)
		}
	}
	small := own <= maxSmall && ownTokens <= budget
	ranked, chosen, suggested := Rank(others, goal, stack), 0, 0
	for _, r := range ranked {
		c := Choice{Ranked: r, Use: OnDemand, Tokens: llm.Tokens(r.Text)}
		readable := !r.Deterministic()
		strong := r.Score > 0 && r.Score >= nearBest*ranked[0].Score && chosen < maxChosen
		switch {
		case readable && small:
			c.Use, c.Why = InPrompt, "all of your skills fit the budget"
		case readable && strong && c.Tokens <= budget:
			c.Use, c.Why = InPrompt, r.matches()
			budget -= c.Tokens
			chosen++
		case r.Score > 0 && suggested < maxSuggested:
			c.Use, c.Why = Suggested, r.matches()
			suggested++
			if readable && strong {
				c.Why += fmt.Sprintf(", but needs %d tokens and %d are left", c.Tokens, budget)
			}
		}
		choices = append(choices, c)
	}
	return choices
}

func (r Ranked) matches() string { return "it matches " + text.Some(r.Matched, 6) }

// Pin returns the choice as events name it.
func (c Choice) Pin() contracts.Skill {
	pin := c.Skill.Skill
	pin.Why = c.Why
	return pin
}
