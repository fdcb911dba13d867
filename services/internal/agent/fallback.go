package agent

import (
	"slices"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
)

// Limits on waiting for a model when there is another.
const (
	triesBeforeFallback = 3
	waitBeforeFallback  = 30 * time.Second
)

// chain lists the models that may answer in the place of one, that one first. A critic that was chosen by name
// has no stand-in.
func (a *Agent) chain(first contracts.Model) []contracts.Model {
	spec := a.State().Spec
	judges := a.Kind == mission.Critique || a.Kind == mission.Probe
	named := spec.Models.Implementer == nil || spec.Models.Implementer.Name != first.Name
	if judges && (spec.Models.FixedCritic || named) {
		return []contracts.Model{first}
	}
	isFirst := func(m contracts.Model) bool { return m.Name == first.Name }
	return append([]contracts.Model{first}, slices.DeleteFunc(slices.Clone(spec.Models.Fallbacks), isFirst)...)
}

// turnTo makes the first model that is not down the one to ask, and returns the name of the one after it, if any.
func (a *Agent) turnTo(chain []contracts.Model) (next string) {
	skipped := func(m contracts.Model) bool { return a.State().IsDown(m.Name) && m != chain[len(chain)-1] }
	up := slices.DeleteFunc(slices.Clone(chain), skipped)
	a.Model = up[0]
	if len(up) > 1 {
		return up[1].Name
	}
	return ""
}

func isDown(fault *llm.Error, tries int) bool {
	lasting := tries >= triesBeforeFallback || fault.RetryAfter > waitBeforeFallback
	return fault.Fault == llm.Fatal || fault.Fault == llm.Transient && lasting
}
