package git

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/text"
)

// plan is what a move does.
type plan struct {
	// Steps are in the order in which they are taken: whatever only goes, deepest first, and then the rest.
	Steps []step
	// Folders are those that the new files need, and that do not exist yet.
	Folders []string

	// entries are the changes to the index, for update-index, and sparse the paths that stay off the disk.
	entries, sparse []string
}

// step is what happens at one path.
type step struct {
	Path string
	// Replaces is true if something is there, as Old describes it, and Writes if something will be, as New does.
	Replaces, Writes bool
	Old, New         Stat
}

// Stat tells whether a file has been changed. A rename leaves it the same.
type Stat struct {
	Mode       fs.FileMode
	Size, Time int64
}

// StatOf returns the Stat of a file. All folders have the same one.
func StatOf(info fs.FileInfo) Stat {
	if info.IsDir() {
		return Stat{Mode: fs.ModeDir}
	}
	return Stat{info.Mode(), info.Size(), info.ModTime().UnixNano()}
}

func (s Stat) matches(info fs.FileInfo) bool {
	now := StatOf(info)
	return now.Mode.Type() == s.Mode.Type() && now.Size == s.Size && now.Time == s.Time
}

// Obstructed lists the paths at which a move would lose something that no commit holds.
type Obstructed []string

func (o Obstructed) Error() string {
	return "you have uncommitted changes in " + text.Some(o, 5) + ", so nothing was changed; " +
		"commit or stash them first, or move them aside if git ignores them"
}

