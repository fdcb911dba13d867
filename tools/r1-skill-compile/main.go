// Command r1-skill-compile proves deterministic skills. It is r1 skills compile, without the rest of r1.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/tools/internal/compile"
	"github.com/r1/r1/tools/internal/terminal"
)

func main() { os.Exit(run(os.Args[1:], os.Environ(), os.Stdout, os.Stderr)) }

// run returns the exit code: 0 if all is proved, 1 if a skill is refused, and 2 if it could not run.
func run(args []string, env settings.Environ, stdout, stderr io.Writer) int {
	asJSON, proved := false, true
	cmd := compile.Command(func(ctx context.Context, c compile.Compiler, files []string) (err error) {
		c.Env, c.Stdout, c.Stderr, c.JSON = env, stdout, stderr, asJSON
		proved, err = c.Prove(ctx, files)
		return err
	})
	cmd.Use = "r1-skill-compile FILE..."
	cmd.SilenceErrors, cmd.SilenceUsage, cmd.CompletionOptions.DisableDefaultCmd = true, true, true
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON value on standard output")
	compile.AddConstitutionFlag(cmd, &env)
	cmd.SetFlagErrorFunc(terminal.FlagError)
	cmd.SetArgs(args)
	if err := cmd.Execute(); err != nil {
		fmt.Fprintln(stderr, "r1:", terminal.Displayed(err.Error()))
		if asJSON || slices.Contains(args, "--json") {
			_ = terminal.WriteJSON(stdout, map[string]string{"error": err.Error()}) // Standard error has it too.
		}
		return 2
	}
	if !proved {
		return 1
	}
	return 0
}
