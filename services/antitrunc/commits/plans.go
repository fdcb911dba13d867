package commits

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/r1/r1/libs/checklist"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
)

// usualPlaces is where the common tools keep plans.
const usualPlaces = "{{PLAN,plan,TASKS,tasks,TODO,todo}.md,prd.json,plans/*.{md,json},docs/plans/*.md," +
	"specs/*.md,{specs,.kiro/specs,openspec/changes}/*/tasks.md}"

// source is a plan or a spec.
type source struct {
	// path is within the repository, or empty.
	name, path string
	// given is true for the one named as the plan.
	given   bool
	current checklist.Plan
	// added is the commit that brought it, or nil if git does not track it.
	added *git.Logged
}

func findPlans(ctx context.Context, repo *git.Repository, opts Options, r *Report) (sources []*source, err error) {
	var files []string
	if opts.Plan != "" {
		files = []string{within(repo, opts.Plan)}
	}
	switch {
	case opts.Specs != "":
		found, _ := doublestar.FilepathGlob(opts.Specs, doublestar.WithFilesOnly())
		if inRepo := glob(repo, opts.Specs); inRepo != nil {
			found = inRepo
		} else if found == nil {
			return nil, fmt.Errorf("no file matches %s; give a glob from the repository's root, in quotes", opts.Specs)
		}
		files = append(files, found...)
	case opts.Plan == "":
		files = glob(repo, usualPlaces)
	}
	for i, file := range files {
		s := &source{name: file, path: repo.Relative(file), given: i == 0 && opts.Plan != ""}
		if s.path != "" {
			s.name = s.path
		}
		lastHope := opts.Specs != "" && i == len(files)-1 && sources == nil
		if err := s.read(ctx, repo, file); err != nil && (s.given || lastHope) {
			return nil, err
		} else if err != nil {
			r.Notes = append(r.Notes, err.Error())
		} else if !slices.Contains(r.Plans, s.name) {
			sources, r.Plans = append(sources, s), append(r.Plans, s.name)
		}
	}
	return sources, nil
}

func glob(repo *git.Repository, pattern string) (files []string) {
	names, _ := doublestar.Glob(os.DirFS(repo.Root), filepath.Clean(pattern), doublestar.WithFilesOnly())
	for _, name := range names {
		files = append(files, filepath.Join(repo.Root, name))
	}
	return files
}

// within takes a relative path from the repository's root, unless only the working directory has it.
func within(repo *git.Repository, path string) string {
	_, there := os.Stat(filepath.Join(repo.Root, path))
	if _, here := os.Stat(path); filepath.IsAbs(path) || there != nil && here == nil {
		return path
	}
	return filepath.Join(repo.Root, path)
}

func (s *source) read(ctx context.Context, repo *git.Repository, file string) error {
	if s.path != "" {
		if added, _ := repo.Log(ctx, 1, s.path); len(added) > 0 {
			s.added = &added[0]
		}
	}
	data, err := disk.ReadInput(file)
	if err != nil && s.added == nil {
		return fmt.Errorf("cannot read the plan: %w", err)
	}
	s.current, err = checklist.Parse(s.name, data)
	if len(s.current.Items) == 0 && s.added != nil && len(s.version(ctx, repo, s.added.ID).Items) > 0 {
		return nil // A commit emptied or deleted it, which is for that commit to answer for.
	}
	return err
}

// version returns the plan at a revision. One that is absent or unreadable there has no items.
func (s *source) version(ctx context.Context, repo *git.Repository, revision string) checklist.Plan {
	content, _ := repo.Show(ctx, revision, s.path)
	p, _ := checklist.Parse(s.name, []byte(content))
	return p
}

func (s *source) at(ctx context.Context, repo *git.Repository, c, oldest git.Logged, all []*source) (history, error) {
	var h history
	since := git.EmptyTree(c.ID)
	if s.added == nil { // All that can be asked is whether an item's files exist.
		h.first, h.before, h.now = s.current, s.current, s.current
	} else {
		h.first = s.version(ctx, repo, oldest.Parent)
		h.before, h.now = s.version(ctx, repo, c.Parent), s.version(ctx, repo, c.ID)
		if len(h.first.Items) == 0 && len(h.before.Items) > 0 {
			h.first = s.version(ctx, repo, s.added.ID)
		}
		since = s.added.Parent
		if s.added.Root && s.added.ID != c.ID {
			since = s.added.ID
		}
	}
	changed, err := repo.Between(ctx, since, c.ID)
	h.work = slices.DeleteFunc(changed, func(path string) bool {
		return slices.ContainsFunc(all, func(other *source) bool { return other.path == path })
	})
	return h, err
}
