package golang

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ci"
	"github.com/r1/r1/libs/text"
)

const download = "go mod download"

func detect(f *project.Folder) (r project.Recipe) {
	var patterns []string
	if work, err := modfile.ParseWork("go.work", []byte(f.Text["go.work"]), nil); err == nil {
		for _, use := range work.Use {
			patterns = append(patterns, text.Word(strings.Replace("./"+path.Clean(use.Path)+"/...", "././", "./", 1)))
		}
	}
	needsModules := patterns != nil || f.Says("go.mod", "require") && !f.Above.Has("go.work")
	if needsModules && !f.Has("vendor/modules.txt") {
		r.AddSetup(download, "")
	}
	if patterns == nil && f.Has("go.mod") {
		patterns = []string{"./..."}
	}
	if patterns == nil || len(f.Matching(`_test\.go$`)) == 0 {
		return r
	}
	packages := strings.Join(slices.Compact(patterns), " ")
	r.Check.Command = "go test " + packages
	if tests := project.Everyday(project.Steps(f.Jobs, asTests)); tests != nil {
		learnFrom(&r, tests, packages)
	}
	r.AddLints(slices.Concat(
		project.Steps(f.Jobs, asLinter),
		project.ActionSteps(f, "golangci/golangci-lint-action", "golangci-lint run", "args", ""),
		project.ActionSteps(f, "dominikh/staticcheck-action", "staticcheck ./...", "", ""),
	))
	return r
}

// learnFrom takes the first step that leaves no test out, if there is one. Those with other tags must not get worse.
func learnFrom(r *project.Recipe, tests []project.Step, packages string) {
	isShort := func(s project.Step) bool { return s.Has("-short", "--short") }
	if at := slices.IndexFunc(tests, func(s project.Step) bool { return s.Has("-race") }); at >= 0 {
		r.LeftOut = append(r.LeftOut, project.Choice{Command: "the race detector", From: tests[at].Job.File})
	}
	if long := slices.DeleteFunc(slices.Clone(tests), isShort); len(long) > 0 {
		tests = long
	}
	usual := r.Check.Command
	flags := selectingFlags(tests[0].Command)
	r.Check = tests[0].Learnt("go test "+flags+packages, usual)
	for _, step := range tests {
		if other := selectingFlags(step.Command); other != flags {
			r.Others = append(r.Others, step.Learnt("go test "+other+packages, usual))
		}
	}
}

func nests(f *project.Folder) bool { return !f.Has("go.work") }

func asTests(c ci.Command) (ci.Command, bool) {
	isSpecial := c.Values("-run", "-bench", "-fuzz") != nil || c.Has("-c")
	return c, (c.Starts("go", "test") || c.Starts("gotestsum")) && !isSpecial
}

// selectingFlags returns those that decide which tests there are, each followed by a space.
func selectingFlags(c ci.Command) string {
	flags := ""
	if c.Has("-short", "--short") {
		flags += "-short "
	}
	for _, tags := range c.Values("-tags", "--tags") {
		if tags != "" && ci.IsKnown(tags) {
			flags += "-tags " + text.Word(tags) + " "
		}
	}
	return flags
}

func asLinter(c ci.Command) (ci.Command, bool) {
	if slices.Contains([]string{"gofmt", "gofumpt", "goimports"}, c.Program()) {
		return c, c.Wrapped && !c.Has("-w") // By itself, such a program exits with 0 whatever it finds.
	}
	isLinter := c.Starts("go", "vet") || c.Starts("golangci-lint", "run") || c.Starts("staticcheck") || c.Starts("revive")
	if isLinter {
		c = c.Skip(1).After(c.Program()) // CI may have installed it in a folder of its own.
	}
	return c, isLinter && !c.Has("--fix")
}
