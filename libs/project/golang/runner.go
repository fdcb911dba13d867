package golang

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

const goTest = "go test"

const valuedFlags = `-C -asmflags -bench -benchtime -blockprofile -buildmode -compiler -count -covermode -coverpkg
	-coverprofile -cpu -cpuprofile -exec -gcflags -ldflags -memprofile -mod -modfile -mutexprofile -o -outputdir -p
	-parallel -pgo -shuffle -skip -tags -timeout -toolexec -trace -vet`

// planted takes a build constraint, a package clause, a name for the import and the name of the test.
const planted = "%s\n\n%s\n\nimport %s \"testing\"\n\nfunc %s(t *%[3]s.T) { t.Error(\"got 1, want 2\") }\n"

var (
	packageClause   = lazy.Regexp(`(?m)^package \w+`)
	buildConstraint = lazy.Regexp(`(?m)^//go:build .*`)
)

// run is one run of go test.
type run struct {
	*runner.Call
	// plantedTest is the planted test's name.
	plantedTest string
	// shown takes what go test would have printed, in the form that asJSON and verbose ask for.
	shown           io.Writer
	asJSON, verbose bool
	// suites gives the suite of each import path that has a planted test.
	suites map[string]string
	// ownMain holds the suites whose TestMain may fail a run after its tests.
	ownMain map[string]bool
	// output holds what each running test, each package and each failed build has printed.
	output map[runner.ID]*text.Capture
}

func newRun(c *runner.Call, shown io.Writer) *run {
	return &run{
		Call:        c,
		plantedTest: "Test" + strings.ToUpper(c.Plant[:1]) + c.Plant[1:],
		shown:       shown,
		suites:      map[string]string{},
		ownMain:     map[string]bool{},
		output:      map[runner.ID]*text.Capture{},
	}
}

// adapt plants its test through an overlay, so no file changes.
func adapt(c *runner.Call) (int, error) {
	var dirFlag, forBinary runner.Args
	if len(c.Args) > 2 && c.Args[0] == "-C" {
		dirFlag, c.Args = c.Args[:2], c.Args[2:]
	}
	if len(c.Args) == 0 || c.Args[0] != "test" || c.Args.Has("-c", "-n", "-list", "-fuzz", "-overlay") {
		return 0, runner.ErrNotTests
	}
	c.PlaceLate()
	c.Args, forBinary = c.Args[1:].Cut("-args")
	if dir := c.Args.Take("-C"); dir != nil {
		dirFlag = []string{"-C", dir[0]}
	}
	r := newRun(c, os.Stdout)
	r.asJSON = c.Args.Drop("-json", "--json")
	r.verbose = c.Args.Has("-v", "--v")
	c.Args.Drop("-failfast", "--failfast")
	filter := c.Args.Take("-run", "--run", "-test.run")
	overlay, err := r.writeOverlay()
	if err != nil {
		return 0, err
	}
	added := runner.Args{"-json", "-count=1"}
	if c.Narrowed() {
		if !r.keepWantedPackages(dirFlag) {
			return 0, nil
		}
		filter = r.wantedTests(filter)
		added = append(added, "-vet=off") // The whole run does that.
	} else {
		added = append(added, "-overlay="+overlay)
		if last := len(filter) - 1; last >= 0 && filter[last] != "" {
			filter[last] += "|^" + r.plantedTest + "$"
		}
	}
	for _, pattern := range filter {
		added = append(added, "-run="+pattern)
	}
	if c.Unmarked {
		added = append(added, `-toolexec=sh "`+c.Kit+`/go-link.sh"`, `-exec=sh "`+c.Kit+`/go-exec.sh"`)
	}
	c.Args = slices.Concat(runner.Args{"test"}, dirFlag, added, c.Args, forBinary)
	exit, err := r.stream()
	return c.Hide(exit), err
}

// writeOverlay finds the packages that have tests, and returns an overlay that plants one more in each.
func (r *run) writeOverlay() (string, error) {
	sources := map[string]string{}
	for _, file := range r.Sources(project.Globs{"[^._]*_test.go"}.Match) {
		content, _ := os.ReadFile(file) // One that cannot be read has no package clause.
		code, dir := string(content), filepath.Dir(file)
		clause := packageClause().FindStringIndex(code)
		if clause == nil {
			continue
		}
		if strings.Contains(code, "func TestMain(") && !strings.Contains(code, "os.Exit(m.Run())") {
			r.ownMain[r.Relative(dir)] = true
		}
		// The planted file is built when an existing one is, and best of all always.
		if constraint := buildConstraint().FindString(code[:clause[0]]); sources[dir] == "" || constraint == "" {
			sources[dir] = fmt.Sprintf(planted, constraint, code[clause[0]:clause[1]], r.Plant, r.plantedTest)
		}
	}
	replace := map[string]string{}
	for dir, code := range sources {
		r.suites[importPath(r.Root, dir)] = r.Relative(dir)
		file := r.Scratch(".go")
		replace[filepath.Join(dir, "z"+r.Plant+"_test.go")] = file
		if err := os.WriteFile(file, []byte(code), 0o644); err != nil {
			return "", err
		}
	}
	overlay := r.Scratch(".json")
	encoded, _ := json.Marshal(struct{ Replace map[string]string }{replace}) // Strings always encode.
	return overlay, os.WriteFile(overlay, encoded, 0o644)
}

func importPath(root, dir string) string {
	for module := dir; strings.HasPrefix(module, root); module = filepath.Dir(module) {
		if data, err := os.ReadFile(filepath.Join(module, "go.mod")); err == nil {
			return modfile.ModulePath(data) + dir[len(module):]
		}
	}
	return dir
}

func (r *run) suite(importPath string) string { return cmp.Or(r.suites[importPath], importPath) }

// keepWantedPackages narrows the packages that the call names, and reports whether any is left.
func (r *run) keepWantedPackages(dirFlag runner.Args) bool {
	suites, _ := r.Wanted()
	packages, flags := r.Args.Operands(valuedFlags)
	spare := slices.Clone(flags)
	options := runner.Args{"-e", "-find", "-tags=" + strings.Join(spare.Take("-tags"), ",")}
	listed, err := exec.Command(r.Program, slices.Concat(runner.Args{"list"}, dirFlag, options, packages)...).Output()
	if err != nil || strings.Contains(string(listed), "command-line-arguments") {
		return true
	}
	isUnwanted := func(importPath string) bool { return !slices.Contains(suites, r.suite(importPath)) }
	packages = slices.DeleteFunc(strings.Fields(string(listed)), isUnwanted)
	r.Args = slices.Concat(packages, flags)
	return len(packages) > 0
}

// wantedTests returns the filter for a narrowed run, which is the call's own if whole suites are wanted.
func (r *run) wantedTests(own []string) []string {
	_, names := r.Wanted()
	if names == nil {
		return own
	}
	for i, name := range names {
		names[i] = regexp.QuoteMeta(strings.Split(name, "/")[0])
	}
	return []string{"^(" + strings.Join(slices.Compact(names), "|") + ")$"}
}
