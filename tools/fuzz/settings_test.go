package fuzz

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/hosted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/project/shell"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/skill/prove"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/antitrunc/hook"
	"github.com/r1/r1/services/executor/outside"
	"github.com/r1/r1/services/gateway"
)

// named requires that an error says which file is at fault.
func named(t *testing.T, err error) {
	if err != nil && !strings.Contains(err.Error(), "the-file") {
		t.Errorf("the error names no file: %v", err)
	}
}

func FuzzSettings(f *testing.F) {
	for _, seed := range []string{
		"repository: example.com/a\nchecks: [make test]\nisolation: [bubblewrap]\n", "tasks:\n- {id: a, goal: Do it, after: [b], checks: [make]}\n",
		"capabilities:\n  network: {allow_domains: ['*.example.com']}\n  shell: {allow_commands: [git log *]}\n", "caps: {person: 25, people: {a: 1}}\nlimits: {running: 3}\n",
		"openai/local\t1\t2\t0.1\t1\t8000\t1000\n", "mine:\n  command: agent \"$PROMPT\"\n", `{"mcpServers": {"a": {"command": "a", "env": {"A": "${B}"}}}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := missionfile.ParsePolicy("the-file", data)
		named(t, err)
		_, err = missionfile.ParsePlan("the-file", data)
		named(t, err)
		_, err = prove.ParseConstitution("the-file", data)
		named(t, err)
		named(t, llm.Table{}.Read("the-file", text.Decode(data)))
		_, _ = gateway.ParsePolicy(data, llm.BuiltIn(), "")
	})
}

func FuzzFilesOfOtherPrograms(f *testing.F) {
	f.Add([]byte(`{"model": "a", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}`))
	f.Add([]byte(`{"mcpServers": {"a": {"command": "a", "env": {"A": "${B}"}}}}`))
	f.Add([]byte("mine:\n  command: agent\n"))
	path := filepath.Join(f.TempDir(), "the-file")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		named(t, outside.Servers{}.Read(path))
		_, _ = hosted.Find("mine", "openai/a", []string{path})
		err := hook.InstallStop(path, "r1 antitrunc hook")
		if after, _ := os.ReadFile(path); err != nil && !bytes.Equal(after, data) || err == nil && (!json.Valid(after) || !bytes.Contains(after, []byte("r1 antitrunc hook"))) {
			t.Errorf("installing a hook gave %v, and left %q", err, after)
		}
	})
}

func FuzzNames(f *testing.F) {
	for _, seed := range []string{"tools@1.2.3", "git@example.com:a/b.git", "https://me:secret@example.com/a", "verify/a/b", "localhost:5432", "make test || true", "sh -c 'a; exit 0'"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if need, err := pack.ParseNeed(s); err == nil && strings.Contains(need.Name, "..") && !filepath.IsLocal(need.Name) {
			t.Errorf("%q leaves its folder", need.Name)
		}
		if w := mission.ParseWork(s); !strings.HasPrefix(s+"//", w.String()) {
			t.Errorf("%q reads as %q", s, w)
		}
		one := []string{s}
		_, _, _ = git.Place(s), shell.Vet(s), grant.Vet(contracts.Grants{Env: one, Files: one, Hosts: one, Endpoints: one})
	})
}

func FuzzText(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\r\x00\n\x00"), 5)
	f.Add([]byte("TOKEN=abcdefgh12345678\n\x1b[31mrouge é\u202e sk-ant-0123456789abcdef"), 20)
	f.Fuzz(func(t *testing.T, data []byte, limit int) {
		decoded := text.Decode(data)
		line := text.Line(decoded, 8+int(uint(limit)%100))
		if !utf8.ValidString(line) || strings.ContainsAny(line, "\x1b\n\r\x00") || strings.ContainsRune(text.Plain(decoded), '\x1b') {
			t.Errorf("%q can command a terminal", line)
		}
		quoted, _ := json.Marshal(decoded)
		if masked := secret.Mask(string(quoted)); !json.Valid([]byte(masked)) {
			t.Errorf("masking broke %s into %s", quoted, masked)
		}
		held := secret.HoldFile(data)
		var streamed bytes.Buffer
		w := held.Writer(&streamed)
		for piece := range slices.Chunk(data, 1+int(uint(limit)%7)) {
			_, _ = w.Write(piece)
		}
		w.Close()
		if !bytes.Equal(held.Redact(data), data) && bytes.Equal(streamed.Bytes(), data) {
			t.Errorf("a credential got through in pieces: %q", data)
		}
	})
}

func FuzzLock(f *testing.F) {
	f.Add(`{"version": 1, "packs": [{"name": "a", "version": "1.0.0", "digest": "sha256:00", "source": "file"}]}`)
	f.Fuzz(func(t *testing.T, lock string) {
		items, err := install.Read(folder.Of("the-file", map[string]string{install.LockFile: lock}), pack.Trust{})
		named(t, err)
		for _, item := range install.WithDependencies(items) {
			if !filepath.IsLocal(item.Name) || item.Err == nil {
				t.Errorf("%q leaves the shelf, or can be used with no files", item.Name)
			}
		}
	})
}

func FuzzStopHook(f *testing.F) {
	f.Add([]byte(`{"timestamp": "2026-01-02T03:04:05Z", "type": "assistant", "message": {"content": [{"text": "I'll stop here."}]}}`+"\n"), []byte("- [ ] a in a.go\n- [x] b\n"))
	f.Fuzz(func(t *testing.T, transcript, plan []byte) {
		dir := t.TempDir()
		if err := errors.Join(os.WriteFile(dir+"/transcript", transcript, 0o600), os.WriteFile(dir+"/PLAN.md", plan, 0o600)); err != nil {
			t.Fatal(err)
		}
		stop := hook.Hook{State: dir + "/state", Plan: "PLAN.md"}
		for blocks := 0; ; blocks++ {
			answer, err := stop.Answer(t.Context(), hook.Input{Dir: dir, Transcript: dir + "/transcript", Active: blocks > 0})
			if err != nil || blocks > 3 || strings.Contains(answer.Message(), "\x1b") {
				t.Fatalf("after %d blocks: %+v, %v", blocks, answer, err)
			} else if answer.Decision != hook.Blocked {
				return
			}
		}
	})
}
