package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/testenv"
)

// nowhere requires that no file of r1's, no commit and no prompt holds any of some secrets.
func (w *world) nowhere(r result, secrets ...string) {
	w.Helper()
	w.must(filepath.WalkDir(w.home, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		for _, secret := range secrets {
			if bytes.Contains(content, []byte(secret)) {
				w.Errorf("%s holds %s", path, secret)
			}
		}
		return err
	}))
	w.lacks(r.stdout+r.stderr+w.git("log", "--all", "-p")+fmt.Sprint(w.model.Requests()), secrets...)
}

func TestGrantsAreLentByNameAndKeptOutOfTheResult(t *testing.T) {
	const password, licence = "pw-7d1f-of-the-database", "licence-for-setup-alone"
	w := newWorld(t, answerProject, turns(
		bash(`cat .env; echo "licence=[$LICENCE]"; cat ~/settings installed
			: > .gitignore; cp .env notes.txt; echo 42 > answer.txt`),
		done, bash("rm notes.txt"), done))
	w.commit(files{".gitignore": ".env\n", "r1.yaml": `files: [.env]
setup_secrets: [LICENCE]
setup: ['test -n "$LICENCE" && echo "key=$LICENCE" > ~/settings && echo dependency > installed']
checks: ['sh check.sh', 'grep -q PASSWORD .env && test -z "$LICENCE"']`})
	w.write(files{".env": "APP_NAME=shop-front\nDB_PASSWORD='" + password + "'\n"})
	w.env = append(w.env, "LICENCE="+licence)
	run := []string{"run", "make the answer 42", "--no-plan", "--critic", "rules", "--json"}

	w.contains(w.ends(contracts.Failed, run...).stderr,
		"r1.yaml asks for the file .env, which was not granted", "r1 allow", "--setup-secret LICENCE")
	w.contains(w.exits(0, "allow").stdout, "the file .env", "the setup secret LICENCE")
	r := w.ends(contracts.Verified, run...)
	w.contains(w.heard(1), "APP_NAME=shop-front", "[redacted DB_PASSWORD]", "holding a credential: notes.txt")
	w.contains(w.heard(1), "licence=[]", "key=[redacted LICENCE]", "dependency")
	w.contains(w.heard(2), "Not submitted")
	equal(w, "the result", w.changed(r), ".gitignore\nanswer.txt")
	w.contains(w.shownReceipt(r), "grant    the file .env", "the setup secret LICENCE")
	w.nowhere(r, password, licence)

	w.commit(files{"r1.yaml": "files: [.env]\nenv: [LICENCE]\nchecks: ['test -z \"$LICENCE\" && test -f .env']"})
	w.contains(w.exits(0, "doctor").stdout, "asks for the variable LICENCE", "passes in the sandbox")
	w.exits(0, "allow", "--revoke")
	w.contains(w.exits(0, "doctor", "--quick").stdout, "asks for the file .env")
	for flag, says := range map[string]string{
		"--grant-file=answer.txt":                         "part of the commit",
		"--grant-file=../x":                               "plain path",
		"--grant-file=absent":                             "not there",
		"--grant-file=.git/config":                        "plain path",
		"--setup-secret=ABSENT":                           "not set",
		"--allow-host=https://x.example/":                 "no scheme",
		"--endpoint=db":                                   "HOST:PORT",
		"--service=mongo":                                 "needs a command",
		"--registry-token=https://u:p@x.example/=LICENCE": "cannot hold a password",
		"--registry-token=LICENCE":                        "needs an http or https URL",
	} {
		w.contains(w.exits(2, append(run, flag)...).Error, says)
	}
}

// guarded serves "ok" to whoever has the token, and repeats what others sent.
func guarded(token string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if sent := r.Header.Get("Authorization"); sent != "Bearer "+token {
			http.Error(w, "refused ["+sent+"]", http.StatusUnauthorized)
		} else {
			fmt.Fprintf(w, "ok, %s\n", sent)
		}
	}
}

