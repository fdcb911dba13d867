// Package folder is a read-only set of files, from a disk, a git tree, the binary or memory.
package folder

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/disk"
)

// File is what is known of a file without reading it.
type File struct {
	// Name has slashes.
	Name       string
	Executable bool
	// link counts the names from the end of its path back to the nearest symbolic link, or is 0. The file itself is 1.
	link int
	// Stamp is the size and time of a file on disk.
	Stamp [2]int64
}

// Linked reports whether the file is a link, or lies behind one inside its folder.
func (f File) Linked() bool { return f.link > 0 && f.link <= 1+strings.Count(f.Name, "/") }

// Folder lists files, in the order of their names.
type Folder struct {
	// Dir is where a person would look for it.
	Dir   string
	Files []File
	// Faults say what could not be listed.
	Faults []string
	read   func(name string) ([]byte, error)
	open   bool
}

// maxFile is the largest file that is read.
const maxFile = 256 << 20

func byName(a, b File) int { return strings.Compare(a.Name, b.Name) }

// Has reports whether a file is listed.
func (f Folder) Has(name string) bool {
	_, found := slices.BinarySearchFunc(f.Files, File{Name: name}, byName)
	return found
}

// Size returns a file's size on disk, or 0 if that is not known.
func (f Folder) Size(name string) int64 {
	if i, found := slices.BinarySearchFunc(f.Files, File{Name: name}, byName); found {
		return f.Files[i].Stamp[0]
	}
	return 0
}

// Read returns a listed file.
func (f Folder) Read(name string) ([]byte, error) {
	if !f.Has(name) && (!f.open || !filepath.IsLocal(name)) {
		return nil, &fs.PathError{Op: "read", Path: f.Path(name), Err: fs.ErrNotExist}
	}
	return f.read(name)
}

// Open returns a folder on disk whose files can be read though they are not listed.
func (f Folder) Open() Folder {
	f.open = true
	return f
}

// Name returns the folder's own name.
func (f Folder) Name() string {
	if name := filepath.Base(f.Dir); name != "." && name != ".." {
		return name
	}
	dir, _ := filepath.Abs(f.Dir)
	return filepath.Base(dir)
}

// Path returns a file's name for messages.
func (f Folder) Path(name string) string { return filepath.Join(f.Dir, name) }

// Sub returns a folder inside this one.
func (f Folder) Sub(dir string) Folder {
	if dir == "." {
		return f
	}
	sub := Folder{Dir: f.Path(dir), read: func(name string) ([]byte, error) { return f.read(dir + "/" + name) }}
	first, _ := slices.BinarySearchFunc(f.Files, File{Name: dir + "/"}, byName)
	for _, file := range f.Files[first:] {
		var inside bool
		file.Name, inside = strings.CutPrefix(file.Name, dir+"/")
		if !inside {
			break
		}
		sub.Files = append(sub.Files, file)
	}
	return sub
}

// Without returns the folder less the folders inside one of its own.
func (f Folder) Without(dir string) Folder {
	f.Files = slices.DeleteFunc(slices.Clone(f.Files), func(file File) bool {
		inner, inside := strings.CutPrefix(file.Name, dir+"/")
		return inside && strings.Contains(inner, "/")
	})
	return f
}

// Of returns a folder of files in memory.
func Of(dir string, files map[string]string) Folder {
	f := Folder{Dir: dir, read: func(name string) ([]byte, error) { return []byte(files[name]), nil }}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		f.Files = append(f.Files, File{Name: name})
	}
	return f
}

// Embedded returns the files of a file system in the binary.
func Embedded(dir string, files fs.FS) Folder {
	f := Folder{Dir: dir, read: func(name string) ([]byte, error) { return fs.ReadFile(files, name) }}
	_ = fs.WalkDir(files, ".", func(name string, d fs.DirEntry, _ error) error { // It cannot fail.
		if !d.IsDir() {
			f.Files = append(f.Files, File{Name: name})
		}
		return nil
	})
	slices.SortFunc(f.Files, byName)
	return f
}

// Disk lists a directory to some depth. It follows links, and passes over .git. A directory that is not there is empty.
func Disk(dir string, depth int) Folder {
	f := Folder{Dir: dir, read: func(name string) ([]byte, error) { return ReadFile(filepath.Join(dir, name)) }}
	if info, err := os.Stat(dir); err == nil {
		f.walk(File{}, []fs.FileInfo{info}, depth)
	}
	slices.SortFunc(f.Files, byName)
	return f
}

func (f *Folder) walk(dir File, above []fs.FileInfo, depth int) {
	entries, err := os.ReadDir(f.Path(dir.Name))
	if err != nil {
		f.Faults = append(f.Faults, fmt.Sprintf("%s:1: %v", f.Path(dir.Name), err))
	}
	for _, e := range entries {
		file := File{Name: path.Join(dir.Name, e.Name())}
		if e.Type()&fs.ModeSymlink != 0 {
			file.link = 1
		} else if dir.link > 0 {
			file.link = dir.link + 1
		}
		info, err := os.Stat(f.Path(file.Name))
		same := func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }
		switch {
		case e.Name() == ".git":
		case err != nil: // Reading it will say why.
			f.Files = append(f.Files, file)
		case !info.IsDir():
			file.Executable, file.Stamp = info.Mode()&0o100 != 0, [2]int64{info.Size(), info.ModTime().UnixNano()}
			f.Files = append(f.Files, file)
		case len(above) < depth && !slices.ContainsFunc(above, same):
			f.walk(file, append(slices.Clip(above), info), depth)
		case file.link == 1:
			f.Files = append(f.Files, file)
		}
	}
}

// ReadFile is os.ReadFile for a file that may be a pipe, or huge.
func ReadFile(name string) ([]byte, error) {
	target, err := filepath.EvalSymlinks(name)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(filepath.Dir(target))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return disk.ReadFile(root, filepath.Base(target), maxFile)
}
