package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/tools/internal/terminal"
)

func (a *app) printJSON(value any) error {
	a.printed = true
	return terminal.WriteJSON(a.stdout, value)
}

func (a *app) printf(format string, args ...any) { fmt.Fprintf(a.stdout, format, args...) }

func (a *app) warn(warnings ...string) { terminal.Warn(a.stderr, a.env, warnings...) }

// paint colours text for standard output, if that is a terminal.
func (a *app) paint(c terminal.Colour, s string) string { return terminal.Paint(a.stdout, a.env, c, s) }

// tell prints a value under --json, and otherwise a line about it.
func (a *app) tell(value any, format string, args ...any) error {
	if a.json {
		return a.printJSON(value)
	}
	_, err := fmt.Fprintf(a.stdout, format+"\n", args...)
	return err
}

// say prints what a command has done.
func (a *app) say(result string) error {
	return a.tell(struct {
		Result string `json:"result"`
	}{result}, "%s", result)
}

// table lines up cells that end in tabs.
func (a *app) table() *tabwriter.Writer { return tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0) }

// printRows prints some rows as JSON, or as a table with a header, whose cells are parted by tabs.
func printRows[T any](a *app, rows []T, header string, cells func(T) []string) error {
	if a.json {
		return a.printJSON(append([]T{}, rows...))
	}
	table := a.table()
	fmt.Fprintln(table, header)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(cells(row), "\t"))
	}
	return table.Flush()
}

// cell returns a name or a version as a table shows it.
func cell(s string) string { return text.Line(s, 64) }
