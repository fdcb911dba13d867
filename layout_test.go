package r1_test

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/r1/r1/"

func under(pkg string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return pkg == dir || strings.HasPrefix(pkg, dir+"/") })
}

// forbidden says why a package may not have an import, or returns "".
func forbidden(pkg, imported string) string {
	if target, ours := strings.CutPrefix(imported, module); ours {
		return forbiddenOfOurs(pkg, target)
	}
	switch {
	case pkg == "libs/mission" && under(imported, "os", "io", "net", "math/rand", "crypto/rand", "context"):
		return "the rules have no I/O or randomness"
	case pkg == "libs/sandbox/inside" && under(imported, "net", "os/exec"):
		return "a sandbox's own processes must start before the heavy packages are initialised"
	case under(imported, "github.com/aws", "golang.org/x/oauth2/google") && pkg != "libs/llm/provider":
		return "only libs/llm/provider may import a cloud's libraries"
	case under(imported, "github.com/nats-io") && !under(pkg, "libs/journal/bus", "tools/subscriber"):
		return "only libs/journal/bus may import NATS"
	}
	return ""
}

// onlyImports lists all of our packages that some may import.
var onlyImports = map[string][]string{
	"contracts":           {},
	"libs/client":         {"contracts"},
	"libs/mission":        {"contracts", "libs/text", "libs/mission/grant", "libs/evidence/canonical"},
	"libs/sandbox/inside": {"libs/clock"},
}

func forbiddenOfOurs(pkg, target string) string {
	service := func(p string) string { return strings.Join(strings.Split(p+"/", "/")[:2], "/") }
	anotherService := under(target, "services") && !under(target, "services/internal") && service(pkg) != service(target)
	forTests := under(target, "libs/llm/scripted", "libs/testenv")
	allowed, limited := onlyImports[pkg]
	switch {
	case limited && !under(target, allowed...):
		return fmt.Sprint("it imports nothing of ours but ", allowed)
	case anotherService && !under(pkg, "services/host", "tools"):
		return "only the wiring may import a service"
	case under(target, "tools") && !under(pkg, "tools"):
		return "nothing below the command line may import it"
	case under(target, "services") && under(pkg, "libs"):
		return "a library imports no service"
	case forTests && !under(pkg, "tools/demo", "services/host/hosttest", "libs/testenv"):
		return "the scripted model and the tests' checker are no part of the product"
	}
	return ""

}

func TestImportsFollowTheLayout(t *testing.T) {
	checked := 0
	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		source := strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
		if err != nil || !source || strings.Contains(name, "testdata/") || under(name, "bin") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if why := forbidden(path.Dir(name), imported); why != "" {
				t.Errorf("%s imports %s: %s", name, imported, why)
			}
			checked++
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}

func TestLayoutRulesCanFail(t *testing.T) {
	for pkg, imported := range map[string]string{
		"contracts":               module + "libs/text",
		"services/critic":         module + "services/verifier",
		"libs/receipt":            module + "services/ledger",
		"libs/mission":            "os/exec",
		"services/planner":        "github.com/nats-io/nats.go",
		"services/internal/agent": module + "tools/internal/cli",
	} {
		if forbidden(pkg, imported) == "" {
			t.Errorf("%s may import %s", pkg, imported)
		}
	}
}

func TestModuleCanBeInstalled(t *testing.T) {
	if mod, err := os.ReadFile("go.mod"); err != nil || strings.Contains(string(mod), "\nreplace") {
		t.Errorf("go install refuses a module with a replace directive (%v)", err)
	}
}
