package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const ours = "r1 antitrunc hook"

func TestInstallingKeepsTheRestOfTheSettingsAndCanBeUndone(t *testing.T) {
	const (
		own   = `{"type":"command","command":"make lint && r1 antitrunc hook"}`
		group = `{"hooks":[{"type":"command","command":"r1 antitrunc hook","timeout":30}]}`
	)
	for before, want := range map[string]string{
		`{"z":"<é>","a":1.50}`:                         `{"z":"<é>","a":1.50,"hooks":{"Stop":[` + group + `]}}`,
		`{"hooks":{"Start":[]},"a":1}`:                 `{"hooks":{"Start":[],"Stop":[` + group + `]},"a":1}`,
		`{"hooks":{"Stop":[{"hooks":[` + own + `]}]}}`: `{"hooks":{"Stop":[{"hooks":[` + own + `]},` + group + `]}}`,
	} {
		path := filepath.Join(t.TempDir(), "settings.json")
		after := func(command string) string {
			if err := InstallStop(path, command); err != nil {
				t.Fatal(err)
			}
			var compact bytes.Buffer
			data, _ := os.ReadFile(path)
			_ = json.Compact(&compact, data)
			return compact.String()
		}
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		if once, twice := after(ours), after(ours); once != want || twice != want {
			t.Errorf("%s became %s, and then %s", before, once, twice)
		}
		if undone := after(""); undone != before {
			t.Errorf("%s came back as %s", before, undone)
		}
	}
}

func TestSettingsThatHeldOnlyTheHookAreRemoved(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".claude", "settings.json")
	if err := errors.Join(InstallStop(path, ours), InstallStop(path, "")); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the file is still there: %v", err)
	}
}

func FuzzInstallStop(f *testing.F) {
	for _, seed := range []string{
		`{"model": "a", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}`,
		`{"hooks": null}`, `{"hooks": {"Stop": null}}`, `{"hooks": []}`, `{"hooks": {"Stop": {}}}`, "null", "mine:\n",
	} {
		f.Add([]byte(seed))
	}
	path := filepath.Join(f.TempDir(), "settings.json")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		err := InstallStop(path, ours)
		after, _ := os.ReadFile(path)
		installed := json.Valid(after) && bytes.Contains(after, []byte(ours))
		if err != nil && !bytes.Equal(after, data) || err == nil && !installed {
			t.Errorf("installing a hook gave %v, and left %q", err, after)
		}
	})
}

func FuzzStopHook(f *testing.F) {
	const said = `{"timestamp": "2026-01-02T03:04:05Z", "type": "assistant", ` +
		`"message": {"content": [{"text": "I'll stop here."}]}}`
	f.Add([]byte(said+"\n"), []byte("- [ ] a in a.go\n- [x] b\n"))
	f.Fuzz(func(t *testing.T, transcript, plan []byte) {
		dir := t.TempDir()
		for name, content := range map[string][]byte{"transcript": transcript, "PLAN.md": plan} {
			if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		stop := Hook{State: dir + "/state", Plan: "PLAN.md"}
		for blocks := 0; ; blocks++ {
			answer, err := stop.Answer(t.Context(), Input{Dir: dir, Transcript: dir + "/transcript", Active: blocks > 0})
			if err != nil || blocks > 3 || strings.Contains(answer.Message(), "\x1b") {
				t.Fatalf("after %d blocks: %+v, %v", blocks, answer, err)
			}
			if answer.Decision != Blocked {
				return
			}
		}
	})
}
