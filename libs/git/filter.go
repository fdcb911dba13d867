package git

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// Attributes is the name of the files that give paths their filters.
const Attributes = ".gitattributes"

func isAttributes(name string) bool { return path.Base(name) == Attributes }

var (
	filterSetting = lazy.Regexp(`\bfilter=(\S+)`)
	// secretive matches the names of filters that encrypt, even in a clone that has not been given the key.
	secretive = lazy.Regexp(
		`(?i)crypt|sops|secre|vault|gpg|pgp|cipher|strongbox|openssl|kms|(^|[-_.])(r?age|enc)($|[-_.])`,
	)
	// harmless matches the names of those that only store, tidy or format.
	harmless = lazy.Regexp(`(?i)^(lfs|(nb|ipynb|jupyte|strip[-_]?(notebook|output|nb)).*|indent|tabspace|dater|ident|` +
		`rcs-keywords|(go|rust)fmt|clang-format|prettier|black|ruff|(fix-?)?(eol|whitespace))$`)
)

// guards reports whether a filter may be what keeps a file's content out of commits. One that r1 does not know counts.
func guards(own contracts.Filters, filter string) bool {
	return secretive().MatchString(filter) || slices.Contains(own.Configured, filter) && !harmless().MatchString(filter)
}

func namesGuard(own contracts.Filters, attributes string) bool {
	return slices.ContainsFunc(
		filterSetting().FindAllStringSubmatch(attributes, -1),
		func(m []string) bool { return guards(own, m[1]) },
	)
}

