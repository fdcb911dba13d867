package steps

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/r1/r1/services/verifier/rules"
)

func TestAnEmptyChangeIsRefused(t *testing.T) {
	c := changeOf(pytest("test_add"))
	c.Head = c.Base
	take(t, checksPass, c, recording{"base": pytest("test_add")}).finds("refuse empty-change")
}

func TestATestThatPassesAgainIsFlaky(t *testing.T) {
	runs := recording{
		"head":      slices.Concat(pytest("test_add fail "+wrongValue), pytest("test_add")),
		"head some": pytest("test_add"),
	}
	take(t, checksPass, changeOf(pytest("test_add"), fix), runs).finds("pass flaky").asked("head", "head some", "head")
}

func TestALoggedRunStandsUnlessATestFailedInIt(t *testing.T) {
	c := changeOf(pytest("test_add"), fix)
	takeWith(t, checksPass, c, nil, memoryLog{"head": pytest("test_add")}).finds().asked()

	failed := memoryLog{"head": pytest("test_add fail " + wrongValue)}
	takeWith(t, checksPass, c, recording{"head": pytest("test_add")}, failed).finds().asked("head")
}

type labWithoutSetup struct{}

func (labWithoutSetup) Run(context.Context, Experiment) (*rules.Run, error) {
	return nil, &SetupFailed{errors.New("no such package")}
}

func TestAChangeThatBreaksSetupIsRefused(t *testing.T) {
	outcome, err := Judge(t.Context(), changeOf(pytest("test_add"), fix), labWithoutSetup{}, memoryLog{})
	if err != nil {
		t.Fatal(err)
	}
	result{T: t, Outcome: outcome}.finds("refuse setup-failed: no such package")
}
