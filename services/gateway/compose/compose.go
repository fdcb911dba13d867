// Package compose turns a submission into a mission's terms. It reads the base commit's r1.yaml, detects what nobody
// has said, pins skills and packs, and stores the source. It spends nothing, and a laptop and a server use it alike.
package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/llm/hosted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
	"github.com/r1/r1/services/gateway/grants"
)

// Composer is the installation that missions are composed for.
type Composer struct {
	Env    settings.Environ
	Blobs  blob.Store
	Hidden hidden.Store
	// Cache is the installation's cache folder.
	Cache string
	// Version is this program's, which a pack may set a floor on.
	Version string
	// Published takes the place of any registry, on a server.
	Published install.Published
}

// Request is a submission with its repository at hand, and its models chosen. Its source names commits of that
// repository. Nothing in the submission is taken for a path on this machine.
type Request struct {
	contracts.Submission
	missions.Origin
	By     string
	Models contracts.Models
	// NoModel says why there are no models, which matters only if the mission needs one.
	NoModel error
	// OwnJudges lets only built-in skills and the operator's instruct the critic, and the model that writes probes.
	OwnJudges bool
	// ServerImages are those that a server's policy lets the mission pull with the server's credentials, and
	// OnlyServerImages closes the public registries.
	ServerImages     []string
	OnlyServerImages bool
	// FixedSetup is true if the policy has checks that an image could sway.
	FixedSetup bool
}

// Draft is a mission that is ready to be submitted.
type Draft struct {
	contracts.MissionSubmitted
	// Warnings are what the operator should know before it starts.
	Warnings []string
}

func (d *Draft) warn(format string, args ...any) {
	d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...))
}

// builder is a draft on its way. Its blob store redacts the credentials that this mission is granted.
type builder struct {
	Composer
	Draft
	// asked gains the repository's defaults.
	asked Request
	// ownGoal is the goal as it was submitted.
	ownGoal string
	base    *git.Tree
	// tasks are those that were asked for, each with its whole goal as a preview.
	tasks []contracts.Task
	// allowedImages become grants if the mission turns out to use them.
	allowedImages []string
}

// Compose turns a request into a mission.
func (c Composer) Compose(ctx context.Context, req Request) (*Draft, error) {
	b := &builder{Composer: c, asked: req, ownGoal: req.Goal}
	err := b.run(ctx,
		b.readSource, b.readChange, b.noteAllowedImages, b.readDefaults, b.setSandbox,
		b.readTasks, b.setGoals, b.setLimits, b.setImagesAndChecks, b.refuseCredentials, b.hideChecks,
		b.setSkills, b.setAgent, b.storeBase,
	)
	if err != nil {
		return nil, err
	}
	return &b.Draft, mission.CheckSpec(b.Spec)
}

// Preview returns only the setup, checks and grants that a request would have under some defaults. It stores nothing.
func (c Composer) Preview(ctx context.Context, req Request, defaults DefaultsFile) (*Draft, error) {
	b := &builder{Composer: c, asked: req}
	layDefaults := func(ctx context.Context) error { return b.layDefaults(ctx, defaults) }
	return &b.Draft, b.run(ctx, b.readSource, b.noteAllowedImages, layDefaults, b.setSandbox, b.setImagesAndChecks)
}

