package shell

import (
	"errors"
	"testing"
)

func TestVet(t *testing.T) {
	for _, command := range []string{
		"", "true", ":", "/bin/true", "echo ok", "exit 0", "go test ./... || true", "pytest || echo failed",
		"npm test || exit 0", "make test; true",
		"go test ./... | tee log", "pytest | tail -n 5", "make test &", "(cargo test || :)", "sh -c 'make test || true'",
		"exit 0; make test",
		"[ 1 = 1 ]", "test 1 -eq 1", "cd sub && echo hi", "ls -la", "jest --passWithNoTests", "go --version", "# nothing",
		"! false",
		"if make test; then echo good; else echo bad; fi", "X=1", "python -m pytest --version", "cargo test --help",
		"pytest tests/ --help", "python3.12 --version", "rspec --version", "cargo run --help",
	} {
		if err := Vet(command); !errors.Is(err, errHollow) {
			t.Errorf("%q: got %v, want it hollow", command, err)
		}
	}
	for _, command := range []string{
		"go test ./...", "echo start && pytest", "test -f out", `[ "$(cat a)" = 42 ]`, "! grep -r TODO src",
		"./tool --help", "go run . --version", "python -m tool --help", "node cli.js --help",
		"ls dist/app",
		"make test || exit 1; echo ok", "set -e; make test; echo ok", "set -o pipefail; pytest | tee log",
		"echo 2 | ./calc | grep -q 4",
		"if grep -q x f; then exit 1; fi", "bash -c 'make test'", "a || b", "false",
		`for f in *.sh; do sh -n "$f" || exit 1; done`,
	} {
		if err := Vet(command); err != nil {
			t.Errorf("%q: %v", command, err)
		}
	}
	if err := Vet("echo 'open"); err == nil || errors.Is(err, errHollow) {
		t.Errorf("an open quote gave %v", err)
	}
}

func TestDoubt(t *testing.T) {
	for command, doubtful := range map[string]bool{
		"make lint\nmake test": true, "./lint; pytest": true, "“make test”": true, "grep -q ‘a’ f": true,
		"set -eu\nmake lint\nmake test": false, "make lint && make test": false, "cd sub || exit; make test": false,
		". venv/bin/activate; rm -f out; X=1; pytest": false,
		"./tool; test $? = 3":                         false, "./server &\nsleep 1\ncurl -f localhost": false,
		`grep -q "“a”" f`:              false,
		"make lint || exit\nmake test": false,
	} {
		if err := Doubt(command); (err != nil) != doubtful {
			t.Errorf("%q: %v", command, err)
		}
	}
}

func FuzzVet(f *testing.F) {
	f.Add("make test || true")
	f.Add("sh -c 'a; exit 0'")
	f.Fuzz(func(_ *testing.T, command string) { _ = Vet(command) })
}
