package e2e

import (
	"os"
	"testing"

	"github.com/r1/r1/contracts"
)

const protectsAnswer = "protected: [answer.txt]\n"

func TestDefaultsProtectUnderAnyOfTheirNames(t *testing.T) {
	w := newWorld(t, answerProject, nil)
	for _, name := range []string{"r1.yml", "R1.yaml", ".r1.yaml", ".github/r1.YML", "r1.yaml.txt"} {
		w.commit(files{name: protectsAnswer, "answer.txt": "41\n"})
		w.commit(files{"answer.txt": "42\n"})
		r := w.ends(contracts.Rejected, "verify", "--base", "HEAD^", "--check", "true", "--json")
		w.contains(r.why(), "this path is protected")
		w.contains(w.exits(2, "init").stderr, name+" is there already")
		w.git("rm", "-q", name)
	}
}

func TestUncommittedDefaultsProtectAndAreExamined(t *testing.T) {
	w := newWorld(t, answerProject, turns(fix, done))
	w.write(files{"r1.yaml": protectsAnswer + "checks: [test -f answer.txt]\n"})
	w.contains(w.r1("doctor").stdout, "check: test -f answer.txt", "a mission reads it from HEAD")
	w.contains(w.ends(contracts.Rejected, simple()...).why(), "this path is protected")

	w.write(files{"r1.yaml": "chekcs: [make]\n"})
	w.contains(w.r1("doctor").stdout, "r1.yaml:1", "chekcs")
}

func TestAServersPolicyIsFoundUnderAnyOfItsNames(t *testing.T) {
	w := newWorld(t, answerProject, nil)
	w.env = append(w.env, "R1_TOKEN=Zk3vQ8mN2xLp7RwT5yHb9cJd")
	w.write(files{"../.config/r1/server.yml": "no_such_key: 1\n"})
	w.contains(w.exits(2, "serve", "--listen", "127.0.0.1:0").stderr, "server.yml", "no_such_key")
}

func TestARevocationThatFailsSaysSo(t *testing.T) {
	w := newWorld(t, answerProject, nil)
	w.exits(0, "list")
	w.must(os.WriteFile(w.home+"/allowed", nil, 0o644))
	r := w.exits(2, "allow", "--revoke")
	w.contains(r.stderr, "the grants still stand")
	w.lacks(r.stdout+r.stderr, "is granted nothing")
}
