// Package cache keeps the cache folder of R1_HOME within a size. Everything in that folder can be made again.
package cache

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/r1/r1/libs/disk"
)

// Variable sets the limit, in MiB.
const Variable = "R1_CACHE_MIB"

// Without that, the limit is the lesser of a fixed size and a share of the disk.
const (
	defaultLimit = 5 << 30
	shareOfDisk  = 10
)

// Limit returns how many bytes the cache of a home may hold, given the value of Variable.
func Limit(home, setting string) (int64, error) {
	byDefault := min(defaultLimit, disk.Size(home)/shareOfDisk)
	if setting == "" {
		return byDefault, nil
	}
	mib, err := strconv.ParseUint(setting, 10, 32)
	if err != nil {
		return byDefault, fmt.Errorf("%s is %q; give a whole number of MiB, such as 2048", Variable, setting)
	}
	return int64(mib) << 20, nil
}

// About is the file that describes a folder in the cache. Whoever uses the folder holds a shared lock on it.
const About = "about.json"

// entryPatterns match the things that are dropped whole. The rest of the folder does not grow with use.
var entryPatterns = []string{"setup/*/*", "build/*/*", "results/*", "packs/*", "effects/*/*", "images/*"}

// sizesFile remembers the size of each entry that is a folder. Those do not change, and are slow to measure.
const sizesFile = "sizes.json"

type entry struct {
	Bytes int64
	Made  time.Time
	// used is later than Made if whoever uses a folder has touched its About since.
	used time.Time
}

// Trim drops a cache's oldest entries until it is within a limit, but none that is in use. It is a best effort.
func Trim(dir string, limit int64) {
	known := map[string]entry{}
	if data, err := os.ReadFile(filepath.Join(dir, sizesFile)); err == nil {
		_ = json.Unmarshal(data, &known) // What it lacks is measured.
	}
	entries, total := list(dir, known)
	oldestFirst := slices.SortedFunc(
		maps.Keys(entries),
		func(a, b string) int { return entries[a].used.Compare(entries[b].used) },
	)
	folders := map[string]entry{}
	for _, name := range oldestFirst {
		path := filepath.Join(dir, name)
		if total > limit && Drop(path) {
			total -= entries[name].Bytes
		} else if info, err := os.Lstat(path); err == nil && info.IsDir() {
			folders[name] = entries[name]
		}
	}
	if !maps.EqualFunc(folders, known, func(a, b entry) bool { return a.Made.Equal(b.Made) }) {
		data, _ := json.Marshal(folders) // It is plain data.
		_ = disk.Write(filepath.Join(dir, sizesFile), data)
	}
}

func list(dir string, known map[string]entry) (entries map[string]entry, total int64) {
	entries = map[string]entry{}
	for _, pattern := range entryPatterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are valid.
		for _, name := range names {
			info, err := os.Lstat(filepath.Join(dir, name))
			if err != nil {
				continue
			}
			e := known[name]
			if !e.Made.Equal(info.ModTime()) {
				e = entry{Bytes: disk.Usage(filepath.Join(dir, name)), Made: info.ModTime()}
			}
			e.used = e.Made
			if about, err := os.Lstat(filepath.Join(dir, name, About)); err == nil && about.ModTime().After(e.Made) {
				e.used = about.ModTime()
			}
			entries[name] = e
			total += e.Bytes
		}
	}
	return entries, total
}

// Drop deletes an entry unless it is in use, and reports whether it did.
func Drop(path string) bool {
	lockFile := filepath.Join(path, About)
	if filepath.Ext(path) == ".lock" {
		lockFile = path
	}
	if _, err := os.Stat(lockFile); err == nil {
		lock := flock.New(lockFile, flock.SetFlag(os.O_RDONLY))
		defer lock.Close()
		if free, _ := lock.TryLock(); !free || os.Remove(lockFile) != nil {
			return false
		}
	}
	return disk.Remove(path) == nil
}
