package cc

import (
	"bytes"
	"os"
	"slices"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text/lazy"
)

// program is what was built into one that runs tests.
type program struct {
	probes, guards []string
	// sumsUp is true if its framework prints a summary at the end of a run.
	sumsUp bool
}

// summary matches that of GoogleTest, Catch2 or doctest.
var summary = lazy.Regexp(`\[  PASSED  \]|All tests passed|test cases:|No tests ran`)

func inspect(file string) program {
	content, _ := os.ReadFile(file) // One that cannot be read has no planted test.
	holds := func(text string) bool { return bytes.Contains(content, []byte(text)) }
	return program{
		probes: tagsIn(content, probeTag),
		guards: tagsIn(content, guardTag),
		sumsUp: holds("[  PASSED  ]") || holds("All tests passed") || holds("[doctest]"),
	}
}

func tagsIn(content []byte, kind string) (tags []string) {
	const idLength = 8
	for _, after := range bytes.Split(content, []byte(kind))[1:] {
		tags = append(tags, kind+string(after[:min(len(after), idLength)]))
	}
	return slices.Compact(slices.Sorted(slices.Values(tags)))
}

// fatesOf says what became of the planted test in each run, given the folder of the programs' notes.
func fatesOf(runs []*testRun, notes string) map[string]runner.Plant {
	programs := map[string]program{}
	// Several tests may run one program, so its ends are counted.
	unended := map[string]int{}
	for _, r := range runs {
		if _, known := programs[r.program]; !known {
			programs[r.program] = inspect(r.program)
		}
		for _, guard := range programs[r.program].guards {
			if r.mustEnd() {
				unended[guard]++
			}
		}
	}
	for guard := range unended {
		unended[guard] -= len(project.Glob(notes, guard+".ended.*"))
	}
	survived := func(probe string) bool { return project.Glob(notes, probe+".survived.*") != nil }
	endedEarly := func(guard string) bool { return unended[guard] > 0 }
	fates := map[string]runner.Plant{}
	for _, r := range runs {
		switch p := programs[r.program]; {
		case p.probes == nil && p.guards == nil:
		case slices.ContainsFunc(p.probes, survived):
			fates[r.name] = runner.PlantPassed
		case r.mustEnd() && slices.ContainsFunc(p.guards, endedEarly):
			fates[r.name] = runner.PlantLost
		case r.mustEnd() && p.guards == nil && p.sumsUp && !summary.MatchString(r.output):
			fates[r.name] = runner.PlantLost
		default:
			fates[r.name] = runner.PlantFailed
		}
	}
	return fates
}
