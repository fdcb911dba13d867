package sandbox

import (
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/sandbox/inside"
)

// ownLibraries is where a session with an image has the host's libraries that this program needs.
const ownLibraries = "/r1/lib"

// showSelf returns the mounts that put this program at fixedSelf, and a command that starts it. An image may have
// another C library or none. So there, a program that is linked dynamically brings its own, and starts from a script.
func showSelf(exe string, spec Spec) (mounts []inside.Mount, start []string, _ error) {
	var linked linkage
	if spec.Image != nil {
		var err error
		if linked, err = ownLinkage(); err != nil {
			return nil, nil, fmt.Errorf("find the libraries of r1's own program: %w", err)
		}
	}
	if linked.loader == "" {
		return []inside.Mount{readOnly(exe, fixedSelf)}, []string{fixedSelf}, nil
	}
	loader, program := ownLibraries+"/loader", ownLibraries+"/r1"
	start = []string{loader, "--library-path", ownLibraries, program}
	script := filepath.Join(spec.Root, "self")
	mounts = []inside.Mount{readOnly(script, fixedSelf), readOnly(linked.loader, loader), readOnly(exe, program)}
	for name, file := range linked.libraries {
		mounts = append(mounts, readOnly(file, ownLibraries+"/"+name))
	}
	return mounts, start, disk.WriteProgram(script, []byte("#!/bin/sh\nexec "+strings.Join(start, " ")+` "$@"`+"\n"))
}

// linkage is what a program needs in order to start. It is empty for one that is linked statically.
type linkage struct {
	loader string
	// libraries gives the file of each, by the name that it is asked for under.
	libraries map[string]string
}

var ownLinkage = sync.OnceValues(func() (linked linkage, _ error) {
	program, err := elf.Open("/proc/self/exe")
	if err != nil {
		return linked, err
	}
	defer program.Close()
	i := slices.IndexFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if i < 0 {
		return linked, nil
	}
	loader, err := io.ReadAll(program.Progs[i].Open())
	if err != nil {
		return linked, err
	}
	linked = linkage{loader: strings.TrimRight(string(loader), "\x00"), libraries: map[string]string{}}
	loaded, err := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(loaded)) {
		if _, file, found := strings.Cut(line, " /"); found && strings.Contains(file, ".so") {
			file = "/" + strings.TrimSuffix(strings.TrimSpace(file), " (deleted)") // It may have been upgraded since.
			linked.libraries[libraryName(file)] = file
		}
	}
	return linked, err
})

func libraryName(file string) string {
	if library, err := elf.Open(file); err == nil {
		defer library.Close()
		if names, _ := library.DynString(elf.DT_SONAME); len(names) > 0 {
			return names[0]
		}
	}
	return filepath.Base(file)
}
