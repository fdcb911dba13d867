package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/r1/r1/libs/github"
)

// forge stands in for GitHub's API, with one pull request.
type forge struct {
	mu      sync.Mutex
	pull    github.Pull
	reviews []github.Review
	status  map[string]github.Status
}

func (f *forge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var answer any
	switch path := strings.TrimPrefix(r.URL.Path, "/repos/acme/project"); {
	case r.Header.Get("Authorization") != "Bearer the-token":
		w.WriteHeader(http.StatusUnauthorized)
	case path == "/pulls" && r.FormValue("head") == "author:topic":
		answer = []github.Pull{f.pull}
	case path == "/pulls/7/reviews":
		answer = f.reviews
	case strings.HasPrefix(path, "/collaborators/"):
		permission := "write"
		if strings.Contains(path, "visitor") {
			permission = "read"
		}
		answer = map[string]string{"permission": permission}
	case strings.HasPrefix(path, "/statuses/"):
		var s github.Status
		_ = json.NewDecoder(r.Body).Decode(&s)
		f.status[strings.TrimPrefix(path, "/statuses/")] = s
	default:
		w.WriteHeader(http.StatusNotFound)
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func TestGitHubAction(t *testing.T) {
	w := newWorld(t, files{"answer.txt": "41\n", "r1.yaml": "checks: ['true']\n"}, nil)
	driver := w.dir + "/driver"
	if out, err := exec.Command("go", "build", "-o", driver, "../action").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	w.git("branch", "old")
	w.commit(files{"r1.yaml": "checks: ['grep -qx 42 answer.txt']\n"})
	w.must(os.Mkdir(w.dir+"/acme", 0o700))
	w.must(os.Symlink(w.repo, w.dir+"/acme/project"))
	w.write(files{"../trust.json": w.r1("keys", "export").stdout})
	keys := w.exec("sh", "-c", `tar -cz -C "$R1_HOME" keys | base64`)
	api := &forge{status: map[string]github.Status{}}
	server := httptest.NewServer(api)
	defer server.Close()

	propose := func(from string, content files) string {
		w.git("checkout", "-q", "--detach", from)
		w.commit(content)
		w.git("update-ref", "refs/pull/7/head", "HEAD")
		api.mu.Lock()
		defer api.mu.Unlock()
		api.pull = github.Pull{
			Number: 7,
			Title:  "--help",
			User:   github.User{Login: "author"},
			Base:   github.Ref{Branch: "main"},
			Head:   github.Ref{Commit: w.git("rev-parse", "HEAD")},
		}
		return api.pull.Head.Commit
	}
	trigger := func(event string, reviews ...github.Review) (state, output string) {
		api.mu.Lock()
		pull, _ := json.Marshal(api.pull)
		api.reviews = reviews
		clear(api.status)
		api.mu.Unlock()
		const run = `{"head_branch": "topic", "head_repository": {"owner": {"login": "author"}}}`
		w.write(files{"../output": "", "../event.json": fmt.Sprintf(`{"pull_request": %s, "workflow_run": %s}`, pull, run)})
		cmd := exec.Command(driver, w.program)
		cmd.Env = slices.Clone(w.env)
		cmd.Env = append(cmd.Env,
			"INPUT_TOKEN=the-token",
			"INPUT_KEYS="+keys,
			"GITHUB_API_URL="+server.URL,
			"GITHUB_SERVER_URL=file://"+w.dir,
			"GITHUB_REPOSITORY=acme/project",
			"GITHUB_EVENT_NAME="+event,
			"GITHUB_EVENT_PATH="+w.dir+"/event.json",
			"GITHUB_OUTPUT="+w.dir+"/output",
			"GITHUB_STEP_SUMMARY="+w.dir+"/output",
			"RUNNER_TEMP="+w.dir)
		log, _ := cmd.CombinedOutput()
		api.mu.Lock()
		defer api.mu.Unlock()
		return api.status[api.pull.Head.Commit].State, string(log) + w.exec("cat", "../output")
	}
	expect := func(what, want, event string, reviews ...github.Review) string {
		state, output := trigger(event, reviews...)
		if state != want {
			t.Errorf("%s: got the status %q, want %q\n%s", what, state, want, output)
		}
		return output
	}

	propose("main", files{"r1.yaml": "checks: ['true']\n"})
	expect("its own rules", "failure", "pull_request_target")
	w.contains(expect("an event that it controls", "", "pull_request"), "use pull_request_target")
	stale := propose("old", files{"answer.txt": "40\n"})
	expect("older rules", "failure", "pull_request_target")

	head := propose("main", files{"answer.txt": "42\n", "r1.yaml": "checks: [ls]\n"})
	review := func(who, state, commit string) github.Review {
		return github.Review{User: github.User{Login: who}, State: state, Commit: commit}
	}
	approved := review("keeper", "APPROVED", head)
	expect("approvals that do not count", "pending", "workflow_run",
		review("author", "APPROVED", head), review("visitor", "APPROVED", head), review("keeper", "APPROVED", stale))
	expect("an approval and an objection", "pending", "workflow_run",
		review("other", "CHANGES_REQUESTED", stale), approved)
	output := expect("an approval", "success", "workflow_run",
		review("keeper", "CHANGES_REQUESTED", head), approved, review("keeper", "COMMENTED", head))
	w.contains(output, "status=verified", "### r1: verified", "::stop-commands::")
	_, evidence, _ := strings.Cut(strings.TrimSpace(output), "evidence=")
	checked := w.r1("receipt", "verify", evidence+"/receipt.json", "--trust", "../trust.json")
	w.contains(checked.stdout, "is verified", "approved by github:keeper", head)

	propose("main", files{"r1.yaml": "checks: [ls]\n"})
	w.git("checkout", "-q", "main")
	search := "! env | grep the-token && ! grep -s the-token /proc/*/environ && ! grep -rs PRIVATE " + w.dir + "/r1-*"
	w.commit(files{"r1.yaml": "checks: ['" + search + "', grep -q 42 answer.txt]\n"})
	w.contains(expect("a conflict", "error", "pull_request_target"), "conflicts with main")
	propose("main", files{"answer.txt": "42\n"})
	expect("a search for the token and the keys", "success", "pull_request_target")
}
