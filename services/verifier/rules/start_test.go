package rules

import "testing"

func TestTheMachineIsBlamedOnlyForWhatTheWorkCouldNotBeMeantToSupply(t *testing.T) {
	const (
		noJest   = "sh: 1: jest: not found"
		noTool   = "bash: line 1: frob: command not found"
		noYAML   = "E   ModuleNotFoundError: No module named 'yaml'"
		noCalc   = "E   ModuleNotFoundError: No module named 'calc'"
		noModule = "a.go:4:2: example.com/lib@v1.0.0: module lookup disabled by GOPROXY=off"
	)
	oneFails := ran("test_a fail")
	oneFails.Output = noTool
	onePasses := ran("test_a pass", "test_b fail")
	onePasses.Output = noJest
	declared := Start{Declared: []string{"PyYAML", "lodash", "example.com/lib", "calc-extras"}}
	unset := Start{SetupFailed: true}
	for _, c := range []struct {
		name    string
		start   Start
		run     *Run
		machine bool
	}{
		{"a program", Start{}, exited(127, noTool), true},
		{"a program that make starts", Start{}, exited(2, "make: frob: No such file or directory"), true},
		{"a program that the goal asks for", Start{Goal: "Add the frob command."}, exited(127, noTool), false},
		{"a command that a test which ran lacks", Start{}, oneFails, false},
		{"a script that is yet to be written", Start{}, exited(127, "sh: 1: ./frob.sh: not found"), false},
		{"a runner, though the goal names it", Start{Goal: "Fix the jest tests"}, exited(127, noJest), true},
		{"a runner that the operator leaves to the work", Start{Answers: "add jest"}, exited(127, noJest), false},
		{"a runner in an empty project", Start{Empty: true}, exited(127, noJest), false},
		{"a runner as a module", Start{}, exited(1, "/usr/bin/python3: No module named pytest"), true},
		{"a toolchain, whatever is said", Start{Empty: true, Answers: "go on"}, exited(127, "sh: 1: go: not found"), true},
		{"a toolchain that is too old", Start{}, exited(1, "go: go.mod requires go >= 1.99 (running go 1.24)"), true},
		{"a declared package", declared, exited(2, noYAML), true},
		{"a part of one", declared, exited(1, "Error: Cannot find module 'lodash/fp'"), true},
		{"a declared module", declared, exited(1, noModule), true},
		{"a module that is yet to be written", declared, exited(2, noCalc), false},
		{"a new part of a declared package", declared, exited(2, "No module named 'yaml.extra'"), false},
		{"a broken build", Start{}, exited(1, "./a.go:3:1: syntax error: unexpected }"), false},
		{"a suite of which some passes", unset, onePasses, false},
		{"any package after a failed setup", unset, exited(2, noCalc), true},
		{"any failure after a failed setup", unset, exited(101, "error: no matching package named `serde` found"), true},
		{"a manifest that cannot be read", unset, exited(1, "go.mod:3: unknown directive: requir"), false},
		{"a manifest that the goal names", Start{SetupFailed: true, Goal: "Mend package.json"}, exited(127, noJest), false},
	} {
		if _, machine := c.start.Blame("go test && frob", c.run); machine != c.machine {
			t.Errorf("%s: the machine is blamed: %v, want %v", c.name, machine, c.machine)
		}
	}
}
