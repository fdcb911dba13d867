package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text/lazy"
)

// writeBundle writes a git bundle of what some refs add to a base. With no base, it holds no history.
func (r runner) writeBundle(ctx context.Context, out io.Writer, refs map[string]string, base string) error {
	header, names := "# v2 git bundle\n", slices.Sorted(maps.Keys(refs))
	if formatOf(refs[names[0]]) == "sha256" {
		header = "# v3 git bundle\n@object-format=sha256\n"
	}
	revisions := []string{"--no-walk"}
	if base != "" {
		header += "-" + base + "\n"
		revisions = []string{"^" + base}
	}
	for _, name := range names {
		header += refs[name] + " " + name + "\n"
		revisions = append(revisions, refs[name])
	}
	if _, err := io.WriteString(out, header+"\n"); err != nil {
		return err
	}
	return r.pack(ctx, out, revisions...)
}

// Bundle writes some commits and their files, with no history, under the names given.
func (r *Repository) Bundle(ctx context.Context, out io.Writer, refs map[string]string) error {
	return r.git.writeBundle(ctx, out, refs, "")
}

// Bundle writes what some branches add to the mission's base, which whoever fetches from it must have.
func (m *Mirror) Bundle(ctx context.Context, out io.Writer, refs map[string]string) error {
	return m.git.writeBundle(ctx, out, refs, m.roots[0])
}

// ErrUnfit is the error for a bundle or a remote that cannot be used, through no fault of this machine's.
var ErrUnfit = errors.New("the repository cannot be used")

func unfit(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrUnfit, fmt.Errorf(format, args...))
}

// Received is a repository that a stranger sent. It has no files checked out, and uses nobody's configuration.
type Received struct {
	*Repository
	refs map[string]string
}

var objectName = lazy.Regexp(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func initIn(ctx context.Context, dir string, environ []string, options ...string) (*Repository, error) {
	git := usersGit(dir, environ)
	_, err := git.run(ctx, append([]string{"init", "--quiet", "--template="}, options...)...)
	return &Repository{Root: dir, git: git}, err
}

func isolated(dir string) []string {
	home := filepath.Join(dir, ".git")
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1"}
}

const maxRefs = 100_000

// readHeader returns a bundle's refs and the format of its objects, and stops where its pack begins.
func readHeader(in *bufio.Reader) (refs map[string]string, format string, err error) {
	refs, format = map[string]string{}, "sha1"
	for n := 0; n <= maxRefs; n++ {
		raw, err := in.ReadSlice('\n')
		line := strings.TrimSuffix(string(raw), "\n")
		switch id, name, _ := strings.Cut(line, " "); {
		case err != nil || n == 0 && line != "# v2 git bundle" && line != "# v3 git bundle":
			return nil, "", unfit("that is not a git bundle; make one with git bundle create FILE HEAD")
		case line == "":
			return refs, format, nil
		case line == "@object-format=sha256":
			format = "sha256"
		case objectName.MatchString(id):
			refs[name] = id
		}
	}
	return nil, "", unfit("the bundle has more than %d refs; make one with git bundle create FILE HEAD", maxRefs)
}

// Unbundle reads a git bundle into an empty folder. It need not hold any history.
func Unbundle(ctx context.Context, dir string, bundle io.Reader) (*Received, error) {
	in := bufio.NewReader(bundle)
	refs, format, err := readHeader(in)
	if err != nil {
		return nil, err
	}
	repo, err := initIn(ctx, dir, isolated(dir), "--object-format="+format)
	if err != nil {
		return nil, err
	}
	if err := repo.git.stream(ctx, in, nil, "index-pack", "--stdin"); err != nil {
		return nil, unfit("%w", err)
	}
	return &Received{repo, refs}, nil
}

// Limits on a tree that a stranger sent, since a small pack can stand for an enormous one.
const (
	maxFiles     = 1_000_000
	maxTreeBytes = 8 << 30
)

// Commit returns the commit that a name stands for, once its tree is known to be whole and within the limits.
func (r *Received) Commit(ctx context.Context, name string) (s contracts.Snapshot, err error) {
	id := cmp.Or(r.refs[name], r.refs["refs/heads/"+name], r.refs["refs/tags/"+name])
	if only := slices.Compact(slices.Sorted(maps.Values(r.refs))); id == "" && name == "HEAD" && len(only) == 1 {
		id = only[0]
	} else if id == "" && objectName.MatchString(name) {
		id = name
	}
	commit, err := r.git.run(ctx, "rev-parse", "--verify", "--quiet", id+"^{commit}")
	if id == "" || err != nil {
		return s, unfit("it has no commit %.100q; name a branch in source.base", name)
	}
	listing := piped(func(w io.Writer) error { return r.git.stream(ctx, nil, w, "ls-tree", "-r", "-l", commit) })
	defer listing.Close()
	lines, total := bufio.NewScanner(listing), int64(0)
	for files := 1; lines.Scan(); files++ {
		meta, path, _ := strings.Cut(lines.Text(), "\t")
		if slices.ContainsFunc(strings.Split(strings.Trim(path, `"`), "/"), func(part string) bool {
			return part == "" || part == "." || part == ".." || strings.EqualFold(part, ".git")
		}) {
			return s, unfit("it has a file at %.200s, which git would not check out", path)
		}
		written := meta[strings.LastIndex(meta, " ")+1:]
		size, err := strconv.ParseInt(written, 10, 64)
		if err != nil && written != "-" {
			return s, unfit("it lacks some files of %.8s; send a bundle that needs no other commit", commit)
		}
		total += size
		if files > maxFiles || total > maxTreeBytes {
			return s, unfit("it is over the limit of %d files or %d GiB", maxFiles, maxTreeBytes>>30)
		}
	}
	if lines.Err() != nil {
		return s, unfit("%w", lines.Err())
	}
	shallow, err := os.OpenFile(filepath.Join(r.Root, ".git", "shallow"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return s, err
	}
	_, err = shallow.WriteString(commit + "\n")
	if err = errors.Join(err, shallow.Close()); err != nil {
		return s, err
	}
	return r.Resolve(ctx, commit)
}