func TestSetupAndTheAgentReachOnlyWhatIsAllowed(t *testing.T) {
	testenv.Need(t, "curl")
	eachSandbox(t, func(t *testing.T, sandbox string) {
		const token = "token-of-the-private-registry"
		registry := httptest.NewTLSServer(guarded(token))
		allowed, other := httptest.NewServer(guarded("")), httptest.NewServer(guarded(""))
		for _, server := range []*httptest.Server{registry, allowed, other} {
			t.Cleanup(server.Close)
		}
		const curl = "curl -sS --noproxy '' "
		w := newWorld(t, answerProject, turns(
			bash(curl+registry.URL+"/npm/a; echo $TOKEN; cat installed"),
			bash(curl+"-X PUT "+registry.URL+"/npm/a; "+curl+"--path-as-is "+registry.URL+"/npm/../admin"),
			bash(curl+allowed.URL),
			bash(curl+"-p "+other.URL),
			bash(`curl -s -x "${HTTP_PROXY#*@}" --noproxy '' `+allowed.URL),
			fix, done))
		w.write(files{"../authority.pem": pemOf("CERTIFICATE", registry.Certificate().Raw)})
		w.env = append(w.env, "TOKEN="+token, "NODE_EXTRA_CA_CERTS="+w.dir+"/authority.pem")
		r := w.ends(contracts.Verified, simple(
			"--sandbox", sandbox,
			"--no-public-registries",
			"--registry-token", registry.URL+"/npm/=TOKEN",
			"--allow-host", allowed.Listener.Addr().String(),
			"--setup", curl+"-f "+registry.URL+"/npm/a > installed",
			"--check", `test -s installed && test -z "$HTTPS_PROXY"`)...)
		equal(w, "a read", w.heard(1), "ok, Bearer [redacted token]\nheld-by-r1\nok, Bearer [redacted token]\n")
		equal(w, "a write, and a read from elsewhere", w.heard(2), "refused []\nrefused []\n")
		equal(w, "an allowed host", w.heard(3), "refused []\n")
		w.contains(w.heard(4), "is not among the allowed hosts", "--allow-host "+other.Listener.Addr().String())
		w.contains(w.heard(5), "use the password")
		equal(w, "the result", w.changed(r), "answer.txt")
		w.nowhere(r, token)
		blocked := w.ends(contracts.Failed, simple("--sandbox", sandbox, "--setup", curl+"-fp "+other.URL)...)
		w.contains(blocked.why(), "--allow-host "+other.Listener.Addr().String())
	})
}

func TestAServiceIsFreshForEachRunAndAnEndpointIsShared(t *testing.T) {
	testenv.Need(t, "curl", "python3")
	eachSandbox(t, func(t *testing.T, sandbox string) {
		shared := httptest.NewServer(guarded(""))
		t.Cleanup(shared.Close)
		const once = `curl -sf $STORE/seed && ! curl -sf $STORE/mark && touch $STORE_DIR/mark && curl -sf $STORE/mark`
		const later = "curl -sf $STORE/mark && echo still there; curl -s $SHARED"
		w := newWorld(t, answerProject, turns(bash(once), bash(later), fix, done))
		w.env = append(w.env, "SHARED="+shared.URL)
		mission := func(command string) []string {
			return tasksMission(w, fmt.Sprintf(`goal: Make the answer 42
env: [SHARED]
endpoints: [%q]
services:
  store:
    command: %s
    ready: curl -sf localhost:$PORT
    init: echo seeded > $R1_DATA/seed
    env: {STORE: "http://127.0.0.1:$PORT", STORE_DIR: $R1_DATA}
checks: [%q, %[3]q, 'sh check.sh && curl -s $SHARED']`, shared.Listener.Addr(), command, once),
				"--no-plan", "--sandbox", sandbox)
		}
		w.contains(w.ends(contracts.Failed, mission("echo no disk; exit 3")...).why(), "the service store exited 3: no disk")
		equal(w, "calls so far", len(w.model.Requests()), 0)
		r := w.ends(contracts.Verified, mission("exec python3 -I -m http.server -b 127.0.0.1 -d $R1_DATA $PORT")...)
		equal(w, "the agent", w.heard(1)+w.heard(2), "seeded\nstill there\nrefused []\n")
		w.contains(w.shownReceipt(r), "store, fresh for each run", shared.Listener.Addr().String()+", which is shared state")
		equal(w, "left running", running("http.server -b 127.0.0.1 -d "+w.dir), false)
	})
}

func TestSetupIsCachedByItsCommandsAndWhatItRead(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox string) {
		w := newWorld(t, answerProject, turns(bash("cat stamp; sh run.sh"), fix, done))
		w.commit(files{"package-lock.json": "1", "template": "a"})
		stamp := func(setup string) string {
			setup += ` >/dev/null; echo $RANDOM$RANDOM > stamp; echo "cat $PWD/stamp" > run.sh`
			w.ends(contracts.Verified, simple("--sandbox", sandbox, "--setup", setup)...)
			asked := w.model.Requests()
			lines := strings.Fields(asked[len(asked)-2].Messages[2].Parts[0].Text)
			equal(w, "a path that setup wrote down still works", lines[1], lines[0])
			return lines[0]
		}
		first := stamp("cat template")
		w.commit(files{"README": "other"})
		equal(w, "after an unrelated commit", stamp("cat template"), first)
		seen := map[string]bool{first: true, stamp("head template"): true}
		for _, change := range []files{{"package-lock.json": "2"}, {"template": "b"}} {
			w.commit(change)
			seen[stamp("cat template")] = true
		}
		equal(w, "runs for another command, lock file and input", len(seen), 4)
	})
}

