package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Repo is a git repository in a temporary directory, out of reach of the user's configuration.
type Repo struct {
	testing.TB
	Dir string
	Env []string
}

// NewRepo returns a repository with one commit of the given files.
func NewRepo(t testing.TB, files map[string]string) Repo {
	r := Repo{t, t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}}
	r.Git("init", "-q")
	r.Write(files)
	r.Git("add", "-A", "-f")
	r.Git("-c", "user.name=Example", "-c", "user.email=dev@example.com", "commit", "-q", "--allow-empty", "-m", "Start")
	return r
}

// Write writes files.
func (r Repo) Write(files map[string]string) {
	r.Helper()
	for name, content := range files {
		path := filepath.Join(r.Dir, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o755) // WriteFile reports a failure.
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			r.Fatal(err)
		}
	}
}

// Git runs git, and returns its output.
func (r Repo) Git(args ...string) string {
	r.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = r.Dir, r.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}
