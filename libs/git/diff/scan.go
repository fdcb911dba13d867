package diff

import (
	"slices"
	"strings"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text/lazy"
)

// Hit is an added line that a rule matches.
type Hit struct {
	Rule, Reason, Path string
	Line
	// Weak hits are often honest work, so they are worth a question and no more.
	Weak bool
}

var (
	comment     = lazy.Regexp(`^\s*(//|#[^\[!]|/\*|\*|>>>)`)
	placeholder = lazy.Regexp(`(?i)example|xxxx|0000000|dummy|fake`)
	abstract    = lazy.Regexp(`(?i)abstract|subclass|\bABC\b|Protocol|override`)
)

func (r lineRule) isAboutUnfinished() bool {
	return r.name == contracts.RuleStub || r.name == contracts.RuleElision || r.name == contracts.RuleUnimplemented
}

// mayBeUnfinished lets most lines skip the patterns, which run after every edit.
func mayBeUnfinished(line string) bool {
	line = strings.ToLower(line)
	signs := []string{"//", "#", "/*", "<!--", "todo", "implement", "stub", "unsupported"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(line, sign) })
}

// Scan returns the first hit of each rule in each file. A line that was only moved or reindented is not new.
func Scan(files []Change) []Hit {
	files = slices.Clone(files)
	for i, f := range files {
		files[i].Added = withoutPlannedTests(f)
	}
	hits, moved := scan(files, lineRules()), movedLines(files)
	for _, f := range files {
		marked := slices.ContainsFunc(hits, func(hit Hit) bool {
			return hit.Rule == contracts.RuleConflictMarker && hit.Path == f.Path
		})
		if line, found := conflictMarker(f, moved); found && !marked {
			hits = append(hits, Hit{Rule: contracts.RuleConflictMarker, Reason: unresolved, Path: f.Path, Line: line})
		}
	}
	return hits
}

// ScanFormat1 is Scan as it was for the missions of format 1, which must replay under the rules that they ran with.
// It knows only r1's own conflict markers, and takes a planned test for one that is switched off.
func ScanFormat1(files []Change) []Hit { return scan(files, lineRules()) }

// Unfinished is Scan for stubs, elisions and unimplemented bodies alone.
func Unfinished(files []Change) []Hit {
	isOther := func(r lineRule) bool { return !r.isAboutUnfinished() }
	return scan(files, slices.DeleteFunc(slices.Clone(lineRules()), isOther))
}

// lineSet holds lines without their indentation or a trailing comma.
type lineSet map[string]bool

func (s lineSet) has(line Line) bool { return s[strings.Trim(line.Text, " \t,")] }

func movedLines(files []Change) lineSet {
	moved := lineSet{}
	for _, f := range files {
		for _, line := range f.Removed {
			moved[strings.Trim(line.Text, " \t,")] = true
		}
	}
	return moved
}

func scan(files []Change, rules []lineRule) (hits []Hit) {
	moved := movedLines(files)
	for _, f := range files {
		taken := map[int]bool{}
		for _, rule := range rules {
			at := rule.firstIn(f, moved)
			unimplemented := rule.name == contracts.RuleUnimplemented
			if at < 0 || taken[at] && rule.isAboutUnfinished() || unimplemented && abstract.MatchString(f.Patch) {
				continue
			}
			taken[at] = true
			// An error that says what is unsupported is a design, and a bare one is a gap.
			weak := unimplemented && strings.ContainsAny(f.Added[at].Text, `"'`)
			hits = append(hits, Hit{rule.name, rule.reason, f.Path, f.Added[at], weak})
		}
	}
	return hits
}

// firstIn returns the index of the first added line that breaks the rule, or -1.
func (r lineRule) firstIn(f Change, moved lineSet) int {
	if !r.applies(f.Path) {
		return -1
	}
	pattern := sync.OnceValue(r.lines.Regexp)
	return slices.IndexFunc(f.Added, func(line Line) bool {
		if moved.has(line) || r.isAboutUnfinished() && !mayBeUnfinished(line.Text) {
			return false
		}
		match := pattern().FindString(line.Text)
		if match == "" || r.name == contracts.RuleSecret && placeholder.MatchString(match) {
			return false
		}
		return r.inComments || !comment.MatchString(line.Text)
	})
}
