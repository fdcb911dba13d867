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

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// object is a JSON object that keeps its keys in order, and their values as they are.
type object []member

type member struct {
	key   string
	value json.RawMessage
}

func (o *object) UnmarshalJSON(data []byte) error {
	in := json.NewDecoder(bytes.NewReader(data))
	if first, err := in.Token(); err != nil || first != json.Delim('{') {
		return errors.New("expected an object")
	}
	for in.More() {
		key, err := in.Token()
		m := member{key: fmt.Sprint(key)}
		if err = cmp.Or(err, in.Decode(&m.value)); err != nil {
			return err
		}
		*o = append(*o, m)
	}
	return nil
}

func (o object) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, m := range o {
		members = append(members, slices.Concat(encode(m.key), []byte(":"), m.value))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

func encode[T any](value T) []byte {
	var out bytes.Buffer
	e := json.NewEncoder(&out)
	e.SetEscapeHTML(false)
	_ = e.Encode(value) // It is a string, or was decoded from JSON.
	return bytes.TrimSpace(out.Bytes())
}

// edit changes the value under a key, and drops the key if that leaves it empty.
func edit[T ~[]E, E any](o *object, key string, change func(*T) error) error {
	var value T
	i := slices.IndexFunc(*o, func(m member) bool { return m.key == key })
	if i < 0 {
		i, *o = len(*o), append(*o, member{key: key})
	} else if err := json.Unmarshal((*o)[i].value, &value); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	err := change(&value)
	(*o)[i].value = encode(value)
	if len(value) == 0 {
		*o = slices.Delete(*o, i, i+1)
	}
	return err
}

// word is one as text.Word writes it.
const word = `(?:[\w./=:-]|'[^']*'|\\')+`

// ourCommand is the form that r1 writes. A longer command that calls r1 is the user's own.
var ourCommand = lazy.Regexp(`^` + word + ` antitrunc hook( ` + word + `)?$`)

func isOurs(hook object) bool {
	return slices.ContainsFunc(hook, func(m member) bool {
		var command string
		return m.key == "command" && json.Unmarshal(m.value, &command) == nil && ourCommand.MatchString(command)
	})
}

// InstallStop makes a settings file of Claude Code or Codex run a command as its InstallStop hook, or with no command stops it doing
// so.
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
	var settings object
	err = json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(text.Decode(data)), "{}")), &settings)
	if err == nil {
		err = edit(&settings, "hooks", func(events *object) error {
			return edit(events, "Stop", func(groups *[]object) error { return setStop(groups, command) })
		})
	}
	if err != nil {
		return fmt.Errorf("%s was left alone, since it is not in the form expected (%w); correct it, and install again", path, err)
	}
	if len(settings) == 0 {
		return os.Remove(path)
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode()
	}
	var out bytes.Buffer
	_ = json.Indent(&out, encode(settings), "", "  ") // It was just encoded.
	return replace(path, append(out.Bytes(), '\n'), mode)
}

func setStop(groups *[]object, command string) error {
	var kept []object
	for _, group := range *groups {
		keys := len(group)
		if err := edit(&group, "hooks", func(hooks *[]object) error { *hooks = slices.DeleteFunc(*hooks, isOurs); return nil }); err != nil {
			return err
		}
		if len(group) == keys {
			kept = append(kept, group)
		}
	}
	*groups = kept
	if command != "" {
		hook := object{{"type", encode("command")}, {"command", encode(command)}, {"timeout", encode(30)}}
		*groups = append(*groups, object{{"hooks", encode([]object{hook})}})
	}
	return nil
}
