package e2e

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

func nodePackage(dir, value string) files {
	const manifest = `{"name": %q, "version": "1.0.0", "scripts": {"test": "node --test"}}`
	const test = "require('node:test')('answer', () => require('node:assert').equal(require('./src/m'), 42));\n"
	return files{
		dir + "/package.json": fmt.Sprintf(manifest, filepath.Base(dir)),
		dir + "/src/m.js":     "module.exports = " + value + ";\n",
		dir + "/m.test.js":    test,
	}
}

func TestFromASubfolderItsPackageMustPassAndTheRestGetNoWorse(t *testing.T) {
	testenv.Need(t, "node", "npm")
	w := newWorld(t, nodePackage("api", "41"), nil)
	w.commit(nodePackage("web", "42"))
	w.commit(nodePackage("old", "0"))
	w.commit(files{"api/src/check.sh": "grep -q 42 m.js"})
	w.git("checkout", "-q", "-b", "work")
	w.commit(files{"api/src/m.js": "module.exports = 42;\n"})
	root := w.repo
	w.repo += "/api/src"
	r := w.ends(contracts.Verified, "verify", "--json")
	w.contains(r.stderr, "cd api && npm test (detected)\n", "cd old && npm test (detected), must not get worse")
	r = w.ends(contracts.Verified, "verify", "--json",
		"--check", "sh check.sh", "--check", "node --test", "--check", "test -f web/package.json")
	w.contains(r.stderr, "cd api/src && sh check.sh", "cd api && node --test", "check     test -f web/package.json")

	w.commit(files{"../../web/src/m.js": "module.exports = 0;\n"})
	w.contains(w.ends(contracts.Rejected, "verify", "--json").why(), "web/m.test.js::answer fails")
	w.repo = root
	w.contains(w.exits(1, "verify", "--check", "node --test").stdout, "in api", "in old", "0 passed, 1 failed")
}

func TestInitWritesWhatItFinds(t *testing.T) {
	w := newWorld(t, files{
		"pnpm-workspace.yaml": "packages: ['packages/*']", "pnpm-lock.yaml": "", "package.json": "{}", ".gitignore": ".env",
		"packages/api/package.json": `{"dependencies": {"pg": "8"}}`,
		".npmrc": "@acme:registry=https://npm.example.com/acme/\n" +
			"//npm.example.com/acme/:_authToken=${ACME_TOKEN}\n",
	}, nil)
	w.write(files{"packages/api/.env": "A=1"})
	w.contains(w.exits(0, "init").stdout, "r1 allow")
	w.contains(w.disk("r1.yaml"), "\nchecks:\n  - pnpm -r --no-bail test\n", "\nservices:\n  - postgres\n", "# endpoints:")
	w.contains(w.exits(2, "init").stderr, "--force")
	w.commit(nil)
	w.contains(w.exits(0, "allow").stdout,
		"the file packages/api/.env", "the registry https://npm.example.com/acme/ with the token in ACME_TOKEN")

	var uncommented strings.Builder // Each example works as it is written.
	for line := range strings.Lines(w.disk("r1.yaml")) {
		bare := strings.TrimPrefix(line, "# ")
		if strings.HasPrefix(bare, "  - ") || strings.HasSuffix(bare, ":\n") || strings.HasPrefix(bare, "budget:") {
			uncommented.WriteString(bare)
		}
	}
	w.commit(files{"r1.yaml": uncommented.String()})
	w.contains(w.exits(0, "allow").stdout, "the endpoint localhost:5432")
}

func TestDoctorExplainsWhyACheckFailsOnlyInTheSandbox(t *testing.T) {
	server := httptest.NewServer(guarded(""))
	t.Cleanup(server.Close)
	w := newWorld(t, files{".gitignore": "local.cfg", "check.sh": `test "$SHOP_MODE" && cat local.cfg && touch ran`}, nil)
	w.write(files{"local.cfg": "x", "../fixtures/data": "x"})
	w.env = append(w.env, "SHOP_MODE=test", "UNRELATED=1")
	doctor := func(code int, more ...string) string {
		return w.exits(code, append([]string{"doctor", "--check", "sh check.sh"}, more...)...).stdout
	}
	said := doctor(0, "--check", "cat "+w.dir+"/fixtures/data", "--check", "echo cannot reach "+server.URL+"; false")
	w.contains(said, "exits 1 in the sandbox", "--env SHOP_MODE", "--grant-file local.cfg", "--outside")
	w.contains(said, "fixtures/data is outside the repository", "--endpoint localhost:")
	w.lacks(said+w.git("status", "--porcelain"), "UNRELATED", "?? ran")
	w.contains(doctor(0, "--outside"), "exits 1 in the sandbox, but passes outside", "--env SHOP_MODE")
	said = doctor(0, "--outside", "--env", "SHOP_MODE", "--grant-file", "local.cfg")
	w.contains(said, "passes in the sandbox, as it does outside")
	w.contains(w.exits(0, "doctor", "--check", "no-such-runner", "--outside").stdout, "warning check", "not found")
	w.env = append(w.env, "LICENCE=one-of-a-kind")
	said = doctor(2, "--setup-secret", "LICENCE", "--setup", "echo ENOTFOUND LICENCE SHOP_MODE; false")
	w.contains(said, "--allow-host", "--setup-secret SHOP_MODE")
	w.lacks(said, "variable LICENCE")
	w.commit(files{"r1.yaml": "checks: ["})
	w.contains(w.exits(2, "doctor", "--quick").stdout, "r1.yaml")
}

func TestSleepCountsAgainstNoTimeLimit(t *testing.T) {
	asleep, awake := make(chan struct{}), make(chan struct{})
	w := newWorld(t, answerProject, func(r scripted.Request) scripted.Reply {
		if r.Turn() == 1 {
			close(asleep)
			<-awake
		}
		return turns(bash("true"), fix, done)(r)
	})
	const limit = 10 * time.Second
	p := w.start(simple("--timeout", limit.String())...)
	<-asleep
	w.must(p.Process.Signal(syscall.SIGSTOP))
	time.Sleep(limit + time.Second) // The length of the sleep is the input.
	w.must(p.Process.Signal(syscall.SIGCONT))
	close(awake)
	r := p.ends(contracts.Verified)
	seconds := decode[contracts.Mission](w, "status", r.Mission).Seconds
	equal(w, "the mission's clock is under the limit", seconds < limit.Seconds(), true)
}

// fresh makes a world's repository a plain folder with some files.
func (w *world) fresh(content files) {
	w.must(os.RemoveAll(w.repo))
	w.must(os.Mkdir(w.repo, 0o755))
	w.write(content)
}
