package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/author"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/prove"
	"github.com/r1/r1/libs/skill/run/effect"
	"github.com/r1/r1/libs/text"
)

type drafted struct {
	Skill        string         `json:"skill"`
	Path         string         `json:"path"`
	Registered   bool           `json:"registered"`
	Capabilities []string       `json:"capabilities"`
	Attempts     int            `json:"attempts,omitempty"`
	Cost         contracts.Cost `json:"cost"`
}

func (a *app) newSkillCommand() *cobra.Command {
	var order author.Order
	var models modelFlags
	var from string
	cmd := &cobra.Command{
		Use: "new [DESCRIPTION]", Short: "Have a model draft a deterministic skill, for you to accept",
		Args: cobra.MaximumNArgs(1),
		Example: "  r1 skills new \"count the TODO comments in a folder\"\n" +
			"  r1 skills new --from .r1/skills/changelog/SKILL.md",
	}
	flags := cmd.Flags()
	flags.StringVar(&from, "from", "", "a skill to start from, by its name or its `file`")
	flags.StringVar(&order.Name, "name", "", "the new skill's `name` (default: the model's choice)")
	flags.Float64Var(&order.USD, "budget-usd", 2, "most dollars to spend")
	models.registerOne(flags)
	cmd.RunE = a.withHome(func(ctx context.Context, args []string) error {
		library, err := a.library(ctx)
		if err != nil {
			return err
		}
		guide, err := library.Find(skill.Author)
		if err != nil {
			return err
		}
		order.Wanted = strings.Join(args, "")
		if from != "" {
			if err := startFrom(&order, library, from); err != nil {
				return err
			}
		}
		if strings.TrimSpace(order.Wanted) == "" {
			return errors.New("say what the skill should do, or name one to start from with --from")
		}
		if order.Model, err = a.opener(models)(ctx, effect.DefaultModel); err != nil {
			return err
		}
		order.Guide, order.Analyzer = guide.Text, library.Analyzer()
		return a.draft(ctx, order, guide)
	})
	return cmd
}

func startFrom(order *author.Order, library *skill.Library, from string) error {
	const preface = "\n\nStart from this skill:\n\n"
	parent, err := library.Find(from)
	if info, missing := os.Stat(from); missing == nil {
		dir, first := from, len(library.Skills)
		if !info.IsDir() {
			dir = filepath.Dir(from)
		}
		library.Add(folder.Disk(dir, 1), skill.File, "")
		added := library.Skills[first:]
		i := slices.IndexFunc(added, func(s *skill.Skill) bool { return info.IsDir() || s.Path == filepath.Clean(from) })
		if i < 0 {
			content, err := folder.ReadFile(from)
			order.Parent = strings.TrimSuffix(filepath.Base(from), filepath.Ext(from))
			order.Wanted += preface + text.Decode(content)
			return err
		}
		parent, err = added[i], nil
	}
	if err != nil {
		return err
	}
	content, err := parent.Content()
	order.Parent, order.Amends = parent.Name, parent.Deterministic()
	order.Wanted += preface + content
	return err
}

func (a *app) draft(ctx context.Context, order author.Order, guide *skill.Skill) error {
	order.Tried = func(n int, result *prove.Result) {
		fmt.Fprintf(a.stderr, "attempt %d: %s\n", n, text.Count(len(result.Diagnostics), "diagnostic"))
	}
	start := time.Now()
	d, failure := order.Write(ctx, start)
	if err := a.home.LogDraft(context.WithoutCancel(ctx), guide, order.Wanted, d, failure, time.Since(start)); err != nil {
		return err
	}
	if errors.Is(failure, author.ErrRefused) {
		return refusal{failure}
	}
	if failure != nil {
		return failure
	}
	path := filepath.Join(a.home.DraftDir(d.Program.ID), author.File)
	if err := disk.Write(path, d.Source); err != nil {
		return err
	}
	if err := disk.Write(prove.ProofPath(path), d.Proof.Bytes()); err != nil {
		return err
	}
	report := drafted{d.Program.ID, path, false, describeCapabilities(d.Program.Capabilities), d.Attempts, d.Cost}
	uses := text.Plain(cmp.Or(strings.Join(report.Capabilities, "; "), "nothing but its input"))
	fmt.Fprintf(a.stderr, "\n%s\n", text.Visible(string(d.Source)))
	fmt.Fprintf(a.stderr, "%s compiles, for %s. It may use: %s\n", report.Skill, text.Dollars(d.Cost.USD), uses)
	if answer, _ := a.askPerson(ctx, "Add it to your skills? [y/N]"); isYes(answer) {
		return a.accept(ctx, report, false)
	}
	const next = "The draft is in %s, and is not in use. Once you have read it, run r1 skills accept %s"
	return a.tell(report, next, path, report.Skill)
}

func describeCapabilities(c graph.Capabilities) []string {
	all := []string{}
	for _, g := range c.Beyond(graph.Capabilities{}) {
		all = append(all, g.String())
	}
	return all
}

func (a *app) acceptCommand() *cobra.Command {
	var replace bool
	cmd := command("accept NAME", 1, "Add a draft that you have read to your skills")
	cmd.Flags().BoolVar(&replace, "replace", false, "let it take the place of a skill with the same name")
	cmd.RunE = a.withHome(func(ctx context.Context, args []string) error {
		return a.accept(ctx, drafted{Skill: args[0], Path: filepath.Join(a.home.DraftDir(args[0]), author.File)}, replace)
	})
	return cmd
}

func (a *app) accept(ctx context.Context, d drafted, replace bool) error {
	library, err := a.library(ctx)
	if err != nil {
		return err
	}
	if old, _ := library.Find(d.Skill); old != nil && !replace {
		const taken = "%s already has that name; run r1 skills accept %s --replace to use the draft in its place"
		return refusal{fmt.Errorf(taken, old.Path, d.Skill)}
	}
	s, err := skill.Open(d.Path) // Other drafts are not its callees.
	if err != nil {
		return fmt.Errorf("there is no draft named %s: %w", d.Skill, err)
	}
	program, err := library.Program(ctx, s)
	if err != nil {
		return refusal{err}
	}
	if d.Path, err = a.home.Register(ctx, s); err != nil {
		return err
	}
	d.Registered, d.Capabilities = true, describeCapabilities(program.Capabilities)
	return a.tell(d, "%s is now one of your skills, in %s", d.Skill, d.Path)
}
