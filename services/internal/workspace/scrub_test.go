package workspace

import (
	"os"
	"strings"
	"testing"

	"github.com/r1/r1/libs/testenv"
)

func TestInstallRecordsKeepTheirPackagesAndLoseTheirTokens(t *testing.T) {
	const revision = "#9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
	for _, c := range []struct{ record, want string }{{
		`"https://npm.example/aB3dE5fG7h/jsonwebtoken/-/jsonwebtoken-9.0.2.tgz",`,
		`"https://npm.example/withheld-by-r1/jsonwebtoken/-/jsonwebtoken-9.0.2.tgz",`,
	}, {
		`"https://npm.example/@aws/secrets-x/-/secrets-x-1.tgz?sig=abc"`,
		`"https://npm.example/@aws/secrets-x/-/secrets-x-1.tgz"`,
	}, {
		`"git+https://me:secret@git.example/a/b.git` + revision + `"`,
		`"git+https://git.example/a/b.git` + revision + `"`,
	}, {
		"registries:\n  default: https://me:secret@npm.example/\n",
		"registries:\n  default: https://npm.example/\n",
	}} {
		if got := string(cleanRegistries([]byte(c.record))); got != c.want {
			t.Errorf("%s became %s", c.record, got)
		}
	}
}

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
	if err := scrubEnvironment(env, "/work/.venv"); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(matching(env, "bin/*", "lib/.*", packages+"*"), " ")
	if want := "bin/activate bin/activate_this.py " + packages + "distutils.pth"; got != want {
		t.Errorf("kept %s", got)
	}
}
