package runner

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/r1/r1/libs/text/lazy"
)

var (
	goValued = strings.Fields(`-C -asmflags -bench -benchtime -blockprofile -buildmode -compiler -count -covermode -coverpkg -coverprofile -cpu
		-cpuprofile -exec -gcflags -ldflags -memprofile -mod -modfile -mutexprofile -o -outputdir -p -parallel -pgo -shuffle -skip -tags -timeout -toolexec -trace -vet`)
	goPackage    = lazy.Regexp(`(?m)^package \w+`)
	goConstraint = lazy.Regexp(`(?m)^//go:build .*`)
)

// goTest adapts go test. The planted test is in an overlay, so no file changes.
func goTest(c *call) (int, error) {
	dirFlag := []string{}
	if len(c.args) > 2 && c.args[0] == "-C" {
		dirFlag, c.args = c.args[:2], c.args[2:]
	}
	if len(c.args) == 0 || c.args[0] != "test" || c.has("-c", "-n", "-list", "-fuzz", "-overlay") {
		return 0, errNotTests
	}
	c.placeLate()
	var forBinary []string
	if i := slices.Index(c.args, "-args"); i >= 0 {
		c.args, forBinary = c.args[:i], slices.Clone(c.args[i:])
	}
	if dir := c.take("-C"); dir != nil {
		dirFlag = []string{"-C", dir[0]}
	}
	g := &goRun{call: c, test: "Test" + strings.ToUpper(c.Name[:1]) + c.Name[1:], asJSON: c.drop("-json", "--json"), verbose: c.has("-v", "--v")}
	c.drop("-failfast", "--failfast")
	filter := c.take("-run", "--run", "-test.run")
	c.args = c.args[1:]
	overlay, err := g.survey()
	if err != nil {
		return 0, err
	}
	added := []string{"-json", "-count=1"}
	if c.narrowed() {
		filter = g.narrow(dirFlag, filter)
		if c.args == nil {
			return 0, nil
		}
	} else if added = append(added, "-overlay="+overlay); len(filter) > 0 && filter[len(filter)-1] != "" {
		filter[len(filter)-1] += "|^" + g.test + "$"
	}
	for _, pattern := range filter {
		added = append(added, "-run="+pattern)
	}
	if c.Unmarked {
		added = append(added, `-toolexec=sh "`+c.Kit+`/go-link.sh"`, `-exec=sh "`+c.Kit+`/go-exec.sh"`)
	}
	c.args = slices.Concat([]string{"test"}, dirFlag, added, c.args, forBinary)
	exit, err := g.stream()
	return c.hide(exit), err
}

// goRun is one run of go test.
type goRun struct {
	*call
	test            string
	asJSON, verbose bool
	// dirs maps import paths to suites.
	dirs map[string]string
	// ownMain holds the suites whose TestMain may fail a run after its tests.
	ownMain map[string]bool
}

// survey finds the packages that have tests, and returns an overlay that plants one more in each.
func (g *goRun) survey() (string, error) {
	g.dirs, g.ownMain = map[string]string{}, map[string]bool{}
	planted := map[string]string{}
	for _, file := range g.sources(func(p string) bool {
		return strings.HasSuffix(p, "_test.go") && !strings.ContainsAny(path.Base(p)[:1], "._")
	}) {
		source, _ := os.ReadFile(file)
		dir, clause := filepath.Dir(file), goPackage().FindIndex(source)
		if clause == nil {
			continue
		}
		if strings.Contains(string(source), "func TestMain(") && !strings.Contains(string(source), "os.Exit(m.Run())") {
			g.ownMain[g.relative(dir)] = true
		}
		// The planted file is built when an existing one is, and best of all always.
		if constraint := goConstraint().Find(source[:clause[0]]); planted[dir] == "" || constraint == nil {
			planted[dir] = fmt.Sprintf("%s\n\n%s\n\nimport %s \"testing\"\n\nfunc %s(t *%[3]s.T) { t.Error(\"got 1, want 2\") }\n", constraint, source[clause[0]:clause[1]], g.Name, g.test)
		}
	}
	replace, errs := map[string]string{}, []error(nil)
	for dir, source := range planted {
		g.dirs[importPath(g.Root, dir)] = g.relative(dir)
		file := g.scratch(".go")
		replace[filepath.Join(dir, "z"+g.Name+"_test.go")] = file
		errs = append(errs, os.WriteFile(file, []byte(source), 0o644))
	}
	overlay := g.scratch(".json")
	data, err := json.Marshal(struct{ Replace map[string]string }{replace})
	return overlay, errors.Join(append(errs, err, os.WriteFile(overlay, data, 0o644))...)
}

func importPath(root, dir string) string {
	for module := dir; strings.HasPrefix(module, root); module = filepath.Dir(module) {
		if data, err := os.ReadFile(filepath.Join(module, "go.mod")); err == nil {
			return modfile.ModulePath(data) + dir[len(module):]
		}
	}
	return dir
}

func (g *goRun) suite(importPath string) string { return cmp.Or(g.dirs[importPath], importPath) }

// narrow keeps the wanted packages among those that the call names, or sets no arguments if there are none. It returns
// the filter to use.
func (g *goRun) narrow(dirFlag, filter []string) []string {
	suites, names := g.wanted()
	packages, flags := operands(g.args, goValued)
	tags := &call{args: slices.Clone(flags)}
	list := slices.Concat([]string{"list"}, dirFlag, []string{"-e", "-find", "-tags=" + strings.Join(tags.take("-tags"), ",")}, packages)
	if out, err := exec.Command(g.program, list...).Output(); err == nil && !strings.Contains(string(out), "command-line-arguments") {
		packages = slices.DeleteFunc(strings.Fields(string(out)), func(p string) bool { return !slices.Contains(suites, g.suite(p)) })
		g.args = slices.Concat(packages, flags)
		if len(packages) == 0 {
			g.args = nil
		}
	}
	if names == nil {
		return filter
	}
	for i, name := range names {
		names[i] = regexp.QuoteMeta(strings.Split(name, "/")[0])
	}
	return []string{"^(" + strings.Join(slices.Compact(names), "|") + ")$"}
}
