package hook

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/text/lazy"
)

const (
	mark = " # added by r1 antitrunc install\n"
	// aside is the folder for a hook that is not a shell script, which a new script then calls.
	aside = "before-r1"
	// bare and chained are what the scripts that r1 makes hold besides its line.
	bare    = "#!/bin/sh\n"
	chained = bare + `exec "$(dirname "$0")/` + aside + `/post-commit" "$@"` + "\n"
)

var (
	shellScript = lazy.Regexp(`\A#!.*\b(ba|da|z|k)?sh\b[^\r\n]*\n`)
	ourLine     = lazy.Regexp(`(?m)^.*` + mark)
	// ownPath is how a script finds the files beside it. Its name alone, ownName, is the same after a move.
	ownPath = lazy.Regexp(`\$\{?(0|BASH_SOURCE)\b|__(file|FILE|dir)__|__(dir|file)name|argv\[0\]|FindBin`)
	ownName = lazy.Regexp(`basename[ ("-]*\$\{?0|\$\{0##\*/\}`)
)

// InstallPostCommit makes the post-commit hook in a folder run a command first, or with no command stops it doing so.
func InstallPostCommit(dir, command string) (path string, err error) {
	path, moved := filepath.Join(dir, "post-commit"), filepath.Join(dir, aside, "post-commit")
	info, err := os.Lstat(path)
	data, _ := os.ReadFile(path)
	script, mode := ourLine().ReplaceAllString(string(data), ""), fs.FileMode(0o755)
	switch ours := script != string(data); {
	case command == "" && !ours:
		return path, nil
	case command == "" && script == bare:
		return path, os.Remove(path)
	case command == "" && script == chained:
		return path, errors.Join(move(moved, path), os.Remove(filepath.Dir(moved)))
	case errors.Is(err, fs.ErrNotExist):
		script = bare
	case err != nil:
		return path, err
	case info.Mode().IsRegular() && info.Mode()&0o100 == 0:
		return path, fmt.Errorf("%s is not executable, so git ignores it, "+
			"and adding to it would switch it on; remove it or chmod +x it", path)
	case info.Mode().IsRegular() && shellScript.MatchString(script):
		mode = info.Mode()
	case !strings.Contains(script, "\x00") && ownPath.MatchString(ownName().ReplaceAllString(script, "")):
		return path, fmt.Errorf("%s was left alone, since it may find files by its own path, "+
			"and r1 would have to move it; have it run: %s", path, command)
	default:
		if _, err := os.Lstat(moved); err == nil {
			return path, fmt.Errorf("both %s and %s exist; remove the one that is out of date", path, moved)
		}
		script, err = chained, move(path, moved)
		if err != nil {
			return path, err
		}
	}
	if first := shellScript().FindString(script); command != "" { // At the top, since the rest may exit.
		script = first + command + " </dev/null || true" + mark + strings.TrimPrefix(script, first)
	}
	return path, disk.WriteMode(path, []byte(script), mode)
}

// move renames a file, and keeps a link pointing where it did.
func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	target, err := os.Readlink(from)
	if err != nil || filepath.IsAbs(target) {
		return os.Rename(from, to)
	}
	if target, err = filepath.Rel(filepath.Dir(to), filepath.Join(filepath.Dir(from), target)); err != nil {
		return err
	}
	_ = os.Remove(to) // It is r1's own script, if it is there.
	if err := os.Symlink(target, to); err != nil {
		return err
	}
	return os.Remove(from)
}
