package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/gateway/compose"
	"github.com/r1/r1/services/gateway/grants"
)

// offerRepository starts a repository in a folder that holds nothing but documents, if the user agrees.
func (a *app) offerRepository(ctx context.Context, yes bool) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	repo, lacking := a.repository(ctx)
	if lacking == nil {
		_, lacking = repo.Resolve(ctx, "HEAD")
		dir = repo.Root
	}
	if !errors.Is(lacking, git.ErrNoRepository) && !errors.Is(lacking, git.ErrNoCommit) {
		return nil // What else is wrong shows later.
	}
	files, fresh := documents(dir, a.env.HomeDir())
	offer := "start a git repository here, with a first commit of " + cmp.Or(text.Some(files, 5), "nothing")
	switch {
	case !fresh || dir == a.env.Get("HOME"):
		return lacking
	case !yes && !a.confirm(ctx, "Shall r1 "+offer+"?", true):
		return fmt.Errorf("%w, or pass --git-init to have r1 %s", lacking, offer)
	}
	return git.Start(ctx, dir, a.env, files)
}

// maxDocuments is more than a project that has not begun would have.
const maxDocuments = 100

// documents lists the files that a first commit would take, and reports whether there are no others. Hidden ones may be
// private, so it leaves them.
func documents(dir, state string) (names []string, only bool) {
	files := git.Files{}
	err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		name, _ := filepath.Rel(dir, path)
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".") && name != ".gitignore" || path == state
		switch {
		case err != nil:
			return err
		case len(files) > maxDocuments:
			return fs.ErrInvalid
		case hidden && d.IsDir():
			return fs.SkipDir
		case !hidden && !d.IsDir():
			files[name] = git.Entry{}
		}
		return nil
	})
	return files.Paths(), err == nil && detect.Bare(files)
}

func (a *app) initCommand() *cobra.Command {
	var force, yes bool
	cmd := leaf("init", 0, "Write a commented r1.yaml for this repository", func(ctx context.Context, _ []string) error {
		if err := a.offerRepository(ctx, yes); err != nil {
			return err
		}
		return a.writeDefaults(ctx, force)
	})
	cmd.Flags().BoolVar(&force, "force", false, "replace an r1.yaml that is there")
	gitInitFlag(cmd, &yes)
	return cmd
}

func (a *app) writeDefaults(ctx context.Context, force bool) error {
	repo, tree, err := a.head(ctx)
	if err != nil {
		return err
	}
	there, err := compose.CheckedOutDefaults(repo.Root)
	if err != nil && !force {
		return err
	}
	path := filepath.Join(repo.Root, cmp.Or(there.Path, missionfile.DefaultsName))
	if _, err := os.Lstat(path); err == nil && !force {
		return fmt.Errorf("%s is there already; pass --force to replace it", path)
	}
	dirs, files, err := repo.Ignored(ctx)
	if err != nil {
		return err
	}
	found, err := detect.Detect(ctx, tree, nil, "")
	if err != nil {
		return err
	}
	needs, err := detect.Needs(ctx, tree, files, isInstalled)
	if err != nil {
		return err
	}
	borrowing, _ := detect.Detect(ctx, tree, dirs, "")
	found.Borrowed = borrowing.Borrowed
	if err := disk.WriteMode(path, []byte(missionfile.Starter(found, needs)), 0o644); err != nil {
		return err
	}
	for _, what := range needs.LeftOut {
		a.warn("left out: " + what)
	}
	next := "r1 doctor"
	if grant.List(needs.Grants) != nil {
		next = "r1 allow and r1 doctor"
	}
	return a.say("Wrote " + path + ". Read it and commit it, then run " + next + ".")
}

// isInstalled reports whether this machine has a server's program. Debian and Red Hat keep Postgres's off PATH.
func isInstalled(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil || project.Glob("/usr", "lib/postgresql/*/bin/"+program, "pgsql-*/bin/"+program) != nil
}

func gitInitFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVar(yes, "git-init", false,
		"in a folder with nothing but documents, start a git repository without asking")
}

func (a *app) head(ctx context.Context) (*git.Repository, *git.Tree, error) {
	repo, err := a.repository(ctx)
	if err != nil {
		return nil, nil, err
	}
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, nil, err
	}
	tree, err := repo.Tree(ctx, head.Tree)
	return repo, tree, err
}

func (a *app) revoke(repo *git.Repository) error {
	if err := grants.Allow(a.env, repo.Root, contracts.Grants{}); err != nil {
		return fmt.Errorf("the grants still stand: %w", err)
	}
	return a.say("r1.yaml is granted nothing.")
}

func (a *app) allowCommand() *cobra.Command {
	var revoke, yes bool
	const short = "Grant this checkout what its committed r1.yaml asks for now"
	cmd := command("allow", 0, short)
	cmd.Long = short + ", for every later mission.\nWhatever a later r1.yaml adds needs allowing again."
	cmd.RunE = a.withHome(func(ctx context.Context, _ []string) error {
		repo, tree, err := a.head(ctx)
		if err != nil {
			return err
		}
		if revoke {
			return a.revoke(repo)
		}
		asks, err := requestsIn(ctx, tree)
		if err != nil {
			return err
		}
		var list string
		for _, g := range grant.List(asks) {
			list += "\n  " + text.Line(g.String(), 400)
		}
		if list != "" && !yes && a.interactive() && !a.confirm(ctx, "r1.yaml asks for:"+list+"\nGrant that?", false) {
			return refusal{errors.New("nothing was granted")}
		}
		if err := grants.Allow(a.env, repo.Root, asks); err != nil {
			return err
		}
		return a.tell(asks, "r1.yaml is granted:%s", cmp.Or(list, " nothing, which is all that it asks for"))
	})
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take every grant back")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

// requestsIn returns the grants that a commit asks for, in its r1.yaml or by its devcontainer's image.
func requestsIn(ctx context.Context, tree *git.Tree) (contracts.Grants, error) {
	defaults, err := compose.CommittedDefaults(ctx, tree)
	if err != nil {
		return contracts.Grants{}, err
	}
	f, err := defaults.Parse()
	if err != nil {
		return contracts.Grants{}, err
	}
	dev, err := detect.Devcontainer(ctx, tree)
	if err == nil && defaults.Path == "" && dev.Image == "" {
		err = errors.New("HEAD has no r1.yaml; commit one, or write one with r1 init")
	}
	f.Image = cmp.Or(f.Image, dev.Image)
	return f.Asks(), err
}