// Unobstructed returns the error that a move would meet, if something of the user's is in its way.
func (r *Repository) Unobstructed(ctx context.Context, m Move) error {
	dir, err := os.MkdirTemp("", "r1-index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	_, err = r.plan(ctx, m, filepath.Join(dir, "index"))
	return err
}

// survey is a checkout as a move finds it.
type survey struct {
	root     string
	from, to Files
	changed  []string
	// staged is the index, and skipped its paths that need not be on disk.
	staged  Files
	skipped map[string]bool
	// found is what lies at each changed path, and working what git would make of those that are files.
	found   map[string]fs.FileInfo
	working Files
}

// plan works out a move's steps, with a scratch index at the path given.
func (r *Repository) plan(ctx context.Context, m Move, scratch string) (p plan, err error) {
	if !m.FilesOnly {
		if err := r.readyToMove(ctx, m); err != nil {
			return p, err
		}
	}
	v, err := r.survey(ctx, m, scratch)
	if err != nil {
		return p, err
	}
	var inTheWay []string
	if !m.FilesOnly {
		inTheWay = v.stagedInTheWay(m.Adopt)
	}
	for _, name := range v.changed {
		want := v.to[name]
		entry := fmt.Sprintf("%s %s\t%s", cmp.Or(want.Mode, "0"), cmp.Or(want.ID, v.from[name].ID), name)
		p.entries = append(p.entries, entry)
		if v.skipped[name] && v.found[name] == nil && !m.FilesOnly {
			if want.ID != "" {
				p.sparse = append(p.sparse, name)
			}
			continue
		}
		st, obstacles := v.step(name, m.Adopt)
		inTheWay = append(inTheWay, obstacles...)
		if st.Replaces || st.Writes {
			p.Steps = append(p.Steps, st)
		}
	}
	if inTheWay != nil {
		slices.Sort(inTheWay)
		return p, Obstructed(slices.Compact(inTheWay))
	}
	p.order(v)
	return p, nil
}

func (r *Repository) readyToMove(ctx context.Context, m Move) error {
	underWay := map[string]string{"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
	for ref, what := range underWay {
		if r.git.has(ctx, ref) {
			return fmt.Errorf("a %s is under way in %s; finish or abort it first", what, r.Root)
		}
	}
	head, err := r.Resolve(ctx, "HEAD")
	if err == nil && head.Commit != m.From.Commit {
		return fmt.Errorf("your branch has moved again meanwhile, to %.8s; run this once more", head.Commit)
	}
	return err
}

func (r *Repository) survey(ctx context.Context, m Move, scratch string) (*survey, error) {
	from, err := r.Tree(ctx, m.From.Tree)
	if err != nil {
		return nil, err
	}
	to, err := r.Tree(ctx, m.To.Tree)
	if err != nil {
		return nil, err
	}
	v := &survey{root: r.Root, from: from.Files, to: to.Files, changed: Changed(from.Files, to.Files)}
	git, err := r.withIndexCopy(ctx, scratch)
	if err != nil {
		return nil, err
	}
	if v.staged, v.skipped, err = git.readIndex(ctx); err != nil {
		return nil, err
	}
	var files, known []string
	v.found = map[string]fs.FileInfo{}
	for _, name := range v.changed {
		info := v.lstat(name)
		v.found[name] = info
		if info == nil || !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		files = append(files, name)
		if v.staged[name].ID != "" {
			known = append(known, name)
		}
	}
	for _, flag := range []string{"--no-assume-unchanged", "--no-skip-worktree"} { // Each hides edits from git.
		if err := git.feed(ctx, known, "update-index", "-z", flag, "--stdin"); err != nil {
			return nil, err
		}
	}
	const hash = lfsOptional + "-c core.safecrlf=false -c core.sparseCheckout=false " +
		"update-index -z --add --replace --info-only --stdin"
	if err := git.feed(ctx, files, words(hash)...); err != nil {
		return nil, err
	}
	v.working, _, err = git.readIndex(ctx)
	return v, err
}

// unmerged stands for the entries of a path that has a conflict.
var unmerged = Entry{Mode: "unmerged"}

// readIndex returns what is staged, and which of those paths git does not expect on disk.
func (r runner) readIndex(ctx context.Context) (staged Files, skipped map[string]bool, err error) {
	entries, err := r.list(ctx, "ls-files", "-z", "--stage", "-t")
	staged, skipped = Files{}, map[string]bool{}
	for _, entry := range entries {
		meta, name, _ := strings.Cut(entry, "\t")
		var tag, stage string
		var f Entry
		if _, err := fmt.Sscan(meta, &tag, &f.Mode, &f.ID, &stage); err != nil {
			return nil, nil, fmt.Errorf("read the index entry %q: %w", entry, err)
		}
		if stage != "0" {
			f = unmerged
		}
		staged[name], skipped[name] = f, tag == "S"
	}
	return staged, skipped, err
}

// Parents lists the folders above a path, the outermost first.
func Parents(name string) (dirs []string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	slices.Reverse(dirs)
	return dirs
}

// lstat returns what is at a path, or nil. It follows no link on the way there.
func (v *survey) lstat(name string) (info fs.FileInfo) {
	for _, part := range append(Parents(name), name) {
		if info != nil && !info.IsDir() {
			return nil
		}
		info, _ = os.Lstat(filepath.Join(v.root, part))
		if info == nil {
			return nil
		}
	}
	return info
}

// goes reports whether the move deletes a file.
func (v *survey) goes(name string) bool { return v.from[name].ID != "" && v.to[name].ID == "" }

// stagedInTheWay lists the staged changes that the move's own entries would push out of the index.
func (v *survey) stagedInTheWay(adopt bool) (names []string) {
	for _, name := range v.changed {
		if f := v.staged[name]; f != v.from[name] && (!adopt || f != v.to[name]) {
			names = append(names, name)
		}
		for _, dir := range Parents(name) {
			if v.to[name].ID != "" && v.staged[dir] != (Entry{}) && !v.goes(dir) {
				names = append(names, dir)
			}
		}
	}
	becomesFile := func(dir string) bool { return v.to[dir] != v.from[dir] && v.to[dir].ID != "" }
	for name := range v.staged {
		if v.from[name].ID == "" && slices.ContainsFunc(Parents(name), becomesFile) {
			names = append(names, name)
		}
	}
	return names
}

// step returns what must be done at a path, or what of the user's is in the way there.
func (v *survey) step(name string, adopt bool) (st step, obstacles []string) {
	was, want, info := v.from[name], v.to[name], v.found[name]
	st = step{Path: name, Writes: want.ID != ""}
	switch {
	case info == nil || was.ID == "" && v.isRenamedByCase(name):
		if was.ID != "" && was.Mode != Gitlink && st.Writes { // The user has deleted it.
			return st, []string{name}
		}
		return st, v.parentsInTheWay(st)
	case info.IsDir() && (want.Mode == Gitlink || !st.Writes): // A submodule's files are its own to change.
		return step{}, nil
	case info.IsDir():
		obstacles = v.staying(name)
	case adopt && want.ID != "" && v.working[name] == want:
		return step{}, nil
	case was.ID == "" || v.working[name] != was:
		obstacles = []string{name}
	}
	st.Replaces, st.Old = true, StatOf(info)
	return st, obstacles
}

// isRenamedByCase reports whether what seems to lie at a new path is a file that goes, on a disk that ignores case.
func (v *survey) isRenamedByCase(name string) bool {
	return slices.ContainsFunc(v.changed, func(other string) bool {
		return v.goes(other) && strings.EqualFold(name, other) && os.SameFile(v.found[name], v.found[other])
	})
}

// parentsInTheWay lists a file or a link of the user's that lies where a new file needs a folder.
func (v *survey) parentsInTheWay(st step) []string {
	for _, dir := range Parents(st.Path) {
		if info := v.lstat(dir); st.Writes && info != nil && !info.IsDir() && !v.goes(dir) {
			return []string{dir}
		}
	}
	return nil
}

// staying lists what a folder holds that the move does not delete.
func (v *survey) staying(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(v.root), dir, func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() && !v.goes(name) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// order sorts the steps so that each finds its place free, and lists the folders that they make.
func (p *plan) order(v *survey) {
	slices.SortStableFunc(p.Steps, func(a, b step) int {
		switch {
		case !a.Writes && !b.Writes:
			return cmp.Compare(b.Path, a.Path)
		case !a.Writes:
			return -1
		case !b.Writes:
			return 1
		}
		return 0
	})
	for _, st := range p.Steps {
		for _, dir := range Parents(st.Path) {
			if info := v.lstat(dir); st.Writes && (info == nil || !info.IsDir()) {
				p.Folders = append(p.Folders, dir)
			}
		}
	}
	slices.Sort(p.Folders)
	p.Folders = slices.Compact(p.Folders)
}
