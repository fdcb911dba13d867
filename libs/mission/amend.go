package mission

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/text"
)

// amendedPrefix starts the ID of a check that an amendment brought.
const amendedPrefix = "+amended:"

// Amended returns the contract as an amendment would leave it.
func (s *State) Amended(a contracts.Amendment) contracts.Contract {
	c := s.Contract
	if a.Setup != nil {
		c.Spec.Setup = contracts.Setup{Commands: append([]string(nil), a.Setup...), Fixed: c.Spec.Setup.Fixed}
		c.Spec.Versions = pinned(c.Spec.Versions)
		c.Plan.Setup = nil
	}
	if len(a.Checks) > 0 && !hasOnly(c.Spec.Checks, a.Checks) {
		var checks []contracts.Check
		for i, command := range a.Checks {
			id := fmt.Sprintf("%s%d:%d", amendedPrefix, len(s.Amendments)+1, i+1)
			checks = append(checks,
				contracts.Check{ID: id, Kind: contracts.ShellCheck, Origin: contracts.FromUser, Command: command})
		}
		c.Spec.Checks = slices.Concat(checks, slices.DeleteFunc(slices.Clone(c.Spec.Checks), isReplaceable))
		c.Spec.LeftOut = nil
	}
	if _, added := grant.Split(grantsOf(a), c.Spec.Grants); added != nil {
		c.Spec.Grants = grant.Join(c.Spec.Grants, grantsOf(a))
	}
	return c
}

// pinned leaves out the versions that r1 only chose to suit a setup of its own.
func pinned(all []contracts.Versions) (kept []contracts.Versions) {
	for _, v := range all {
		if v.Pinned {
			kept = append(kept, v)
		}
	}
	return kept
}

// AsAmended returns a copy of the state, for reading, with the contract that an amendment would leave.
func (s *State) AsAmended(a contracts.Amendment) *State {
	amended := s.Clone()
	amended.Contract = s.Amended(a)
	return amended
}

// Amends reports whether an amendment would change the contract.
func (s *State) Amends(a contracts.Amendment) bool {
	return !reflect.DeepEqual(s.Amended(a), s.Contract)
}

func grantsOf(a contracts.Amendment) contracts.Grants {
	return contracts.Grants{Env: a.Env, Hosts: a.Hosts}
}

// isReplaceable reports whether a check is one of the mission's plain commands. A policy's check is not, and nor is a
// hidden one or any other that an amendment could not give again.
func isReplaceable(c contracts.Check) bool {
	chosen := c.Origin == contracts.FromUser || c.Origin == contracts.FromR1
	return chosen && c.Command != "" && c.Kind != contracts.CompareCheck
}

// hasOnly reports whether the plain commands among some checks are just these, each given by a person and required.
func hasOnly(checks []contracts.Check, commands []string) bool {
	own := slices.DeleteFunc(slices.Clone(checks), func(c contracts.Check) bool { return !isReplaceable(c) })
	return slices.EqualFunc(own, commands, func(c contracts.Check, command string) bool {
		return c == contracts.Check{ID: c.ID, Kind: contracts.ShellCheck, Origin: contracts.FromUser, Command: command}
	})
}

// CheckAmendment says what is wrong with an amendment to this mission.
func (s *State) CheckAmendment(a contracts.Amendment) error {
	isBlank := func(command string) bool { return strings.TrimSpace(command) == "" }
	return errors.Join(
		require(!slices.ContainsFunc(a.Setup, isBlank), "setup: a command is empty"),
		require(!slices.ContainsFunc(a.Checks, isBlank), "checks: a command is empty"),
		require(!s.Spec.Setup.Fixed || len(a.Setup) == 0,
			"the server's policy has checks that a setup could sway, and no gate.own_setup; leave the setup out"),
		grant.Vet(s.Amended(a).Spec.Grants),
	)
}

func (s *State) admitAmendment(p contracts.MissionResumed) error {
	// Whoever names a sandbox is about to do the work, so nobody else is at it.
	if s.Status() == contracts.Running && p.Isolation.Sandbox == "" {
		return fmt.Errorf("mission %s is running; pause it before you amend it", s.ID)
	}
	return errors.Join(require(s.Amends(*p.Amendment), "the amendment changes nothing"), s.CheckAmendment(*p.Amendment))
}

// amend puts a new contract in force. The work stays, and all that was run or signed on it is done again.
func (s *State) amend(by string, a contracts.Amendment) {
	was := s.Contract
	s.Contract = s.Amended(a)
	s.Amendments = append(s.Amendments, Amendment{by, describeAmendment(was, s.Contract)})
	if s.Digest != "" {
		s.Digest = contractDigest(s.Contract)
	}
	s.Baseline, s.baseFirst, s.baseUnderWay = nil, true, nil
	clear(s.evidence)
	clear(s.Probed)
	s.gaps = gapRounds{}
	s.voidJudgments()
	s.eachJob(func(j *Job) { j.outdated = true })
}

// voidJudgments drops what the judges and the operator decided under an earlier contract. An accepted task stays on the
// branch, where the whole is judged.
func (s *State) voidJudgments() {
	maps.DeleteFunc(s.verdicts, func(key verdictKey, _ Signed) bool {
		return key.task == "" || !s.Task(key.task).Accepted
	})
	clear(s.reviews)
	for name, job := range s.jobs {
		if ParseWork(name).Kind == Critique {
			s.jobs[name] = Job{Epoch: job.Epoch}
		}
	}
}

// Amendment is what an operator changed of a mission's contract, in words.
type Amendment struct {
	By      string
	Changes []string
}

func describeAmendment(was, now contracts.Contract) (changes []string) {
	became := func(what string, before, after []string) {
		changes = append(changes, fmt.Sprintf("%s became %s, in the place of %s", what, quoted(after), quoted(before)))
	}
	if !reflect.DeepEqual(was.Spec.Setup, now.Spec.Setup) {
		became("the setup", slices.Concat(was.Spec.Setup.Commands, was.Plan.Setup), now.Spec.Setup.Commands)
	}
	if !slices.Equal(was.Spec.Checks, now.Spec.Checks) {
		became("the checks", plainCommands(was.Spec.Checks), plainCommands(now.Spec.Checks))
	}
	_, added := grant.Split(now.Spec.Grants, was.Spec.Grants)
	for _, g := range added {
		changes = append(changes, g.String()+" was granted")
	}
	return changes
}

func plainCommands(checks []contracts.Check) (commands []string) {
	for _, c := range checks {
		if isReplaceable(c) {
			commands = append(commands, c.Command)
		}
	}
	return commands
}

func quoted(commands []string) string {
	if len(commands) == 0 {
		return "none"
	}
	var shown []string
	for _, command := range commands {
		shown = append(shown, "`"+text.Line(command, 120)+"`")
	}
	return strings.Join(shown, " and ")
}
