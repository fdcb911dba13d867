package e2e

import (
	"encoding/binary"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/r1/r1/libs/llm/scripted"
)

// savings are the ways in which editors save a text.
var savings = map[string]func(string) string{
	"CRLF":              func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"a byte-order mark": func(s string) string { return "\uFEFF" + s },
	"UTF-16 from Notepad": func(s string) string {
		return utf16Of(binary.LittleEndian, "\uFEFF"+strings.ReplaceAll(s, "\n", "\r\n"))
	},
	"big-endian UTF-16":       func(s string) string { return utf16Of(binary.BigEndian, "\uFEFF"+s) },
	"UTF-16 with no mark":     func(s string) string { return utf16Of(binary.LittleEndian, s) },
	"Windows-1252":            func(s string) string { return strings.NewReplacer("é", "\xe9", "ü", "\xfc").Replace(s) },
	"tabs":                    func(s string) string { return strings.ReplaceAll(s, "\n  ", "\n\t") },
	"no end to its last line": func(s string) string { return strings.TrimSuffix(s, "\n") },
}

func utf16Of(order binary.AppendByteOrder, s string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]struct {
		content string
		args    []string
	}{
		"mission.yaml": {"goal: Réparer the menü\nchecks:\n  - sh check.sh\n",
			[]string{"run", "--no-plan", "-f", "../mission.yaml"}},
		"plan.md": {"# Plan\n\n- [ ] Réparer the menü\n  in `answer.txt`\n",
			[]string{"run", "--no-plan", "--check", "sh check.sh", "--tasks-from", "../plan.md"}},
		"own/tone/SKILL.md": {"---\nname: tone\ndescription: >\n  How to write\n---\nRéparer the menü\n",
			[]string{"run", "fix it", "--no-plan", "--check", "sh check.sh", "--skills", "../own"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, answerProject, turns(scripted.Blocked("It has been read.")))
			for how, save := range savings {
				w.write(files{"../" + name: save(kind.content)})
				before := len(w.model.Requests())
				r := w.r1(kind.args...)
				read := slices.ContainsFunc(w.model.Requests()[before:], func(r scripted.Request) bool {
					return strings.Contains(r.Text(), "Réparer the menü")
				})
				cause := map[string]string{"tabs": "tab", "Windows-1252": "UTF-8", "UTF-16 with no mark": "UTF-8"}[how]
				explained := cause != "" && strings.Contains(r.stderr, cause) && strings.Contains(r.stderr, filepath.Base(name))
				if !read && !explained {
					t.Errorf("with %s it is neither read nor refused with its cause:\n%s", how, r.stderr)
				}
			}
		})
	}
}

func TestInputPastItsLimitIsRefused(t *testing.T) {
	w := newWorld(t, answerProject, turns(done))
	w.write(files{
		"../deep.yaml": "goal: " + strings.Repeat("[", 100_000),
		"../long.yaml": "checks:\n" + strings.Repeat("- make test\n", 1<<20),
		"../long.md":   strings.Repeat("- [ ] Do it\n", 1<<20),
	})
	indented := ""
	for i := range 200 {
		indented += strings.Repeat(" ", i) + "a:\n"
	}
	w.write(files{"../indented.yaml": indented, "../wide.yaml": strings.Repeat("a: b\n", 40_000)})
	for _, args := range [][]string{
		{"run", "-f", "../indented.yaml"}, {"run", "-f", "../wide.yaml"},
		{"run", "-f", "/dev/zero"}, {"run", "-f", "../deep.yaml"}, {"run", "-f", "../long.yaml"},
		{"run", "--tasks-from", "/dev/zero"}, {"run", "--tasks-from", "../long.md"},
		{"receipt", "verify", "/dev/zero", "--trust", "/dev/zero"}, {"ledger", "verify", "--since", "/dev/zero"},
	} {
		r := w.exits(2, args...)
		w.contains(r.stderr, "limit of")
	}
	equal(w, "requests", len(w.model.Requests()), 0)
}
