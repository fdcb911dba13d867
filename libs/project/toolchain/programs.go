package toolchain

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/shell"
	"github.com/r1/r1/libs/secret"
)

// A folder on PATH may hold anything: the user's own scripts, notes, or a whole repository. So it is lent program by
// program, unless it belongs to the system or to an installation.

// toolName returns the pattern of the scripts that are lent for their name, as a toolchain's launcher or a wrapper.
var toolName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + known().Programs.Group() + `$`) })

// maxScript is how much of a script is read.
const maxScript = 64 << 10

// inspect returns a script's text, or reports that the file is compiled. It is not ok unless it is a plain file.
func inspect(path string) (script string, compiled, ok bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", false, false
	}
	file, err := os.Open(path)
	if err != nil {
		return "", false, false
	}
	defer file.Close()
	start := make([]byte, 4)
	n, _ := io.ReadFull(file, start) // A shorter file is a script.
	if project.IsCompiled(start[:n]) {
		return "", true, true
	}
	content, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start[:n]), file), maxScript))
	return string(content), false, err == nil
}

// isProgram reports whether a file outside any installation is a tool, and not the user's own work. A script that is
// wanted by name is one, unless it holds a credential.
func isProgram(path string, wanted bool) bool {
	script, compiled, ok := inspect(path)
	if !ok || !executable(path) && !strings.Contains(filepath.Base(path), ".so") {
		return false // A core dump starts as a program does.
	}
	if compiled {
		return true
	}
	hasMark := func(mark string) bool { return strings.Contains(script, mark) }
	return (wanted || slices.ContainsFunc(known().LauncherMarks, hasMark)) && !secret.InScript(script)
}

func executable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// crowded is the number of entries at which a folder is read no further.
const crowded = 500

// allowPrograms allows the programs in a folder on PATH.
func (h *Host) allowPrograms(dir string) {
	whole := h.readable(dir)
	for _, name := range candidates(dir, whole) {
		h.allowProgram(filepath.Join(dir, name), toolName().MatchString(name))
	}
}

// candidates lists what may be a program in a folder. If that is readable, only its links can lead to more.
func candidates(dir string, onlyLinks bool) (names []string) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(crowded) // Those that were read will do.
	if len(entries) == crowded && onlyLinks {
		return known().Chief
	}
	if len(entries) == crowded {
		rest, _ := folder.ReadDir(0)
		entries = append(entries, rest...)
	}
	for _, e := range entries {
		isLink := e.Type()&os.ModeSymlink != 0
		skimmed := len(entries) > 4*crowded && !toolName().MatchString(e.Name())
		if (isLink || !onlyLinks && !e.IsDir()) && !skimmed {
			names = append(names, e.Name())
		}
	}
	slices.Sort(names)
	return names
}

// allowProgram allows a program, each link on the way to it, and the installations around those.
func (h *Host) allowProgram(program string, wanted bool) {
	const maxLinks = 16
	chain := []string{program}
	for range maxLinks {
		target, err := os.Readlink(program)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(realPath(filepath.Dir(program)), target)
		}
		program = target
		chain = append(chain, program)
		if !isSystem(program) && executable(program) {
			h.allowAround(program)
		}
	}
	if !isSystem(program) && !h.readable(realPath(program)) && !isProgram(program, wanted) {
		return
	}
	for _, step := range chain {
		if !h.readable(step) {
			h.allow(step)
		}
	}
}

// allowAround allows the installation that a program is part of, if it is part of one.
func (h *Host) allowAround(program string) {
	for _, folder := range known().PackageFolders {
		if above, _, ok := strings.Cut(program, "/"+folder+"/"); ok {
			h.allowPackages(above + "/" + folder)
			return
		}
	}
	if !h.allowInstallation(filepath.Dir(filepath.Dir(program))) {
		h.allowInstallation(filepath.Dir(program))
	}
}

// AllowNamed makes readable the scripts on PATH that some commands start by name.
func (h *Host) AllowNamed(commands ...string) {
	for _, command := range commands {
		for _, name := range shell.Programs(command) {
			if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
				name = filepath.Join(h.machine.Home, rest)
			}
			for _, dir := range h.machine.Path {
				program := filepath.Join(dir, filepath.Base(name))
				if (name == program || name == filepath.Base(name)) && executable(program) {
					h.allowProgram(program, true)
					break
				}
			}
		}
	}
}
