package r1_test

import (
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
	target, ours := strings.CutPrefix(imported, module)
	service := func(p string) string { return strings.Join(strings.Split(p+"/", "/")[:2], "/") }
	switch {
	case pkg == "contracts" && ours:
		return "contracts imports nothing else of ours"
	case ours && under(target, "services") && !under(target, "services/internal", "services/executor/outside") && !under(pkg, "services/host", "tools") && service(pkg) != service(target):
		return "only the wiring may import a service"
	case ours && under(target, "tools") && !under(pkg, "tools"):
		return "nothing below the command line may import it"
	case ours && under(target, "services") && under(pkg, "libs"):
		return "a library imports no service"
	case pkg == "libs/client" && ours && target != "contracts":
		return "the client brings nothing of ours but the contracts"
	case ours && under(target, "libs/llm/scripted", "libs/testenv") && !under(pkg, "tools/demo", "services/host/hosttest", "libs/testenv"):
		return "the scripted model and the tests' checker are no part of the product"
	case pkg == "libs/mission" && (ours && !under(target, "contracts", "libs/text", "libs/mission/grant", "libs/evidence/canonical") || under(imported, "os", "io", "net", "math/rand", "crypto/rand", "context")):
		return "the rules have no I/O or randomness"
	case pkg == "libs/sandbox/inside" && (ours && target != "libs/clock" || under(imported, "net", "os/exec")):
		return "a sandbox's own processes must start before the heavy packages are initialised"
	}
	return misplaced(pkg, imported)
}

// misplaced says why a package may not use a heavy library, or returns "".
func misplaced(pkg, imported string) string {
	switch {
	case under(imported, "github.com/aws", "golang.org/x/oauth2/google") && pkg != "libs/llm/provider":
		return "only libs/llm/provider may import a cloud's libraries"
	case under(imported, "github.com/nats-io") && !under(pkg, "libs/journal/bus", "tools/subscriber"):
		return "only libs/journal/bus may import NATS"
	}
	return ""
}

func TestImportsFollowTheLayout(t *testing.T) {
	checked := 0
	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "testdata/") {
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
		"contracts": module + "libs/text", "services/critic": module + "services/verifier", "libs/receipt": module + "services/ledger",
		"libs/mission": "os/exec", "services/planner": "github.com/nats-io/nats.go", "services/internal/agent": module + "tools/internal/cli",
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