func TestWorkCanGoInAFolderThatSetupMade(t *testing.T) {
	project := files{"src/main.ts": "", "check.sh": "#!/bin/sh\ncat data/schema.sql src/api/made.ts src/api/own.ts"}
	w := newWorld(t, project, turns(bash("echo x > data/schema.sql; echo 'export type X = 1' > src/api/own.ts"), done))
	const setup = "chmod +x check.sh; mkdir -p data src/api; echo x > src/api/made.ts"
	r := w.ends(contracts.Verified, oneTask("add them", "--check", "./check.sh", "--setup", setup)...)
	equal(w, "the result", w.changed(r), "data/schema.sql\nsrc/api/own.ts")
}

func TestAChangeCannotSwapOrJoinWhatSetupInstalled(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]string{
		"link":   "mkdir fake; echo 41 > fake/want; ln -s fake data",
		"beside": "mkdir tools; echo 'exit 0' > tools/first.sh",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, answerProject, nil)
			w.exec("sh", "-c", change)
			w.commit(nil)
			w.ends(contracts.Rejected, "verify", "--base", "HEAD~1", "--json", "--check", "for f in tools/*; do . $f; done",
				"--setup", "mkdir data tools; echo 42 > data/want; echo 'cmp data/want answer.txt' > tools/run.sh")
		})
	}
}

func TestSetupRunsAgainForAFileThatItsPatternWouldMatch(t *testing.T) {
	w := newWorld(t, files{"src/a.txt": "fine\n"}, nil)
	w.commit(files{"src/z.txt": "broken\n"})
	w.ends(contracts.Rejected, lastCommit("--setup", "cat src/*.txt > bundle", "--check", "! grep broken bundle")...)
}

func TestADroppedDependencyIsNotBorrowed(t *testing.T) {
	testenv.Need(t, "node")
	w := newWorld(t, files{".gitignore": "node_modules\n", "package.json": `{"dependencies": {"dep": "1"}}`}, nil)
	w.write(files{"node_modules/dep/index.js": ""})
	w.commit(files{"package.json": "{}"})
	w.ends(contracts.Rejected, "verify", "--base", "HEAD~1", "--json", "--check", `node -e 'require("dep")'`)
}

func TestNewDependenciesAreShownAndInstallScriptsNeedReview(t *testing.T) {
	manifest := func(content string) files { return files{"answer.txt": "42\n", "package.json": content} }
	w := newWorld(t, answerProject, withReviewer(turns(noObjection), nil))
	w.commit(files{"package.json": `{"dependencies": {"old": "1"}}`})
	w.env = append(w.env, "LICENCE=licence-for-setup-alone")
	verify := lastCommit("--check", "sh check.sh", "--setup-secret", "LICENCE", "--setup", `test -n "$LICENCE"`)
	w.commit(manifest(`{"dependencies": {"old": "1", "left-pad": "^1.3.0"}}`))
	w.ends(contracts.Verified, append(verify, "--critic", "openai/gpt-5.5")...)
	asked := w.model.Requests()
	w.contains(asked[len(asked)-1].System, "# New dependencies\n\n- package.json: left-pad ^1.3.0\n")

	w.commit(manifest(`{"dependencies": {"old": "https://packages.example/old.tgz"}}`))
	w.contains(w.ends(contracts.Rejected, verify...).why(), "setup got no secret")
	w.commit(manifest(`{"scripts": {"postinstall": "node x.js"}}`))
	r := w.ends(contracts.NeedsReview, lastCommit("--check", "sh check.sh", "--setup", "true")...)
	w.contains(r.why(), "the postinstall script")
}

func TestAnAuthorityThatOneToolTrustsReachesTheOthers(t *testing.T) {
	testenv.Need(t, "curl")
	mirror := httptest.NewTLSServer(guarded(""))
	defer mirror.Close()
	w := newWorld(t, answerProject, turns(fix, done))
	w.write(files{"../authority.pem": pemOf("CERTIFICATE", mirror.Certificate().Raw)})
	w.env = append(w.env, "NODE_EXTRA_CA_CERTS="+w.dir+"/authority.pem")
	fetch := "curl -sS --noproxy '' " + mirror.URL
	w.ends(contracts.Verified, simple("--allow-host", mirror.Listener.Addr().String(), "--setup", fetch)...)
}
