package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/narrate"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/text"
)

// onShelf returns a command that changes the repository's packs, or with --user the operator's.
func (p *packApp) onShelf(use, short string, run func(context.Context, []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, RunE: action(func(ctx context.Context, args []string) error {
		p.in.Shelf = install.RepositoryShelf(install.Root(ctx, p.env, "."))
		if p.user && p.env.HomeDir() == "" {
			return errors.New("--user needs R1_HOME or HOME")
		}
		if p.user {
			p.in.Shelf = install.UserShelf(p.env)
		}
		p.in.Warn = p.warn
		p.in.Confirm = func(put install.Installed) bool { return p.confirm(ctx, put) }
		return run(ctx, args)
	})}
	cmd.Flags().BoolVar(&p.user, "user", false, "use your own library in R1_HOME, and not the repository's")
	return cmd
}

func (p *packApp) confirm(ctx context.Context, put install.Installed) bool {
	fmt.Fprintf(p.stderr, "%s may do more than %s:\n", put.Pack, text.Line(put.Before(), 64))
	for _, more := range put.Widens {
		fmt.Fprintln(p.stderr, "  +", text.Line(more, 500))
	}
	if p.yes {
		return true
	}
	answer, _ := p.askPerson(ctx, "Accept that? [y/N]")
	return isYes(answer)
}

func (p *packApp) changing(
	use, short string, change func(context.Context, []string) ([]install.Installed, error),
) *cobra.Command {
	cmd := p.onShelf(use, short, func(ctx context.Context, args []string) error {
		done, err := change(ctx, args)
		switch {
		case err != nil:
			return err
		case p.json:
			return p.printJSON(done)
		case len(done) == 0:
			return p.say("Nothing needed to change.")
		}
		for _, put := range done {
			signed := text.Line(narrate.SignedBy(put.Pack), 100)
			p.printf("Installed %s, %s, in %s\n", put.Pack, signed, text.Line(put.Path, 500))
			if put.Saved != "" {
				fmt.Fprintln(p.stdout, "  Its files had been changed, and a copy of them is in", text.Line(put.Saved, 500))
			}
			if put.Replaces == "" && len(put.Widens) > 0 {
				fmt.Fprintln(p.stdout, "  It may use", text.Line(text.Some(put.Widens, 20), 3000))
			}
		}
		return nil
	})
	cmd.Flags().BoolVarP(&p.yes, "yes", "y", false, "accept a version that may do more than the one it replaces")
	cmd.Flags().BoolVar(&p.in.AllowUnsigned, "allow-unsigned", false, "accept a pack that has no signature")
	return cmd
}

func (p *packApp) uninstallCommand() *cobra.Command {
	cmd := p.onShelf("uninstall NAME...", "Remove installed packs", func(ctx context.Context, names []string) error {
		saved, err := p.in.Uninstall(ctx, names)
		if err != nil {
			return err
		}
		result := "Removed " + text.Some(names, 20)
		for _, path := range saved {
			result += "\n  Some files had been changed, and a copy of them is in " + text.Line(path, 500)
		}
		return p.say(result)
	})
	cmd.Args = cobra.MinimumNArgs(1)
	return cmd
}

func (p *packApp) seedCommand() *cobra.Command {
	const short = "Copy the built-in packs into a library, as sources for you to edit"
	cmd := p.onShelf("seed", short, func(ctx context.Context, _ []string) error {
		seeded, err := p.in.Seed(ctx, skill.Shipped())
		if err != nil {
			return err
		}
		return p.tell(seeded, "Copied %s into %s", text.Count(len(seeded), "pack"), p.in.Shelf.Path())
	})
	cmd.Args = exactly(0)
	return cmd
}
