package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

var authorForm = lazy.Regexp(`^[^<>\x00-\x1f]{1,200} <[^<>\x00-\x1f]{0,200}>$`)

// ComposeSubmitted turns a submission, whose source names commits of a repository that was received, into a mission.
// Of the request it takes the models and the packs. Nothing that the submitter wrote is taken for a path on this
// machine.
func (h Home) ComposeSubmitted(ctx context.Context, repo *git.Repository, s contracts.Submission, by string, req Request) (_ *Draft, err error) {
	if req.File, err = missionfile.FromSubmission(s); err != nil {
		return nil, err
	}
	source := s.Source
	switch {
	case source.Author != "" && !authorForm.MatchString(source.Author):
		return nil, errors.New(`source.author: write it as "Name <address>"`)
	case source.Uncommitted != "" && source.Uncommitted != "included" && source.Uncommitted != "left out":
		return nil, errors.New(`source.uncommitted: it is "included" or "left out"`)
	case source.Folder != "" && (!filepath.IsLocal(source.Folder) || filepath.Clean(source.Folder) != source.Folder):
		return nil, errors.New("source.folder: give a plain path from the repository's root")
	case s.TasksFrom != nil && (s.Tasks != nil || source.Change != ""):
		return nil, errors.New("tasks_from cannot go with tasks, or with a change to judge")
	case len(s.Skills) > maxSkillFiles:
		return nil, fmt.Errorf("skills: %d files are over the limit of %d; publish them as a pack", len(s.Skills), maxSkillFiles)
	}
	req.NoPlan, req.Plan, req.AdvisoryAntitrunc = s.NoPlan, s.TasksFrom, s.AdvisoryAntitrunc
	req.Prose, req.ConfirmPlan, req.Folder, req.Issue = s.Prose, s.ConfirmPlan, source.Folder, text.Line(s.Issue, 500)
	req.NamedModels = s.Model != "" || cmp.Or(s.Critic, llm.ByRule) != llm.ByRule
	d := &Draft{sentSkills: filepath.Join(repo.Root, ".git", "skills")}
	d.Spec.Project, d.Spec.Uncommitted = s.Project, source.Uncommitted
	d.Spec.Filters = source.Filters
	for _, f := range s.Skills {
		if !filepath.IsLocal(f.Path) {
			return nil, fmt.Errorf("skills: %.200q is not a relative path", f.Path)
		}
		if err := disk.Write(filepath.Join(d.sentSkills, f.Path), f.Content); err != nil {
			return nil, fmt.Errorf("skills: cannot take %.200q", f.Path)
		}
	}
	base, err := repo.Resolve(ctx, source.Base)
	if err == nil && source.Change != "" {
		var head contracts.Snapshot
		head, err = repo.Resolve(ctx, source.Change)
		if err == nil {
			req.titleChange(ctx, repo, base, head)
			err = h.judge(ctx, d, repo, base, head)
		}
	}
	if err == nil {
		err = h.fill(ctx, d, repo, base, req)
	}
	if err != nil {
		return nil, err
	}
	d.By, d.Checkout, d.Spec.Author = by, "", cmp.Or(source.Author, by+" <r1@localhost>")
	d.Spec.Repository, d.Spec.Remote = text.Line(source.Name, 200), text.Line(source.Remote, 500)
	return d, nil
}

const maxSkillFiles = 20_000

// Prepared is a request as a server takes it.
type Prepared struct {
	contracts.Submission
	// Refs are the commits to bundle, under the names that the submission gives them.
	Refs     map[string]string
	Warnings []string
}

// Prepare reads all that a server needs for a request from this machine. With no repository, the caller names a URL.
func Prepare(ctx context.Context, e settings.Environ, repo *git.Repository, req Request, change *Change) (p Prepared, err error) {
	h, d := &Home{Env: e, Dir: e.HomeDir()}, &Draft{}
	var source contracts.Source
	var tree *git.Tree
	if repo != nil {
		source = contracts.Source{Base: "base", Name: filepath.Base(repo.Root), Remote: repo.Remote(ctx), Author: repo.Author(ctx)}
		source.Filters = repo.Filters(ctx)
		var base, head contracts.Snapshot
		if change != nil {
			base, head, err = h.findChange(ctx, d, repo, &req, *change)
		} else if base, err = repo.Resolve(ctx, "HEAD"); err == nil {
			base, err = h.withUncommitted(ctx, d, repo, base, req.IncludeDirty)
		}
		if err == nil && change == nil {
			err = d.heedUncommitted(ctx, repo, base, &req)
		}
		source.Uncommitted, p.Refs = d.Spec.Uncommitted, map[string]string{"refs/heads/base": base.Commit}
		if change != nil {
			source.Change, p.Refs["refs/heads/change"] = "change", head.Commit
		}
		if err == nil {
			tree, err = repo.Tree(ctx, base.Tree)
		}
		if err != nil {
			return p, err
		}
		d.warnOfUnsent(e, repo, tree, &req)
	}
	if err := h.gather(d, repo, tree, &req); err != nil {
		return p, err
	}
	p.Submission = req.Submission()
	d.scrubSubmission(e, repo, &p.Submission, req)
	p.Warnings = d.Warnings
	if req.noGoal {
		p.Goal = "" // The server would take a title for a goal, and finds the title itself.
	}
	p.Source, p.NoPlan, p.TasksFrom, p.AdvisoryAntitrunc = source, req.NoPlan, req.Plan, req.AdvisoryAntitrunc
	p.Source.Folder, p.Prose, p.ConfirmPlan, p.Issue = req.Folder, req.Prose, req.ConfirmPlan, req.Issue
	for i, dir := range req.SkillDirs {
		files, err := missionfile.ReadFiles(dir, filepath.Join(fmt.Sprintf("%03d", i), filepath.Base(dir)))
		p.Skills = append(p.Skills, files...)
		if err != nil {
			return p, fmt.Errorf("--skills: %w", err)
		}
	}
	return p, nil
}

// scrubSubmission takes out of the goals the credentials that this machine knows, which the server's gateway may not.
func (d *Draft) scrubSubmission(e settings.Environ, repo *git.Repository, s *contracts.Submission, req Request) {
	checkout := ""
	if repo != nil {
		checkout = repo.Root
	}
	held := Held(e, contracts.Spec{Grants: req.Grants}, checkout)
	s.Goal = d.scrub(held, s.Goal)
	for i := range s.Tasks {
		s.Tasks[i].Goal = d.scrub(held, s.Tasks[i].Goal)
	}
}

// warnOfUnsent names what a mission on this machine would have had, and one on a server will not.
func (d *Draft) warnOfUnsent(e settings.Environ, repo *git.Repository, base *git.Tree, req *Request) {
	for _, name := range git.CheckedOut(repo.Root, base.Files) {
		d.warn("the submodule %s is not sent to the server, so it will be empty there", name)
	}
	shelves, _ := install.ListShelves(e, repo.Root, nil) // Without them there is nothing to warn of.
	for _, item := range shelves.Packs() {
		if !(install.Mission{Wanted: req.Packs}).Wants(item) && !base.Has(repo.Relative(item.Folder.Path(pack.MetaFile))) {
			d.warn("the pack %s is not committed, so the server leaves it out; if it is published there, pass --pack %[1]s", item.Name)
		}
	}
}
