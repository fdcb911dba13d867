package missionfile

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
)

func TestAComparisonSurvivesTheAPIAndAnEditedPlan(t *testing.T) {
	f, err := Parse("m.yaml", []byte("checks: [{kind: compare, command: ./bench, ratio: 2.5, better: higher, runs: 7}]"))
	if err != nil {
		t.Fatal(err)
	}
	want := contracts.Check{
		Kind: contracts.CompareCheck, Origin: contracts.FromUser, Command: "./bench", Ratio: 2.5, Higher: true, Runs: 7,
	}
	written, err := Parse("plan.yaml", []byte("checks: ["+writeCheck(want)+"]"))
	if err != nil {
		t.Fatal(err)
	}
	for _, asked := range []contracts.CheckRequest{f.Checks[0], RequestFor(want), written.Checks[0]} {
		if got, err := Check(asked); got != want || err != nil {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestBadComparisonsAreRefusedInAFileAndInTheAPI(t *testing.T) {
	const compare = `"kind": "compare", "command": "x"`
	for keys, want := range map[string]string{
		compare:                                      "needs a ratio",
		compare + `, "ratio": 0`:                     "ratio above 0",
		compare + `, "ratio": -2`:                    "ratio above 0",
		compare + `, "ratio": 2, "runs": 0`:          " 1",
		compare + `, "ratio": 2, "runs": 51`:         "from 1 to 50",
		compare + `, "ratio": 2, "better": "faster"`: "lower or higher",
		compare + `, "ratio": 2, "no_worse": true`:   "takes no no_worse",
		`"kind": "compare", "ratio": 2`:              "needs a command",
		`"command": "x", "ratio": 2`:                 "only a compare check",
		`"command": "x", "better": "lower"`:          "only a compare check",
		`"kind": "tests", "command": "x", "runs": 3`: "only a compare check",
	} {
		document := []byte(`{"checks": [{` + keys + `}]}`)
		_, inFile := Parse("m.yaml", document)
		var s contracts.Submission
		if err := json.Unmarshal(document, &s); err != nil {
			t.Fatal(err)
		}
		_, inAPI := Checks(s.Checks)
		for _, err := range []error{inFile, inAPI} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", keys, err, want)
			}
		}
	}
}

func TestAComparisonCannotBeHidden(t *testing.T) {
	_, inFile := Parse("m.yaml", []byte("hidden_checks: [{kind: compare, command: x, ratio: 2}]"))
	check := contracts.CheckRequest{Kind: contracts.CompareCheck, Command: "x", Ratio: 2}
	_, inAPI := Hidden(contracts.HiddenRequest{Check: check})
	for _, err := range []error{inFile, inAPI} {
		if err == nil || !strings.Contains(err.Error(), "cannot be hidden") {
			t.Errorf("got %v", err)
		}
	}
}
