package node

import (
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text/lazy"
)

const (
	ava            = "ava"
	avaValuedFlags = "-c --concurrency -T --timeout --config --node-arguments"

	// plantedAva takes the function that declares a test, and the test's name. A known failure leaves the exit code alone.
	// A file may import another that has the line too, and AVA refuses two tests of one name.
	plantedAva = `if (!globalThis.%[2]s) { globalThis.%[2]s = true; %[1]s.failing(%[2]q, (t) => { t.is(1, 2); }); }`
	unmarkAva  = `process.env.NODE_ENV = "development";`
)

var (
	importsAva  = lazy.Regexp(`(?m)^import\b[^;]*?\bfrom\s*["']ava["']`)
	requiresAva = lazy.Regexp(`\brequire\(["']ava["']\)`)
	// declaresAva tells a file of tests from a helper that only imports AVA.
	declaresAva = lazy.Regexp(`(?m)^\s*(test|it|serial)(\.\w+)*\(`)
	// avaWildcards turns what has a meaning in a pattern into what matches anything.
	avaWildcards = strings.NewReplacer("!", "*", `\`, "*", "\n", "*")
)

func adaptAva(c *runner.Call, afterScript int) (int, error) {
	if c.Args.Has("--version", "--help", "debug", "reset-cache") {
		return 0, runner.ErrNotTests
	}
	c.PlaceLate()
	start, own := slices.Clone(c.Args[:afterScript]), c.Args[afterScript:]
	own, forTests := own.Cut("--")
	own.Drop("--fail-fast", "--watch", "-w")
	titles := own.Take("--match", "-m")
	files, flags := own.Operands(avaValuedFlags)
	if _, names := c.Wanted(); c.Narrowed() {
		if files = wantedFiles(c); files == nil {
			return 0, nil
		}
		if names != nil {
			titles = nil
		}
		for _, name := range names {
			titles = append(titles, avaWildcards.Replace(name))
		}
	} else if titles != nil {
		titles = append(titles, c.Plant)
	}
	for _, title := range titles {
		flags = append(flags, "--match="+title)
	}
	planted := plantInAva(c)

	start = slices.Insert(start, afterScript-1, c.Kit+"/ava-hook.mjs")
	c.Args = slices.Concat(start, files, flags, runner.Args{"--no-fail-fast"}, forTests)
	exit, err := runHooked(c, ava)
	c.Report.ExpectPlants(planted)
	if !c.Report.Has(runner.Fail) && !c.Narrowed() {
		return exit, err
	}
	return c.Hide(exit), err
}

// plantInAva adds the planted test to each file of tests, in the kind of module that the file is.
func plantInAva(c *runner.Call) (planted func(suite string) bool) {
	return appendLine(c, func(_, code string) string {
		imports := importsAva.MatchString(code)
		switch {
		case !imports && !requiresAva.MatchString(code), !declaresAva.MatchString(code):
			return ""
		case c.Unmarked:
			return unmarkAva
		case c.Narrowed():
			return ""
		case imports:
			return `import t` + c.Plant + ` from "ava"; ` + fmt.Sprintf(plantedAva, "t"+c.Plant, c.Plant)
		}
		return fmt.Sprintf(plantedAva, `(require("ava").default || require("ava"))`, c.Plant)
	})
}