func (*builder) run(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

var authorForm = lazy.Regexp(`^[^<>\x00-\x1f]{1,200} <[^<>\x00-\x1f]{0,200}>$`)

func vetSource(s contracts.Source) error {
	switch {
	case s.Author != "" && !authorForm.MatchString(s.Author):
		return errors.New(`source.author: write it as "Name <address>"`)
	case s.Uncommitted != "" && s.Uncommitted != "included" && s.Uncommitted != "left out":
		return errors.New(`source.uncommitted: it is "included" or "left out"`)
	case s.Folder != "" && (!filepath.IsLocal(s.Folder) || filepath.Clean(s.Folder) != s.Folder):
		return errors.New("source.folder: give a plain path from the repository's root")
	}
	return nil
}

// readSource finds the base, and copies what the submitter says about the repository.
func (b *builder) readSource(ctx context.Context) (err error) {
	source, repo := b.asked.Source, b.asked.Repo
	if err := vetSource(source); err != nil {
		return err
	}
	b.By = b.asked.By
	b.Isolation = b.asked.Isolation
	b.SkillDirs = b.asked.SkillDirs
	b.BaseFirst = true
	b.Spec = contracts.Spec{
		Project:           b.asked.Project,
		Issue:             text.Line(b.asked.Issue, 500),
		Repository:        text.Line(source.Name, 200),
		Remote:            text.Line(source.Remote, 500),
		Author:            cmp.Or(source.Author, b.asked.By+" <r1@localhost>"),
		Uncommitted:       source.Uncommitted,
		Filters:           source.Filters,
		Folder:            source.Folder,
		Models:            b.asked.Models,
		AdvisoryAntitrunc: b.asked.AdvisoryAntitrunc,
	}
	if !b.Spec.Served() {
		b.Checkout = repo.Root
	}
	if b.Spec.Base, err = repo.Resolve(ctx, source.Base); err != nil {
		return err
	}
	b.base, err = repo.Tree(ctx, b.Spec.Base.Tree)
	return err
}

// readChange stores the change that the mission is only to judge, if it has one, and says what the evidence must show.
// That rests on the request alone, and never on a repository's defaults.
func (b *builder) readChange(ctx context.Context) error {
	b.Spec.Aim = contracts.AimGoal
	if b.asked.Refactor {
		b.Spec.Aim = contracts.AimRefactor
	}
	if b.asked.Source.Change == "" {
		return nil
	}
	repo, base := b.asked.Repo, b.Spec.Base
	head, err := repo.Resolve(ctx, b.asked.Source.Change)
	if err != nil {
		return err
	}
	if b.asked.Goal == "" && len(b.asked.Tasks) == 0 {
		b.asked.Goal = b.title(ctx, head)
		if !b.asked.Refactor {
			b.Spec.Aim = contracts.AimNone
		}
	}
	if head.Tree == base.Tree {
		b.warn("there is no change since %.8s; name an earlier commit with --base", base.Commit)
	}
	if head.Commit != base.Commit {
		head, err = repo.Export(ctx, b.Blobs, head, base.Tree)
	}
	b.Spec.Change = &head
	return err
}

// title names a change that came with no goal after its commit messages. It claims nothing.
func (b *builder) title(ctx context.Context, head contracts.Snapshot) string {
	last := head.Commit
	if b.Spec.Uncommitted == "included" { // That commit is r1's own.
		last += "^"
	}
	return cmp.Or(b.asked.Repo.Messages(ctx, b.Spec.Base.Commit, last), "The uncommitted changes")
}

// setAgent names the other agent program that is to do the work, or else the MCP servers of r1's own.
func (b *builder) setAgent(context.Context) error {
	model := b.Spec.Models.Implementer
	if model == nil {
		return nil
	}
	if b.asked.Agent == "" {
		servers, err := grants.MCPServers(b.Env)
		b.Spec.MCPServers = slices.Sorted(maps.Keys(servers))
		return err
	}
	files, err := b.Env.SettingsFiles("agents.yaml")
	if err != nil {
		return err
	}
	b.Spec.Agent, err = hosted.Find(b.asked.Agent, model.Name, files)
	return err
}

// storeBase puts the base commit in the object store. A memo remembers the packs of the last from the same source.
func (b *builder) storeBase(ctx context.Context) (err error) {
	source := contracts.DigestOf([]byte(cmp.Or(b.Spec.Project, b.Checkout)))
	memo := filepath.Join(b.Cache, "packs", source.Hex()[:32])
	b.Spec.Base, b.Spec.BaseParts, err = b.asked.Repo.ExportBase(ctx, b.Blobs, b.Spec.Base, memo)
	return err
}
