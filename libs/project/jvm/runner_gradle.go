package jvm

import (
	"embed"
	"encoding/json"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text/lazy"
)

const gradle = "gradle"

//go:embed assets
var assets embed.FS

var (
	// testTasks match those that usually run tests, and wrapperStart how a wrapper has Java start it.
	testTasks    = project.Patterns{`^([\w:-]*:)?(test\w*|\w+Tests?|check|build)$`}
	wrapperStart = project.Patterns{`GradleWrapperMain$`, `gradle-wrapper\.jar$`}
	notCompiled  = lazy.Regexp(`Execution failed for task '[^']*:compile\w*'`)
)

// adaptGradle serves Gradle and its wrapper. The planted test is a class of its own in each module.
func adaptGradle(c *runner.Call) (int, error) {
	tasks, _ := c.Args.Operands("-x --exclude-task --tests -p --project-dir")
	runsTests := func(task string) bool { return testTasks.Match(task) && !strings.HasSuffix(task, "Classes") }
	isGradle := c.Name == gradle || slices.ContainsFunc(c.Args, wrapperStart.Match)
	if !isGradle || !slices.ContainsFunc(tasks, runsTests) || c.Args.Has("--dry-run", "-m") {
		return 0, runner.ErrNotTests
	}
	c.PlaceLate()
	results, wanted := c.Scratch(".jsonl"), c.Scratch(".wanted")
	if err := os.WriteFile(wanted, []byte(gradleFilters(c.Only)), 0o644); err != nil {
		return 0, err
	}
	c.Env = append(c.Env, "R1_RESULTS="+results, "R1_WANTED="+wanted)
	c.Args.Drop("--configuration-cache", "--fail-fast")
	c.Args = append(c.Args, "--init-script", c.Kit+"/gradle/record.gradle", "--continue",
		"-Dorg.gradle.configuration-cache=false", "-Dorg.gradle.unsafe.configuration-cache=false")
	var planted map[string]bool
	if !c.Narrowed() && !c.Args.Has("--tests") {
		planted = plantClasses(c)
	}
	output, exit, err := c.Capture(gradle, 1<<20)
	if notCompiled.MatchString(output) && objectsToPlant(c, output) {
		c.UndoEdits()
		planted = nil
		output, exit, err = c.Capture(gradle, 1<<20)
	}
	records, _ := os.ReadFile(results) // Results that cannot be read are lost, which the gate notices.
	addModules(c, string(records), func(module string) bool { return planted[module] })
	if exit != 0 && notCompiled.MatchString(output) {
		c.Report.FailSuite(".", output)
	}
	if exit != 0 && !c.Narrowed() { // Failing tests are kept out of Gradle's exit code, so something else is wrong.
		return exit, err
	}
	return c.Excuse(exit), err
}

// objectsToPlant reports whether a compiler's rules forbid the planted class.
func objectsToPlant(c *runner.Call, output string) bool {
	return strings.Contains(output, plantedName(c)+".java:")
}

// plainName captures the method and any inner class in "adds[2] in Inner".
var plainName = lazy.Regexp(`^(\w+)(?:\[.*\])?(?: in ([\w$]+))?$`)

// gradleFilters returns a pattern on each line. One that starts with a capital matches a class in any package.
func gradleFilters(only []runner.ID) string {
	var lines strings.Builder
	for _, id := range only {
		class := strings.TrimSuffix(path.Base(id.Suite), path.Ext(id.Suite))
		switch m := plainName().FindStringSubmatch(id.Name); {
		case class == "":
			return ""
		case m == nil:
			lines.WriteString(class + "\n" + class + "$*\n")
		case m[2] == "":
			lines.WriteString(class + "." + m[1] + "\n")
		default:
			lines.WriteString(class + "$" + m[2] + "." + m[1] + "\n")
		}
	}
	return lines.String()
}

// gradleRecord is a line from the script that listens to the tests.
type gradleRecord struct {
	Module, Class, Name, Result, Output string
	Seconds                             float64
}

var (
	gradleResults = map[string]runner.Status{"SUCCESS": runner.Pass, "FAILURE": runner.Fail, "SKIPPED": runner.Skip}
	// signature captures the method and any case in "adds(int, int)[2]".
	signature = lazy.Regexp(`^([^(\[]+)(?:\([^()]*\))?(\[.*\])?$`)
	// classFailures are the names under which a class is reported that could not start or finish.
	classFailures = []string{"initializationError", "executionError", "classMethod"}
)

func (r gradleRecord) test() runner.Test {
	t := runner.Test{ID: runner.ID{Suite: r.Class, Name: r.Name}, Status: gradleResults[r.Result]}
	t.Seconds, t.Output = r.Seconds, r.Output
	switch m := signature().FindStringSubmatch(r.Name); {
	case slices.Contains(classFailures, r.Name):
		t.Suite, _, _ = strings.Cut(r.Class, "$")
		t.Name = ""
	case m != nil && m[2] != "":
		t.Name, t.Parent = m[1]+m[2], m[1]
	case m != nil:
		t.Name = m[1]
	}
	return t
}

func readGradleRecords(c *runner.Call, records string) {
	addModules(c, records, func(string) bool { return true })
}

func addModules(c *runner.Call, records string, planted func(module string) bool) {
	modules := map[string][]runner.Test{}
	for line := range strings.Lines(records) {
		var r gradleRecord
		if json.Unmarshal([]byte(line), &r) == nil && gradleResults[r.Result] != "" {
			modules[r.Module] = append(modules[r.Module], r.test())
		}
	}
	for _, module := range slices.Sorted(maps.Keys(modules)) {
		addModule(c, module, modules[module], planted(module))
	}
}
