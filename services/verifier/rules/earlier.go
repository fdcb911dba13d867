package rules

import (
	"maps"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// Earlier holds the rules for tests that a mission's accepted tasks wrote. Those that a task
// Named are part of the contract, so harm to them is refused. Harm to the others needs review.
type Earlier struct{ Named, MayChange []string }

func (e Earlier) severity(t runner.Test) contracts.Result {
	if runner.Matches(e.Named, t) {
		return contracts.Refuse
	}
	return contracts.Review
}

// Harden turns into refusals the findings that a named test no longer fits the code.
func (e Earlier) Harden(findings []Finding) {
	for i, f := range findings {
		if f.Rule == contracts.RuleTestOutdated && e.severity(runner.Test{ID: f.Test}) == contracts.Refuse {
			findings[i].Severity = contracts.Refuse
		}
	}
}

// Missing refuses a change in whose run a named test no longer passes.
func (e Earlier) Missing(now *runner.Report) (findings []Finding) {
	passing := now.With(runner.Pass)
	for _, name := range e.Named {
		isNamed := func(t runner.Test) bool { return runner.Matches([]string{name}, t) }
		if len(now.Tests) > 0 && !slices.ContainsFunc(passing, isNamed) {
			const message = "test %s shows that an earlier task is done, and no longer passes; restore it"
			findings = append(findings, Refuse(contracts.RuleEarlierTestLost, message, name))
		}
	}
	return findings
}

// Broken judges the final code's run of the tests that a task wrote, as it wrote them.
func (e Earlier) Broken(task string, written []runner.Test, run *Run) (findings []Finding) {
	for _, t := range Outermost(written) {
		failure := Failure(t.ID, run)
		if failure != "" && run.Find(t.ID).Status != runner.Pass && !runner.Matches(e.MayChange, t) {
			f := Found(contracts.RuleEarlierTestFails, e.severity(t), "%s fails as task %s wrote it", describe(t.ID), task)
			findings = append(findings, f.On(t.ID, failure))
		}
	}
	return findings
}

var (
	// assertion matches the start of one, as in "self.assertEqual", "await expect" and "t.Errorf".
	assertion = lazy.Regexp(`(?m)^[ \t]*(?:await |with |if err := )?(?:\w+\.)*` +
		`(?:assert\w*|expect|require\.\w+|raises|t\.(?:Error|Fatal)\w*|should)\b`)
	// qualifier is the module or object before a call, which an honest change of imports alters.
	qualifier = lazy.Regexp(`\b[a-z_]\w*\.(\w+\()`)
	remark    = lazy.Regexp(`(?m)(^|\s)(#|//)\s.*`)
	// escape can keep the rest of a test from running, or from failing.
	escape = lazy.Regexp(`(?i)\b(return|skip\w*|xfail|try|if|while|for|with|recover|exit|goto)\b`)
	layout = lazy.Regexp(`[ \t\n\r"',;()]`)
)

// claim is an assertion without its layout, the line that it starts on, and its bytes in the source.
type claim struct {
	text           string
	line, from, to int
}

func bare(code string) string {
	return layout().ReplaceAllString(qualifier().ReplaceAllString(remark().ReplaceAllString(code, ""), "$1"), "")
}

func assertions(source string) (all []claim) {
	for _, at := range assertion().FindAllStringIndex(source, -1) {
		end, depth := at[0], 0
		for ; end < len(source) && (source[end] != '\n' || depth > 0 && end-at[0] < 4000); end++ {
			depth += nesting(source[end])
		}
		all = append(all, claim{bare(source[at[0]:end]), 1 + strings.Count(source[:at[0]], "\n"), at[0], end})
	}
	return all
}

// Weakened finds the assertions that earlier tasks added and a change takes away. It is given the changed test files as
// they were at the mission's base, at the task's start and after it. An assertion may move, or be laid out anew.
func (e Earlier) Weakened(base, start, now map[string]string, tests []runner.Test) (findings []Finding) {
	left := map[string]int{}
	for _, source := range now {
		for _, a := range assertions(source) {
			left[a.text]++
		}
	}
	for _, file := range slices.Sorted(maps.Keys(start)) {
		old, declared := assertions(base[file]), declarations(start[file], tests)
		last := map[runner.Test]claim{}
		for _, a := range assertions(start[file]) {
			left[a.text]--
			owner := declared.around(a.line)
			if slices.ContainsFunc(old, func(o claim) bool { return o.text == a.text }) || runner.Matches(e.MayChange, owner) {
				continue
			}
			last[owner] = a
			if left[a.text] < 0 {
				const message = "an earlier task's test has lost `%s`; keep it as it was, and add to it"
				lost := text.Line(start[file][a.from:a.to], 120)
				findings = append(findings, Found(contracts.RuleEarlierTestWeakened, e.severity(owner), message, lost).In(file))
			}
		}
		for _, d := range declared {
			if a, ok := last[d.test]; ok {
				findings = append(findings, e.diverted(d.test, a, file, start[file], now[file])...)
			}
		}
	}
	return findings
}

// diverted objects to new steps before a test's last assertion, since they can make it pass or keep it from running.
func (e Earlier) diverted(t runner.Test, last claim, file, before, after string) []Finding {
	was, _ := leadUp(before, t, last)
	now, ok := leadUp(after, t, last)
	switch {
	case !ok || bare(was) == bare(now):
	case len(escape().FindAllString(now, -1)) > len(escape().FindAllString(was, -1)):
		const message = "an earlier task's %s may no longer reach its assertions; keep it as it was, and add to its end"
		return []Finding{Found(contracts.RuleEarlierTestWeakened, e.severity(t), message, describe(t.ID)).In(file)}
	case runner.Matches(e.Named, t):
		const message = "%s shows that an earlier task is done, and its steps have changed"
		return []Finding{Review(contracts.RuleEarlierTestChanged, message, describe(t.ID)).In(file)}
	}
	return nil
}

// leadUp returns a test's code up to an assertion, without remarks or the other assertions.
func leadUp(source string, t runner.Test, last claim) (steps string, found bool) {
	line := Declaration(source, t.Name)
	if line == 0 {
		return "", false
	}
	body := strings.SplitAfterN(source, "\n", line)[line-1]
	at := 0
	for _, a := range assertions(body) {
		steps += body[at:max(at, a.from)]
		at = max(at, a.to)
		if a.text == last.text {
			return remark().ReplaceAllString(steps, ""), true
		}
	}
	return "", false
}

// declared is where each test of a file starts, in order.
type declared []declaration

type declaration struct {
	test runner.Test
	line int
}

func declarations(source string, tests []runner.Test) (all declared) {
	for _, t := range tests {
		if strings.Contains(source, runner.Leaf(t.Name)) {
			if at := Declaration(source, t.Name); at > 0 {
				all = append(all, declaration{t, at})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b declaration) int { return a.line - b.line })
	return slices.CompactFunc(all, func(a, b declaration) bool { return a.line == b.line })
}

// around returns the test that is declared last before a line.
func (all declared) around(line int) (owner runner.Test) {
	for _, d := range all {
		if d.line <= line {
			owner = d.test
		}
	}
	return owner
}
