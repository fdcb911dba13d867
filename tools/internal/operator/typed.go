package operator

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// pathWord finds the words of a command that may name a file, and make, which names its Makefile.
var pathWord = lazy.Regexp(`[\w@+-]*[./][\w@+./-]*\w|\bmake\b`)

// placeTyped sets a request's package from where the operator stands, and has the commands typed there run where they
// were meant to. It warns of each that will run somewhere else than where it was typed.
func (o *Operator) placeTyped(repo *git.Repository, tree *git.Tree, req *Request) {
	here := o.here(repo)
	if here == "." {
		return
	}
	if folder := detect.PackageOf(tree.Files, here); folder != "." {
		req.Source.Folder = folder
	}
	place := func(command string) string {
		if !slices.Contains(req.Typed, command) {
			return command
		}
		return o.place(repo, req.Source.Folder, command)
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

// PlaceAmendment has the commands of an amendment run where they would have, had they been typed here at the start.
func (o *Operator) PlaceAmendment(ctx context.Context, s *mission.State, a *contracts.Amendment) {
	repo, err := o.Repository(ctx)
	if err != nil || o.here(repo) == "." || filepath.Base(repo.Root) != s.Spec.Repository {
		return // They start at the repository's root.
	}
	for _, commands := range [][]string{a.Setup, a.Checks} {
		for i, command := range commands {
			commands[i] = o.place(repo, s.Spec.Folder, command)
		}
	}
}

// place returns a typed command in a form that starts at the repository's root. Folder is the mission's package.
func (o *Operator) place(repo *git.Repository, folder, command string) string {
	here := o.here(repo)
	dir := folderFor(repo.Root, here, cmp.Or(folder, here), command)
	if dir != here {
		where := dir
		if dir == "." {
			where = "the repository's root"
		}
		o.warnf("`%s` will run in %s, and not in %s where you typed it", text.Line(command, 200), where, here)
	}
	return detect.In(dir, command)
}

// folderFor returns where a command that was typed here runs: in the nearest folder that holds a file which it names,
// or else in the usual one.
func folderFor(root, here, usual, command string) string {
	for _, dir := range []string{here, usual, "."} {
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
