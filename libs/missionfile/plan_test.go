package missionfile

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestAnyTextIsReadBackAsItWasWritten(t *testing.T) {
	pieces := append(strings.Split("a \n-?:#\t'\"{[*&!|1.\x1bé\r%~", ""), "null", "<<", "...")
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := ""
		for range 1 + random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		plan, err := ParsePlan("plan.yaml", []byte("setup:\n  - "+scalar(text)+"\n"))
		if err != nil || !slices.Equal(plan.Setup, []string{text}) {
			t.Errorf("%q came back as %q, %v", text, plan.Setup, err)
		}
	}
}

func FuzzPlanAndPolicy(f *testing.F) {
	f.Add([]byte("repository: example.com/a\nchecks: [make test]\nisolation: [bubblewrap]\n"))
	f.Add([]byte("tasks:\n- {id: a, goal: Do it, after: [b], checks: [make]}\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, asPolicy := ParsePolicy("the-file", data)
		_, asPlan := ParsePlan("the-file", data)
		for _, err := range []error{asPolicy, asPlan} {
			if err != nil && !strings.Contains(err.Error(), "the-file") {
				t.Errorf("the error names no file: %v", err)
			}
		}
	})
}
