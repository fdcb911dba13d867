package shell

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Doubt returns an error for a check that is valid and can fail, but probably does not do what its author meant.
func Doubt(command string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	switch {
	case err != nil:
		return nil //nolint:nilerr // Vet reports it.
	case curly(file):
		return errors.New("the shell does not take curly quotes for quotes; type straight ones")
	case strings.Contains(command, "$?"):
		return nil
	}
	var o options
	for _, stmt := range file.Stmts[:max(0, len(file.Stmts)-1)] {
		if w := words(stmt.Cmd); len(w) > 0 && !slices.Contains(preparations, w[0]) && o.stmt(stmt) && !o.errexit {
			const advice = "only its last command counts, so a failure of %s would be missed; " +
				"start with set -e, or make them separate checks"
			return fmt.Errorf(advice, strings.ReplaceAll(w[0], unknown, "an earlier one"))
		}
	}
	return nil
}

// preparations are commands that come before a check, and are not one.
var preparations = []string{
	".", "source", "rm", "cp", "mv", "ln", "chmod", "cat", "trap", "unset", "ulimit", "kill", "pkill",
}

// curly reports whether a word outside quotes starts with a typographic one.
func curly(file *syntax.File) (found bool) {
	syntax.Walk(file, func(n syntax.Node) bool {
		if call, ok := n.(*syntax.CallExpr); ok {
			for _, word := range call.Args {
				lit, ok := word.Parts[0].(*syntax.Lit)
				found = found || ok && strings.IndexAny(lit.Value, "“‘„") == 0
			}
		}
		return !found
	})
	return found
}
