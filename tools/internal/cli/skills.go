package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/tools/internal/compile"
)

func (a *app) skillsCommand() *cobra.Command {
	cmd := group("skills", "List, prove, run and make skills",
		a.listSkillsCommand(), a.selectCommand(), compile.Command(a.compile), a.runSkillCommand(),
		a.newSkillCommand(), a.acceptCommand(), a.packCommand())
	compile.AddConstitutionFlag(cmd, &a.env)
	return cmd
}

func (a *app) compile(ctx context.Context, c compile.Compiler, files []string) error {
	c.Env, c.JSON = a.env, a.json
	c.Stdout, c.Stderr = a.stdout, a.stderr
	proved, err := c.Prove(ctx, files)
	if !proved {
		a.exit = exitNo
	}
	return err
}

// library returns the skills in force here, as they are on disk.
func (a *app) library(ctx context.Context) (*skill.Library, error) {
	shelves, err := install.Here(ctx, a.env)
	if err != nil {
		return nil, err
	}
	return shelves.Library(), nil
}

// freshShelves lists the libraries here, after asking the registries what has been revoked.
func (a *app) freshShelves(ctx context.Context) (install.Shelves, error) {
	shelves, err := install.Here(ctx, a.env)
	if err != nil {
		return shelves, err
	}
	a.warn(install.AskRegistries(ctx, a.env, shelves)...)
	shelves.Trust, err = install.Trust(a.env)
	return shelves, err
}

type listedSkill struct {
	Name        string   `json:"name"`
	Path        string   `json:"path"`
	Kind        string   `json:"kind"`
	Origin      string   `json:"origin"`
	Pack        string   `json:"pack,omitempty"`
	Description string   `json:"description"`
	Usable      bool     `json:"usable"`
	Warnings    []string `json:"warnings"`
}

func (a *app) listSkillsCommand() *cobra.Command {
	var dir string
	cmd := leaf("list", 0, "List the skills, with anything that is wrong with each",
		func(ctx context.Context, _ []string) error { return a.listSkills(ctx, dir) })
	cmd.PreRunE = notEmpty("dir")
	cmd.Flags().StringVar(&dir, "dir", "", "list only those under this `folder`")
	return cmd
}

func (a *app) listSkills(ctx context.Context, dir string) error {
	shelves, err := a.freshShelves(ctx)
	if err != nil {
		return err
	}
	library, first := shelves.Library(), 0
	if dir != "" {
		if _, err := os.ReadDir(dir); err != nil {
			return fmt.Errorf("--dir: %w", err)
		}
		first, library.Faults = len(library.Skills), nil
		library.Add(folder.Disk(dir, skill.Depth), skill.Operator, "")
	}
	var all []listedSkill
	for _, s := range library.Skills[first:] {
		row := listedSkill{
			Name: s.Name, Path: s.Path, Kind: "markdown", Origin: s.Origin, Pack: s.Pack, Description: s.Description,
			Usable: !s.Broken && !s.Shadowed, Warnings: append([]string{}, s.Warnings...),
		}
		if s.Deterministic() {
			row.Kind = "deterministic"
		}
		if s.Deterministic() && !s.Broken {
			if _, err := library.Program(ctx, s); err != nil {
				row.Usable, row.Warnings = false, append(row.Warnings, err.Error())
			}
		}
		all = append(all, row)
	}
	a.warn(library.Faults...)
	return printRows(a, all, "NAME\tKIND\tFROM\tDESCRIPTION", func(s listedSkill) []string {
		a.warn(s.Warnings...)
		if !s.Usable {
			s.Description = "(not in use) " + s.Description
		}
		return []string{cell(s.Name), s.Kind, cell(cmp.Or(s.Pack, s.Origin)), text.Line(s.Description, 80)}
	})
}

type selectedSkill struct {
	Name   string    `json:"name"`
	Use    skill.Use `json:"use"`
	Score  float64   `json:"score"`
	Tokens int       `json:"tokens"`
	Why    string    `json:"why"`
}

func (a *app) selectCommand() *cobra.Command {
	var budget int
	cmd := leaf("select GOAL", 1, "Show which skills a mission with this goal would get, and why",
		func(ctx context.Context, args []string) error { return a.selectSkills(ctx, args[0], budget) })
	cmd.Flags().IntVar(&budget, "budget", skill.DefaultBudget, "most `tokens` of selected skills in the prompt")
	return cmd
}

func (a *app) selectSkills(ctx context.Context, goal string, budget int) error {
	library, err := a.library(ctx)
	if err != nil {
		return err
	}
	var stack []string
	if repo, err := a.repository(ctx); err == nil {
		if tree, err := repo.Tree(ctx, "HEAD"); err == nil {
			stack = skill.Stack(tree.Files.Paths())
		}
	}
	var chosen []selectedSkill
	all := library.Select(goal, stack, budget)
	for _, c := range all {
		if c.Use != skill.OnDemand {
			chosen = append(chosen, selectedSkill{c.Name, c.Use, c.Score, c.Tokens, cmp.Or(c.Why, "it is always given")})
		}
	}
	a.warn(library.Problems()...)
	err = printRows(a, chosen, "NAME\tUSE\tSCORE\tTOKENS\tWHY", func(c selectedSkill) []string {
		score := fmt.Sprintf("%.1f", c.Score)
		return []string{cell(c.Name), string(c.Use), score, strconv.Itoa(c.Tokens), text.Line(c.Why, 200)}
	})
	if err != nil || a.json {
		return err
	}
	detected := cmp.Or(strings.Join(stack, ", "), "none detected")
	return a.say(fmt.Sprintf("\nStack: %s. The agent can search for %d more.", detected, len(all)-len(chosen)))
}
