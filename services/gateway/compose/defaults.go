package compose

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/gateway/grants"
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

// acceptanceChecks reads the files in which deadreckon keeps a project's checks.
func acceptanceChecks(ctx context.Context, tree *git.Tree) (all contracts.Submission, err error) {
	for _, name := range []string{".deadreckon/acceptance.yaml", "acceptance.yaml"} {
		if !tree.Has(name) {
			continue
		}
		content, err := tree.Read(ctx, name)
		if err != nil {
			return all, err
		}
		file, err := missionfile.ParseDefaults(name, []byte(content))
		if err != nil && name == "acceptance.yaml" && !strings.Contains(content, "checks:") {
			continue // The name is common, so it may be some other tool's.
		}
		if err != nil {
			return all, err
		}
		all = missionfile.Over(file.Submission, all)
	}
	return all, nil
}

func (b *builder) readDefaults(ctx context.Context) error {
	if b.asked.TasksFrom != nil && (b.asked.Tasks != nil || b.Spec.Change != nil) {
		return errors.New("tasks_from cannot go with tasks, or with a change to judge")
	}
	file, err := CommittedDefaults(ctx, b.base)
	if err != nil {
		return err
	}
	return b.layDefaults(ctx, file)
}

// layDefaults lays what the operator said over the repository's defaults, which cannot grant themselves anything.
func (b *builder) layDefaults(ctx context.Context, file DefaultsFile) error {
	parsed, err := file.Parse()
	if err != nil {
		return err
	}
	b.Warnings = append(b.Warnings, parsed.Warnings...)
	defaults := parsed.Submission
	if b.asked.Checks == nil {
		accepted, err := acceptanceChecks(ctx, b.base)
		if err != nil {
			return err
		}
		defaults = missionfile.Over(defaults, accepted)
	}
	if defaults.Grants, err = b.allowed(defaults.Grants, cmp.Or(file.Path, "acceptance.yaml")); err != nil {
		return err
	}
	if b.asked.Goal != "" && b.asked.Goal != defaults.Goal {
		defaults.Tasks = nil // They belong to another goal.
	}
	b.asked.Submission = missionfile.Over(b.asked.Submission, defaults)
	return nil
}

// allowed returns those of a file's grants that the operator has given, and warns of the rest.
func (b *builder) allowed(wanted contracts.Grants, file string) (contracts.Grants, error) {
	given, how := b.asked.Grants, "allow it with "
	if b.Checkout != "" {
		standing, err := grants.Allowed(b.Env, b.Checkout)
		if err != nil {
			return given, err
		}
		given, how = grant.Join(standing, given), "allow it for good with r1 allow, or once with "
	}
	within, beyond := grant.Split(wanted, given)
	for _, g := range beyond {
		b.warn("%s asks for %s, which was not granted; %s%s", file, g, how, g.Option())
	}
	return grant.Of(within...), nil
}

// CurrentDefaults returns the defaults in a checkout if they say something that a commit's do not, and else the
// commit's.
func CurrentDefaults(ctx context.Context, root string, tree *git.Tree) (_ DefaultsFile, uncommitted bool, _ error) {
	committed, err := CommittedDefaults(ctx, tree)
	if err != nil {
		return committed, false, err
	}
	current, err := CheckedOutDefaults(root)
	if err != nil || current.Path == "" || current.saysTheSame(committed) {
		return committed, false, err
	}
	return current, true, nil
}
