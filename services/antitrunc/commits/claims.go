// Package commits holds what commits say is complete against their diffs, and against plans and specs.
package commits

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/r1/r1/libs/checklist"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/git/diff"
	"github.com/r1/r1/libs/phrase"
	"github.com/r1/r1/libs/text"
)

// Options say what to check. With no plan and no specs, plans in the usual places are used.
type Options struct {
	Commits     int
	Plan, Specs string
}

// DefaultCommits is how many commits are checked if nobody says.
const DefaultCommits = 20

// Report is the result.
type Report struct {
	// OK is true if no claim is false.
	OK      bool `json:"ok"`
	Commits int  `json:"commits"`
	// Claims counts the commits that claim completion, in words or by ticking a box.
	Claims      int          `json:"claims"`
	Plans       []string     `json:"plans"`
	FalseClaims []FalseClaim `json:"false_claims"`
	Notes       []string     `json:"notes,omitempty"`
}

// FalseClaim is a commit whose claim the evidence contradicts.
type FalseClaim struct {
	Commit  string   `json:"commit"`
	Subject string   `json:"subject"`
	Reasons []string `json:"reasons"`
}

// Verify checks the latest commits.
func Verify(ctx context.Context, repo *git.Repository, opts Options) (r Report, err error) {
	if opts.Commits < 1 {
		return r, errors.New("the number of commits must be at least 1")
	}
	_, err = repo.Resolve(ctx, "HEAD")
	if err != nil {
		return r, err
	}
	commits, err := repo.Log(ctx, opts.Commits)
	if err != nil {
		return r, err
	}
	r = Report{Plans: []string{}, FalseClaims: []FalseClaim{}}
	if n := len(commits); n > 0 && commits[n-1].Root && repo.Shallow(ctx) {
		if n == 1 {
			return r, errors.New("the clone is too shallow to show what its commit changed; " +
				"fetch more, as with fetch-depth: 0")
		}
		commits, r.Notes = commits[:n-1], append(r.Notes, "the clone is shallow, so its oldest commit was not checked")
	}
	sources, err := findPlans(ctx, repo, opts, &r)
	if err != nil {
		return r, err
	}
	for _, c := range commits {
		claimed, reasons, err := examine(ctx, repo, c, commits[len(commits)-1], sources)
		if err != nil {
			return r, err
		}
		r.Commits++
		if claimed {
			r.Claims++
		}
		if len(reasons) > maxReasons {
			reasons = append(reasons[:maxReasons], fmt.Sprintf("and %d more", len(reasons)-maxReasons))
		}
		if len(reasons) > 0 {
			r.FalseClaims = append(r.FalseClaims, FalseClaim{c.ID, text.Line(text.FirstLine(c.Message), 200), reasons})
		}
	}
	r.OK = len(r.FalseClaims) == 0
	return r, nil
}

const maxReasons = 20

func examine(
	ctx context.Context, repo *git.Repository, c, oldest git.Logged, sources []*source,
) (claimed bool, reasons []string, err error) {
	said := phrase.Scan(c.Message)
	for _, m := range said.Of(phrase.FalseCompletion) {
		reasons = append(reasons, fmt.Sprintf("the message %s: %q", m.Reason, m.Quote))
	}
	words := wordsOf(c.Message)
	changed, err := repo.Between(ctx, c.Parent, c.ID)
	claimed = words.claims || len(reasons) > 0
	if err != nil {
		return false, nil, err
	}
	if claimed {
		found, err := stubs(ctx, repo, c)
		reasons = append(reasons, found...)
		if err != nil {
			return false, nil, err
		}
	}
	singled := slices.ContainsFunc(sources, func(s *source) bool {
		return words.names(s.path) || slices.Contains(changed, s.path)
	})
	backed := false
	for _, s := range sources {
		edited := slices.Contains(changed, s.path)
		if !edited && !words.claims {
			continue
		}
		h, err := s.at(ctx, repo, c, oldest, sources)
		if err != nil {
			return false, nil, err
		}
		whole := words.names(s.path) || words.everything && (edited || !singled && (s.given || len(sources) == 1))
		ticked, meant, lapses := h.judge(words, whole)
		claimed, backed = claimed || ticked, backed || meant
		for _, lapse := range lapses {
			reasons = append(reasons, fmt.Sprintf("%s: the item %q %s", s.name, lapse.String(), lapse.Why))
		}
	}
	if words.claims && len(changed) == 0 && !backed {
		reasons = append(reasons, "the commit changes nothing")
	}
	return claimed, reasons, nil
}

func stubs(ctx context.Context, repo *git.Repository, c git.Logged) (reasons []string, err error) {
	patch, err := repo.Diff(ctx, c.Parent, c.ID)
	if err != nil {
		return nil, err
	}
	files, err := diff.Parse(patch)
	for _, hit := range diff.Unfinished(files) {
		if !hit.Weak {
			reasons = append(reasons, fmt.Sprintf("%s:%d: %s: %s",
				text.Line(hit.Path, 300), hit.Number, hit.Reason, text.Line(hit.Text, 120)))
		}
	}
	return reasons, err
}

// history is a plan around one commit.
type history struct {
	// first is its earliest version among the commits checked.
	first, before, now checklist.Plan
	// work lists the other paths that have changed since the plan was written.
	work []string
}

// judge returns whether a commit ticks any item, whether its words mean any, and the items that contradict either.
func (h history) judge(w words, whole bool) (ticked, meant bool, lapses []checklist.Lapse) {
	add := func(l checklist.Lapse) {
		same := func(seen checklist.Lapse) bool { return seen.Text == l.Text && seen.Line == l.Line }
		if !slices.ContainsFunc(lapses, same) {
			lapses = append(lapses, l)
		}
	}
	for i, now := range h.now.Match(h.before) {
		ticked = ticked || !h.before.Items[i].Ticked && now != nil && now.Ticked
	}
	for _, l := range checklist.Lapses(h.before, h.now, h.work) {
		if l.Hollow || l.Dropped && w.everything {
			add(l)
		}
	}
	if !w.claims {
		return ticked, false, lapses
	}
	items := w.items(h.first, h.now)
	if whole && items == nil {
		items = slices.Concat(h.first.Items, h.now.Items)
	}
	for _, l := range checklist.Lapses(h.first, h.now, h.work) {
		if slices.ContainsFunc(items, func(i checklist.Item) bool { return i.Text == l.Text && i.ID == l.ID }) {
			add(l)
		}
	}
	return ticked, items != nil, lapses
}
