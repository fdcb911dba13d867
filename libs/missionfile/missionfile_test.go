package missionfile

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/r1/r1/contracts"
)

const sample = `# A comment.
goal: |
  Add retries
  to the client
setup: npm ci
checks:
  - &suite npm test
  - true
  - {kind: content_match, path: README.md, pattern: "retr(y|ies)", advisory: yes}
  - {command: make lint, timeout: 2m}
hidden_checks: []
protected: [.github/**]
env: [DATABASE_URL]
budget: {usd: 0, minutes: 1.5, turns: 20}
tasks:
  - {id: 1.10, goal: Write the back-off, checks: [*suite]}
  - {id: wire, goal: Use it, after: [1.10]}
`

func TestParseAsPeopleSaveIt(t *testing.T) {
	shell := func(command string) contracts.CheckRequest {
		return contracts.CheckRequest{Kind: contracts.ShellCheck, Command: command}
	}
	lint := shell("make lint")
	lint.Seconds = 120
	want := File{Submission: contracts.Submission{
		Goal: "Add retries\nto the client", Setup: []string{"npm ci"}, Protected: []string{".github/**"},
		Grants: contracts.Grants{Env: []string{"DATABASE_URL"}},
		Checks: []contracts.CheckRequest{
			shell("npm test"), shell("true"),
			{Kind: contracts.ContentCheck, Path: "README.md", Pattern: "retr(y|ies)", Advisory: true},
			lint,
		},
		Budget: contracts.Limits{USD: new(0.0), Minutes: 1.5, Turns: 20},
		Tasks: []contracts.TaskRequest{
			{ID: "1.10", Goal: "Write the back-off", Checks: []contracts.CheckRequest{shell("npm test")}},
			{ID: "wire", Goal: "Use it", After: []string{"1.10"}},
		},
	}}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"plain": sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "BOM": "\uFEFF" + sample,
		"UTF-16": wide, "markers": "---\n" + sample + "...\n",
	} {
		if got, err := Parse("m.yaml", []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v\n got %+v\nwant %+v", name, err, got, want)
		}
	}
}

func TestFaultsGiveTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"goal: x\nchekcs: [a]":                       `m.yaml:2: unknown key "chekcs"`,
		"goal: x\ngoal: y":                           "keep one of the two",
		"checks:\n\u00a0\u00a0- make test":           "m.yaml:2: this is not read as a list",
		"goal: Fix this: now":                        "m.yaml:1:",
		"goal: x\nchecks: [a":                        "m.yaml:2:",
		"goal:\u00a0x\nchecks: [a]":                  "no-break spaces",
		"```yaml\ngoal: x\n```":                      "remove the code fence",
		"- a":                                        "m.yaml:1: expected keys",
		"budget:\n  usd: -1":                         "m.yaml:2: expected a number",
		"budget:\n  usd: .inf":                       "m.yaml:2: expected a number",
		"budget:\n  turns: 0":                        "m.yaml:2: expected a whole number",
		"checks:\n  - a\n  - {kind: magic}":          `m.yaml:3: unknown kind "magic"`,
		"checks:\n  - {kind: file_exists, path: /x}": "m.yaml:2: a file_exists check needs a path inside",
		"checks:\n  - ! grep -q TODO src":            "m.yaml:2:",
		"checks:\n  - ''":                            "m.yaml:2: a shell check needs a command",
		"env: [A=b]":                                 "m.yaml:1: give only a variable's name",
		"protected:\n  - *.lock":                     "m.yaml:2:",
		"goal: a\n---\ngoal: b":                      "m.yaml:3: a second YAML document",
		"tasks:\n  - {id: a, goal: x}\n  - {id: b, goal: y, after: [c]}":             `m.yaml:3: task "b" comes after "c"`,
		"tasks:\n  - {id: a, goal: x, after: [b]}\n  - {id: b, goal: y, after: [a]}": "m.yaml:2: tasks wait for each other",
	} {
		if _, err := Parse("m.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if _, err := ParseDefaults("r1.yaml", []byte("hidden_checks: [x]")); err == nil {
		t.Error("r1.yaml may hold hidden checks")
	}
}

func TestTextThatYAMLCutsShortIsPointedOut(t *testing.T) {
	for text, want := range map[string]int{
		"goal: fix issue #12, and more": 1, "tasks:\n  - close #7": 1, "goal: make it #fff": 1,
		"checks:\n  - make test #slow": 0,
		"goal: fix it # soon":          0,
		"goal: 'fix #12' #soon":        0,
		"goal: |\n  fix #12\n#soon":    0,
		"goal: x\n#checks: [a]":        0,
	} {
		if f, err := Parse("m.yaml", []byte(text)); err != nil || len(f.Warnings) != want {
			t.Errorf("%q: got %q, %v", text, f.Warnings, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("a: &a\n  <<: *a\nbudget: *a")
	f.Add("# only a comment")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse("m.yaml", []byte(text)); err != nil && !strings.HasPrefix(err.Error(), "m.yaml:") {
			t.Errorf("no position in %v", err)
		}
	})
}