// Filters returns what the user's git knows of filters that may encrypt, beyond what commits hold.
func (r *Repository) Filters(ctx context.Context) (own contracts.Filters) {
	// Few have any.
	keys, _ := r.git.list(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\..*\.(clean|process)$`)
	for _, key := range keys {
		name := key[len("filter."):strings.LastIndex(key, ".")]
		if guards(contracts.Filters{Configured: []string{name}}, name) && !slices.Contains(own.Configured, name) {
			own.Configured = append(own.Configured, name)
		}
	}
	if own.Configured == nil {
		return own
	}
	local, _ := r.gitPath(ctx, "info/attributes")
	for _, file := range []string{r.usersAttributes(ctx), local} {
		if content, _ := os.ReadFile(file); namesGuard(own, string(content)) { // Either may be missing.
			own.Attributes += strings.ToValidUTF8(string(content), "?") + "\n"
		}
	}
	return own
}

// usersAttributes returns the path of the attributes that the user has for every repository.
func (r *Repository) usersAttributes(ctx context.Context) string {
	fallback := "~/.config/git/attributes"
	for _, setting := range r.git.env {
		if dir, ok := strings.CutPrefix(setting, "XDG_CONFIG_HOME="); ok && dir != "" {
			fallback = filepath.Join(dir, "git", "attributes")
		}
	}
	file, _ := r.git.run(ctx, "config", "--type=path", "--default="+fallback, "core.attributesFile")
	return file
}

// Guard tells which paths one set of attributes gives a filter that may encrypt them. It only reads the attributes,
// in a repository of its own that has no filter to run. The nil Guard covers no path.
type Guard struct {
	own contracts.Filters
	git runner
}

// NewGuard makes a guard in a new folder under dir, from the content of each attributes file.
// It returns nil if they name no such filter.
func NewGuard(ctx context.Context, dir string, own contracts.Filters, files map[string]string) (_ *Guard, err error) {
	needed := own.Attributes != ""
	for _, content := range files {
		needed = needed || namesGuard(own, content)
	}
	if !needed {
		return nil, nil
	}
	if dir, err = os.MkdirTemp(dir, "guard-"); err != nil {
		return nil, err
	}
	g := &Guard{own, runner{dir: dir, env: isolated(dir)}}
	if _, err := g.git.run(ctx, "init", "--quiet", "--template="); err != nil {
		return nil, err
	}
	write := func(name, content string) error {
		if err := os.MkdirAll(filepath.Join(dir, path.Dir(name)), 0o700); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
	}
	for name, content := range files {
		if !filepath.IsLocal(name) {
			continue
		}
		if err := write(name, content); err != nil {
			return nil, err
		}
	}
	return g, write(".git/info/attributes", own.Attributes)
}

// Guard returns the guard of a tree's attributes, made under dir.
func (t *Tree) Guard(ctx context.Context, dir string, own contracts.Filters) (*Guard, error) {
	var names []string
	for name, f := range t.Files {
		if isAttributes(name) && f.IsRegular() {
			names = append(names, name)
		}
	}
	files, err := t.ReadAll(ctx, names)
	if err != nil {
		return nil, err
	}
	return NewGuard(ctx, dir, own, files)
}

// Close deletes the guard's folder.
func (g *Guard) Close() {
	if g != nil {
		_ = os.RemoveAll(g.git.dir) // Otherwise it goes with its parent.
	}
}

// Covered returns those of some paths that have such a filter, in the same order.
func (g *Guard) Covered(ctx context.Context, paths []string) (covered []string, err error) {
	if g == nil || len(paths) == 0 {
		return nil, nil
	}
	var out strings.Builder
	in := strings.NewReader(strings.Join(paths, "\x00") + "\x00")
	if err := g.git.stream(ctx, in, &out, "check-attr", "-z", "--stdin", "filter"); err != nil {
		return nil, err
	}
	// Each is a path, the attribute and its value.
	for answer := range slices.Chunk(strings.Split(out.String(), "\x00"), 3) {
		if len(answer) == 3 && guards(g.own, answer[2]) {
			covered = append(covered, answer[0])
		}
	}
	return covered, nil
}

// Unguarded lists the files that a change leaves in place, and takes out from under a filter that may encrypt them.
// The next commit from a checkout, where they are in plain text, would publish them.
func Unguarded(ctx context.Context, from, to *Tree, own contracts.Filters) ([]string, error) {
	if !slices.ContainsFunc(Changed(from.Files, to.Files), isAttributes) {
		return nil, nil
	}
	kept := slices.DeleteFunc(from.Paths(), func(name string) bool { return !to.Has(name) || isAttributes(name) })
	before, err := from.covered(ctx, own, kept)
	if err != nil {
		return nil, err
	}
	after, err := to.covered(ctx, own, before)
	return slices.DeleteFunc(before, func(name string) bool {
		_, still := slices.BinarySearch(after, name)
		return still
	}), err
}

func (t *Tree) covered(ctx context.Context, own contracts.Filters, paths []string) ([]string, error) {
	guard, err := t.Guard(ctx, "", own)
	if err != nil {
		return nil, err
	}
	defer guard.Close()
	return guard.Covered(ctx, paths)
}

// Unfiltered lists the files that some commits hold as an agent wrote them, where the user's git would filter them.
type Unfiltered []string

func (u Unfiltered) Error() string {
	return fmt.Sprintf(
		"it has %s in plain text, where your git has a filter that may encrypt it, so r1 will not commit it; "+
			"take the change as working files with r1 diff ID | git apply, and commit those yourself",
		text.Some(u, 5),
	)
}

// checkFilters returns Unfiltered if a mission's commits, up to one, have such a file. Its snapshots leave those
// out, but this checkout may have filters that the mission was never told of.
func (r *Repository) checkFilters(ctx context.Context, m *Mirror, commit string) error {
	const log = "log -z --format= --raw --no-abbrev --no-renames --diff-filter=d"
	fields, err := m.git.list(ctx, words(log, commit, "^"+m.roots[0], "--")...)
	if err != nil {
		return err
	}
	var paths []string
	written := map[string][]Entry{}
	for change := range slices.Chunk(fields, 2) { // Each is ":MODE MODE ID ID STATUS", and a path.
		if meta := strings.Fields(change[0]); len(change) == 2 && len(meta) == 5 {
			paths = append(paths, change[1])
			written[change[1]] = append(written[change[1]], Entry{Mode(meta[1]), meta[3]})
		}
	}
	own := r.Filters(ctx)
	covered, err := (&Guard{own, r.git}).Covered(ctx, paths)
	if err != nil || covered == nil {
		return err
	}
	base, err := m.Tree(ctx, m.roots[0])
	if err != nil {
		return err
	}
	origin, err := base.Guard(ctx, "", own)
	if err != nil {
		return err
	}
	defer origin.Close()
	stored, err := origin.Ciphertexts(ctx, base)
	if err != nil {
		return err
	}
	covered = slices.DeleteFunc(covered, func(name string) bool {
		return !slices.ContainsFunc(written[name], func(f Entry) bool { return f.IsRegular() && !stored[f.ID] })
	})
	if len(covered) == 0 {
		return nil
	}
	slices.Sort(covered)
	return Unfiltered(slices.Compact(covered))
}

// Ciphertexts returns the IDs of the files in a tree that the guard covers, and that of an empty file. Those alone
// may be committed at a path with such a filter.
func (g *Guard) Ciphertexts(ctx context.Context, t *Tree) (map[string]bool, error) {
	empty, _ := BlobID(t.ID, strings.NewReader(""), 0) // Reading nothing cannot fail.
	ids := map[string]bool{empty: true}
	covered, err := g.Covered(ctx, t.Files.Paths())
	for _, name := range covered {
		ids[t.Files[name].ID] = true
	}
	return ids, err
}
