package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/host"
)

func (a *app) skillsCommand() *cobra.Command {
	cmd := group("skills", "List, prove, run and make skills",
		a.listSkillsCommand(), a.selectCommand(), a.compileCommand(), a.runSkillCommand(), a.newSkillCommand(), a.acceptCommand(), a.packCommand())
	cmd.PersistentFlags().Func("constitution", "the policy `file` (default: $R1_CONSTITUTION, or your constitution.yaml)", func(path string) error {
		a.env = append(a.env, "R1_CONSTITUTION="+path)
		return nil
	})
	return cmd
}

// library returns the skills in force here, as they are on disk.
func (a *app) library(ctx context.Context) (*skill.Library, error) {
	shelves, err := install.ListShelves(a.env, host.Root(ctx, a.env, "."), nil)
	if err != nil {
		return nil, err
	}
	return shelves.Library(), nil
}

// freshLibrary is library after asking the registries what has been revoked.
func (a *app) freshLibrary(ctx context.Context) (*skill.Library, error) {
	if shelves, err := install.ListShelves(a.env, host.Root(ctx, a.env, "."), nil); err == nil {
		a.warn(install.AskRegistries(ctx, a.env, shelves)...)
	}
	return a.library(ctx)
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

func kindOf(s *skill.Skill) string {
	if s.Deterministic() {
		return "deterministic"
	}
	return "markdown"
}

func (a *app) listSkillsCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{Use: "list", Short: "List the skills, with anything that is wrong with each", Args: exactly(0), PreRunE: notEmpty("dir")}
	cmd.Flags().StringVar(&dir, "dir", "", "list only those under this `folder`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		library, err := a.freshLibrary(cmd.Context())
		if err != nil {
			return err
		}
		first := 0
		if dir != "" {
			if _, err := os.ReadDir(dir); err != nil {
				return fmt.Errorf("--dir: %w", err)
			}
			first, library.Faults = len(library.Skills), nil
			library.Add(folder.Disk(dir, skill.Depth), skill.Operator, "")
		}
		all := []listedSkill{}
		for _, s := range library.Skills[first:] {
			row := listedSkill{s.Name, s.Path, kindOf(s), s.Origin, s.Pack, s.Description, !s.Broken && !s.Shadowed, append([]string{}, s.Warnings...)}
			if s.Deterministic() && !s.Broken {
				if _, err := library.Program(cmd.Context(), s); err != nil {
					row.Usable, row.Warnings = false, append(row.Warnings, err.Error())
				}
			}
			all = append(all, row)
		}
		a.warn(library.Faults...)
		if a.json {
			return a.printJSON(all)
		}
		return a.showSkills(all)
	}
	return cmd
}

func (a *app) showSkills(all []listedSkill) error {
	table := a.table()
	fmt.Fprintln(table, "NAME\tKIND\tFROM\tDESCRIPTION")
	for _, s := range all {
		a.warn(s.Warnings...)
		if !s.Usable {
			s.Description = "(not in use) " + s.Description
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", text.Line(s.Name, 64), s.Kind, text.Line(cmp.Or(s.Pack, s.Origin), 64), text.Line(s.Description, 80))
	}
	return table.Flush()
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
	cmd := &cobra.Command{Use: "select GOAL", Short: "Show which skills a mission with this goal would get, and why", Args: exactly(1)}
	cmd.Flags().IntVar(&budget, "budget", skill.DefaultBudget, "most `tokens` of selected skills in the prompt")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		library, err := a.library(cmd.Context())
		if err != nil {
			return err
		}
		var stack []string
		if repo, err := a.repository(cmd.Context()); err == nil {
			if tree, err := repo.Tree(cmd.Context(), "HEAD"); err == nil {
				stack = skill.Stack(tree.Files.Paths())
			}
		}
		chosen, others := []selectedSkill{}, 0
		for _, c := range library.Select(args[0], stack, budget) {
			if c.Use == skill.OnDemand {
				others++
			} else {
				chosen = append(chosen, selectedSkill{c.Name, c.Use, c.Score, c.Tokens, cmp.Or(c.Why, "it is always given")})
			}
		}
		a.warn(library.Problems()...)
		if a.json {
			return a.printJSON(chosen)
		}
		table := a.table()
		fmt.Fprintln(table, "NAME\tUSE\tSCORE\tTOKENS\tWHY")
		for _, c := range chosen {
			fmt.Fprintf(table, "%s\t%s\t%.1f\t%d\t%s\n", text.Line(c.Name, 64), c.Use, c.Score, c.Tokens, text.Line(c.Why, 200))
		}
		fmt.Fprintf(table, "\nStack: %s. The agent can search for %d more.\n", cmp.Or(strings.Join(stack, ", "), "none detected"), others)
		return table.Flush()
	}
	return cmd
}
