package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// word is one as text.Word writes it.
const word = `(?:[\w./=:-]|'[^']*'|\\')+`

// ourCommand is the form that r1 writes. A longer command that calls r1 is the user's own.
var ourCommand = lazy.Regexp(`^` + word + ` antitrunc hook( ` + word + `)?$`)

// InstallStop makes a settings file of Claude Code or Codex run a command as its Stop hook, or with no command stops it
// doing so. All else in the file stays as it was, and in its order.
func InstallStop(path, command string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	data, err := disk.ReadInput(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if command == "" && !bytes.Contains(data, []byte(" antitrunc hook")) {
		return nil
	}
	settings := cmp.Or(strings.TrimSpace(text.Decode(data)), "{}")
	if err := checkForm(settings); err != nil {
		const format = "%s was left alone, since it is not in the form expected (%w); correct it, and install again"
		return fmt.Errorf(format, path, err)
	}
	settings = withStop(settings, command)
	if len(gjson.Parse(settings).Map()) == 0 {
		return os.Remove(path)
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode()
	}
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(settings+"\n"), "", "  "); err != nil {
		return err
	}
	return disk.WriteMode(path, out.Bytes(), mode)
}

func checkForm(settings string) error {
	if !strings.HasPrefix(settings, "{") {
		return errors.New("expected an object")
	}
	var form struct {
		Hooks struct{ Stop []struct{ Hooks []struct{} } }
	}
	return json.Unmarshal([]byte(settings), &form)
}

// withStop takes r1's hooks out of some settings, with whatever that leaves empty, and adds the command if there is
// one. Its edits cannot fail, since the form has been checked.
func withStop(settings, command string) string {
	remove := func(path string) { settings, _ = sjson.Delete(settings, path) }
	for g, group := range slices.Backward(gjson.Get(settings, "hooks.Stop").Array()) {
		hooks := group.Get("hooks").Array()
		for h, hook := range slices.Backward(hooks) {
			if ourCommand.MatchString(hook.Get("command").Str) {
				remove(fmt.Sprintf("hooks.Stop.%d.hooks.%d", g, h))
			}
		}
		if path := fmt.Sprint("hooks.Stop.", g); len(hooks) > 0 && gjson.Get(settings, path+".hooks.#").Int() == 0 {
			remove(path)
		}
	}
	if command != "" {
		group, _ := sjson.Set(`{"hooks":[{"type":"command","command":"","timeout":30}]}`, "hooks.0.command", command)
		if !gjson.Get(settings, "hooks.Stop").IsArray() {
			settings, _ = sjson.SetRaw(settings, "hooks.Stop", "[]")
		}
		settings, _ = sjson.SetRaw(settings, "hooks.Stop.-1", group)
	}
	if len(gjson.Get(settings, "hooks.Stop").Array()) == 0 {
		remove("hooks.Stop")
	}
	if len(gjson.Get(settings, "hooks").Map()) == 0 {
		remove("hooks")
	}
	return settings
}
