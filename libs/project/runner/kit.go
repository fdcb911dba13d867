package runner

import (
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/text"
)

//go:embed assets/*
var assets embed.FS

// Options say how the tests of one run are to be treated.
type Options struct {
	// Only narrows the run to some tests or suites, as far as the runner allows.
	// Such a run plants nothing, and its runners exit 0.
	Only []ID `json:"only,omitempty"`
	// Excused failures are recorded, but kept out of a runner's exit code.
	Excused []ID `json:"excused,omitempty"`
	// Unmarked hides the signs by which code can tell that it is under test.
	Unmarked bool `json:"unmarked,omitempty"`
	// Late holds new content for some of the repository's files. It is put in place only when
	// a runner starts, so that a linter before it sees the originals. The caller restores them.
	Late map[string][]byte `json:"late,omitempty"`
}

// order is what a shim is told. Its paths are as the sandbox sees them.
type order struct {
	Options
	// Name is the random part of the planted test's name, in small letters.
	Name string `json:"name"`
	Root string `json:"root"`
	// Kit holds the shims and assets, and Out takes the reports.
	Kit string `json:"kit"`
	Out string `json:"out"`
}

// Kit is the shims for one run.
type Kit struct {
	// Env is what the check's environment needs.
	Env       []string
	tmp, name string
}

const maxReport = 256 << 20

// Install puts shims in a sandbox, given its layout from outside and from
// inside, this program's path there, and its environment.
func Install(host, inside sandbox.Layout, self string, getenv func(string) string, opts Options) (*Kit, error) {
	o := order{Options: opts, Name: randomName(), Root: inside.Work}
	folder := randomName()
	o.Kit, o.Out = filepath.Join(inside.Tools, folder), filepath.Join(inside.Tmp, folder)
	dir := filepath.Join(host.Tools, folder)
	sub, _ := fs.Sub(assets, "assets") // It is embedded.
	encoded, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	errs := []error{os.CopyFS(dir, sub), os.Mkdir(filepath.Join(dir, "bin"), 0o755), os.WriteFile(filepath.Join(dir, "order.json"), encoded, 0o644)}
	path := filepath.SplitList(strings.ReplaceAll(getenv("PATH"), inside.Work+"/", host.Work+"/"))
	for _, name := range slices.Sorted(maps.Keys(adapters)) {
		// A shim for a missing program would mislead a script that looks for it.
		if slices.ContainsFunc(path, func(dir string) bool { _, err := os.Lstat(filepath.Join(dir, name)); return err == nil }) {
			script := fmt.Sprintf("#!/bin/sh\nexec %s %s %s %s \"$@\"\n", text.Quote(self), shimArg, text.Quote(o.Kit), name)
			errs = append(errs, os.WriteFile(filepath.Join(dir, "bin", name), []byte(script), 0o755))
		}
	}
	env := []string{"PATH=" + o.Kit + "/bin:" + getenv("PATH"), "PYTHONPATH=" + o.pythonPath(getenv("PYTHONPATH"))}
	return &Kit{env, host.Tmp, folder}, errors.Join(errs...)
}

func randomName() string {
	letters := []byte(rand.Text()[:12])
	for i, c := range letters {
		letters[i] = 'a' + c%26
	}
	return string(letters)
}

// Collect returns what the shims recorded. Every process of the run must be dead.
func (k *Kit) Collect() (all Report) {
	tmp, err := os.OpenRoot(k.tmp)
	if err != nil {
		return all
	}
	defer tmp.Close()
	names, _ := fs.Glob(tmp.FS(), k.name+"/*.report")
	for _, name := range names {
		var r Report
		// A report that cannot be read is lost, which the gate notices.
		if data, err := disk.ReadFile(tmp, name, maxReport); err == nil && json.Unmarshal(data, &r) == nil {
			all.merge(r)
		}
	}
	return all
}
