package host

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/text"
)

// DefaultsFile is a repository's r1.yaml, under whatever name it has. Its Path is empty if there is none.
type DefaultsFile struct {
	Path    string
	Content []byte
}

// findDefaults picks the defaults from among a repository's files.
func findDefaults(paths []string, read func(path string) ([]byte, error)) (DefaultsFile, error) {
	var found []string
	var file DefaultsFile
	for _, name := range paths {
		if !missionfile.NamesDefaults(name) {
			continue
		}
		content, err := read(name)
		if err != nil {
			return file, err
		}
		if name == missionfile.DefaultsName || missionfile.MeantForR1(name, content) {
			found = append(found, name)
			file = DefaultsFile{name, content}
		}
	}
	_, err := settings.OnlySpelling(missionfile.DefaultsName, found)
	return file, err
}

// CommittedDefaults returns the defaults in a commit.
func CommittedDefaults(ctx context.Context, tree *git.Tree) (DefaultsFile, error) {
	return findDefaults(tree.Files.Paths(), func(name string) ([]byte, error) {
		content, err := tree.Read(ctx, name)
		return []byte(content), err
	})
}

// CheckedOutDefaults returns the defaults as they are in a checkout, committed or not.
func CheckedOutDefaults(root string) (DefaultsFile, error) {
	var paths []string
	for _, folder := range missionfile.DefaultsFolders {
		entries, _ := os.ReadDir(filepath.Join(root, folder)) // Most repositories lack most of them.
		for _, entry := range entries {
			paths = append(paths, path.Join(folder, entry.Name()))
		}
	}
	return findDefaults(paths, func(name string) ([]byte, error) { return disk.ReadInput(filepath.Join(root, name)) })
}

// Parse reads the file. With none, it gives no settings.
func (f DefaultsFile) Parse() (missionfile.File, error) {
	if f.Path == "" {
		return missionfile.File{}, nil
	}
	return missionfile.ParseDefaults(f.Path, f.Content)
}

// saysTheSame ignores the line endings that git may have changed.
func (f DefaultsFile) saysTheSame(other DefaultsFile) bool {
	return slices.Equal(strings.Fields(text.Decode(f.Content)), strings.Fields(text.Decode(other.Content)))
}

// layDefaults reads a repository's defaults over its acceptance.yaml, or with ownChecks only the first.
func layDefaults(ctx context.Context, tree *git.Tree, defaults DefaultsFile, ownChecks bool) (missionfile.File, error) {
	var under missionfile.File
	for _, name := range []string{".deadreckon/acceptance.yaml", "acceptance.yaml"} {
		if ownChecks || !tree.Has(name) {
			continue
		}
		content, err := tree.Read(ctx, name)
		if err != nil {
			return under, err
		}
		file, err := missionfile.ParseDefaults(name, []byte(content))
		if err != nil && name == "acceptance.yaml" && !strings.Contains(content, "checks:") {
			continue // The name is common, so it may be some other tool's.
		}
		if err != nil {
			return under, err
		}
		under = file.Over(under)
	}
	own, err := defaults.Parse()
	return own.Over(under), err
}

// uncommittedDefaults returns the checkout's defaults, and whether they say something that the commit's do not.
func uncommittedDefaults(ctx context.Context, repo *git.Repository, tree *git.Tree) (DefaultsFile, bool, error) {
	committed, err := CommittedDefaults(ctx, tree)
	if err != nil {
		return committed, false, err
	}
	current, err := CheckedOutDefaults(repo.Root)
	return current, current.Path != "" && !current.saysTheSame(committed), err
}

// heedUncommitted keeps a mission off the paths that the operator protects in defaults that are not yet committed. The
// rest of that file could loosen the gate, so it waits for a commit.
func (d *Draft) heedUncommitted(
	ctx context.Context, repo *git.Repository, base contracts.Snapshot, req *Request,
) error {
	tree, err := repo.Tree(ctx, base.Tree)
	if err != nil {
		return err
	}
	current, differs, err := uncommittedDefaults(ctx, repo, tree)
	if err != nil || !differs || req.isSource(repo, current.Path) {
		return err
	}
	f, err := current.Parse()
	if err != nil {
		return err
	}
	req.Protected = slices.Concat(req.Protected, f.Protected)
	d.warn("%s is not committed as it is now, so only its protected paths apply; commit it for the rest", current.Path)
	return nil
}

// isSource reports whether a path in the repository is the mission file that the operator named.
func (req *Request) isSource(repo *git.Repository, name string) bool {
	return req.Source != "" && repo.Relative(req.Source) == name
}

// noStrayDefaults refuses to start beside an r1.yaml that would be passed over, for lying in a folder below the root.
func (req *Request) noStrayDefaults(repo *git.Repository) error {
	for folder := path.Clean(req.Here); folder != "." && filepath.IsLocal(folder); folder = path.Dir(folder) {
		stray, err := CheckedOutDefaults(filepath.Join(repo.Root, folder))
		if err != nil {
			return err
		}
		name := path.Join(folder, stray.Path)
		if stray.Path != "" && !missionfile.NamesDefaults(name) && !req.isSource(repo, name) {
			const format = "%s would not be read, since r1.yaml belongs at the repository's root; " +
				"move it there, or pass it with -f"
			return fmt.Errorf(format, name)
		}
	}
	return nil
}
