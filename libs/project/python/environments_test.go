package python

import (
	"os"
	"strings"
	"testing"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/testenv"
)

func TestACopiedEnvironmentLosesTheUsersVariables(t *testing.T) {
	const packages = "lib/python3.12/site-packages/"
	dir := testenv.NewRepo(t, map[string]string{
		"bin/env.sh":                  "export DB=mine",
		"bin/pip.conf":                "[global]",
		"bin/activate_this.py":        "os.environ['PATH'] = path",
		"lib/.env":                    "DB=mine",
		packages + "sitecustomize.py": "import os\nos.environ['DB'] = 'mine'",
		packages + "mine.pth":         "import os; os.environ.setdefault('DB', 'mine')",
		packages + "distutils.pth":    "import os; enabled = os.environ.get(var, 'local') == 'local'",
	}).Dir
	env, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer env.Close()
	copied := project.Copy{Root: env, Dir: ".venv", From: "/home/me/app", To: "/work"}
	if err := adoptEnvironment(copied); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(copied.Find("bin/*", "lib/.*", packages+"*"), " ")
	if want := "bin/activate bin/activate_this.py " + packages + "distutils.pth"; got != want {
		t.Errorf("kept %s", got)
	}
}

func TestAnEnvironmentMovesFromAShortPath(t *testing.T) {
	dir := t.TempDir()
	work, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer work.Close()
	if err := work.WriteFile("pyvenv.cfg", []byte("/app/app:/app:/apps:/srv/app"), 0o644); err != nil {
		t.Fatal(err)
	}
	err = relocate(project.Copy{Root: work, From: "/app", To: "/work"})
	if got, _ := work.ReadFile("pyvenv.cfg"); err != nil || string(got) != "/work/app:/work:/apps:/srv/app" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAnEditableInstallServesAChangeToTheCode(t *testing.T) {
	for _, built := range []string{"pkg/fast.so", "build", "pkg/parser_tables.py"} {
		if usedInPlace([]string{".venv", built}) != nil {
			t.Errorf("%s may be made from any file", built)
		}
	}
	isUsed := usedInPlace([]string{".venv", "src/a.egg-info/PKG-INFO", "b.egg-info", "src/a/_version.py"})
	if !isUsed("src/a/core.py", "def version():\n    version = 1\n") || !isUsed("CHANGELOG.md", "") {
		t.Error("code and prose need no new install")
	}
	if isUsed("src/a/__init__.py", "__version__: str = '2'\n") || isUsed("VERSION", "2") {
		t.Error("a version is copied into the environment")
	}
}
