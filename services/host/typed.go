package host

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// pathWord finds the words of a command that may name a file, and make, which names its Makefile.
var pathWord = lazy.Regexp(`[\w@+-]*[./][\w@+./-]*\w|\bmake\b`)

// locate sets a request's package from where the operator stands, and has the commands typed there run where they
// were meant to. It warns of each that will run somewhere else than where it was typed.
func (d *Draft) locate(repo *git.Repository, tree *git.Tree, req *Request) {
	if cmp.Or(req.Here, ".") == "." {
		return
	}
	req.Folder = detect.PackageOf(tree.Files, req.Here)
	if req.Folder == "." {
		req.Folder = ""
	}
	place := func(command string) string {
		if !slices.Contains(req.Typed, command) {
			return command
		}
		dir := req.folderFor(repo.Root, command)
		if dir != req.Here {
			where := dir
			if dir == "." {
				where = "the repository's root"
			}
			d.warn("`%s` will run in %s, and not in %s where you typed it", text.Line(command, 200), where, req.Here)
		}
		return detect.In(dir, command)
	}
	req.Checks = slices.Clone(req.Checks)
	for i := range req.Checks {
		req.Checks[i].Command = place(req.Checks[i].Command)
	}
	req.Setup = slices.Clone(req.Setup)
	for i := range req.Setup {
		req.Setup[i] = place(req.Setup[i])
	}
}

// folderFor returns where a typed command runs: in the nearest folder that holds a file which it names, or else in
// the package around the operator. Outside any package below the root, it runs where it was typed.
func (req *Request) folderFor(root, command string) string {
	usual := cmp.Or(req.Folder, req.Here)
	for _, dir := range []string{req.Here, usual, "."} {
		if namesFileIn(filepath.Join(root, dir), command) {
			return dir
		}
	}
	return usual
}

func namesFileIn(dir, command string) bool {
	return slices.ContainsFunc(pathWord().FindAllString(command, -1), func(word string) bool {
		if word == "make" {
			word = "Makefile"
		}
		_, err := os.Stat(filepath.Join(dir, word))
		return err == nil && !filepath.IsAbs(word)
	})
}
