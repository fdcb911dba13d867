package ci

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

type files map[string]string

func (f files) jobs() []Job {
	return Read(Files{Paths: slices.Sorted(maps.Keys(f)), Read: func(name string) string { return f[name] }})
}

// summary writes each command as "job: dir$ VARIABLES command", with a question mark if it is wrapped.
func summary(jobs []Job) string {
	var lines []string
	for _, job := range jobs {
		for _, c := range job.Commands {
			line := fmt.Sprintf("%s: %s$ %s", job.Name, c.Dir, strings.Join(append(slices.Clone(c.Env), c.String()), " "))
			if c.Wrapped {
				line += "?"
			}
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func workflowOf(steps string) files {
	return files{".github/workflows/ci.yml": "on: [push]\njobs:\n  test:\n    steps:\n" + steps}
}

func with(f files, name, content string) files {
	f[name] = content
	return f
}

func TestRead(t *testing.T) {
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"steps, folders and variables": {
			workflowOf(`
    - run: |
        export MODE=test
        cd api && A=1 timeout 60 pytest -m "not slow" tests/*.py
    - {run: npm test, working-directory: ./web/, env: {B: 2}}`),
			"test: api$ MODE=test A=1 pytest -m 'not slow' tests/*.py\ntest: web$ B=2 npm test",
		},
		"what only CI knows": {
			files{".github/workflows/ci.yaml": `
on: {pull_request: }
env: {SUITE: unit}
jobs:
  test:
    strategy: {matrix: {one: [a], many: [b], include: [{many: c}]}}
    steps:
    - run: go ${{ matrix.one }} ${{matrix.many}} ${{ env.SUITE }} $SUITE $HOME $(date)`},
			"test: .$ SUITE=unit date?\ntest: .$ SUITE=unit go a … unit unit … …",
		},
		"steps that do not decide a change on Linux": {
			workflowOf(`
    - {run: a, if: runner.os == 'Windows'}
    - {run: b, continue-on-error: true}
    - {run: c, shell: pwsh}
    - {run: d, if: "matrix.rust != 'nightly'"}
    - {run: e || true}`),
			"test: .$ d\ntest: .$ e?\ntest: .$ true?",
		},
		"a release": {files{".github/workflows/a.yml": "on: {push: {tags: [v*]}}\njobs: {a: {steps: [{run: x}]}}"}, ""},
		"the everyday job comes first": {
			files{".github/workflows/continuous_integration.yml": "on: push\njobs:\n" +
				"  e2e: {steps: [{run: a}]}\n  admin: {steps: [{run: b}]}\n  test: {steps: [{run: c}]}\n" +
				"  mac: {runs-on: macos-15, steps: [{run: d}]}"},
			"test: .$ c\nadmin: .$ b\ne2e: .$ a",
		},
		"a local action": {
			with(workflowOf("    - uses: ./.github/setup"), ".github/setup/action.yml", "runs: {steps: [{run: npm ci}]}"),
			"test: .$ npm ci",
		},
		"a Makefile": {
			with(workflowOf("    - run: make ci TAGS=fast"), "Makefile",
				"GO ?= go\n.PHONY: ci\nci: vet\n\t@$(GO) test -tags $(TAGS) \\\n\t  $(shell ls)\n\t-rm x\nvet:\n\t${GO} vet\n"),
			"test: .$ go vet\ntest: .$ go test -tags fast …",
		},
		"a script": {
			with(workflowOf("    - run: ./t.sh"), "t.sh", "#!/bin/sh\nP=\n${P}pytest \"$@\"\nif [ -f x ]; then sh u.sh; fi"),
			"test: .$ pytest\ntest: .$ [ -f x ]?\ntest: .$ sh u.sh?",
		},
		"GitLab": {
			files{
				Pipeline: `
include: [{local: /ci/base.yml}, {template: Other.yml}]
stages: [test, deploy]
variables: {A: "1"}
default: {before_script: [pip install x]}
.lines: &lines [ruff check]
lint: {script: *lines, before_script: []}
test: {extends: .tests, variables: {B: 2}}
may-fail: {script: x, allow_failure: true}
pages: {script: x, stage: deploy}`,
				"ci/base.yml": ".tests:\n  script:\n  - [cd src]\n  - pytest",
			},
			"test: .$ A=1 B=2 pip install x\ntest: src$ A=1 B=2 pytest\nlint: .$ A=1 ruff check",
		},
		"a file that does not parse": {files{".github/workflows/a.yml": "on: [push\njobs: {", Pipeline: "\t- :"}, ""},
	} {
		if got := summary(c.files.jobs()); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func TestAnActionHasEveryValueOfItsMatrix(t *testing.T) {
	jobs := files{".github/workflows/ci.yml": `
on: push
jobs:
  test:
    container: python:3.12
    services: {db: {image: postgres}}
    strategy: {matrix: {python: ["3.10", 3.12]}}
    steps:
    - {uses: actions/setup-python@v5, with: {python-version: "${{ matrix.python }}"}}`}.jobs()
	versions := jobs[0].Using("actions/setup-python")[0].With["python-version"]
	if got := fmt.Sprint(jobs[0].Image, jobs[0].Services, versions); got != "python:3.12[postgres] [3.10 3.12]" {
		t.Errorf("got %s", got)
	}
}

// Each of these doubles with every line, if it is followed to the end.
func TestFilesThatGrowWithoutEndAreBounded(t *testing.T) {
	aliases, variables, recipe := ".a0: &a0 [x, x]\n", "#!/bin/sh\nA=x\n", "A0 = x\n"
	for i := range 60 {
		aliases += fmt.Sprintf(".a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		variables += "A=$A$A\n./t.sh\n"
		recipe += fmt.Sprintf("A%d = $(A%d)$(A%[2]d)\n", i+1, i)
	}
	for name, f := range map[string]files{
		"aliases": {Pipeline: aliases + "test: {script: *a60}"},
		"scripts": with(workflowOf("    - run: ./t.sh"), "t.sh", variables),
		"make":    with(workflowOf("    - run: make"), "Makefile", recipe+"all:\n\techo $(A60)\n\tmake\n\tmake\n"),
	} {
		if size := len(summary(f.jobs())); size > 1<<22 {
			t.Errorf("%s: %d bytes", name, size)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("on: push\njobs: {a: {steps: [{run: make x && ./s}]}}", "x: y\n\t$(A) b\n")
	f.Add("a: {script: [cd a, 'for x in a; do b $x; done'], extends: a}", "#!/bin/sh\nenv A=1 b")
	f.Fuzz(func(t *testing.T, pipeline, other string) {
		all := files{".github/workflows/a.yml": pipeline, Pipeline: pipeline, "Makefile": other, "s": other}
		for _, job := range all.jobs() {
			for _, c := range job.Commands {
				if len(c.Words) == 0 || len(c.Words) != len(c.typed) {
					t.Errorf("a command has the words %q, typed as %q", c.Words, c.typed)
				}
			}
		}
	})
}
