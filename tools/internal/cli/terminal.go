package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/r1/r1/tools/internal/terminal"
)

const (
	plain  = terminal.Plain
	dim    = terminal.Dim
	red    = terminal.Red
	green  = terminal.Green
	yellow = terminal.Yellow
)

type colour = terminal.Colour

var (
	columns   = terminal.Columns
	paint     = terminal.Paint
	displayed = terminal.Displayed
	flagError = terminal.FlagError
)

// interactive reports whether there is a person to ask.
func (a *app) interactive() bool {
	out, _ := a.stderr.(*os.File)
	return !a.json && out != nil && term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(out.Fd()))
}

// confirm asks a question whose usual answer is given. With nobody to ask, or on Ctrl-C, the answer is no.
func (a *app) confirm(ctx context.Context, question string, usual bool) bool {
	if !a.interactive() {
		return false
	}
	fmt.Fprint(a.stderr, question, map[bool]string{true: " [Y/n] ", false: " [y/N] "}[usual])
	agreed := make(chan bool, 1)
	go func() {
		line, err := bufio.NewReader(os.Stdin).ReadString('\n')
		answer := strings.ToLower(strings.TrimSpace(line))
		agreed <- err == nil && (answer == "y" || answer == "yes" || answer == "" && usual)
	}()
	select {
	case yes := <-agreed:
		return yes
	case <-ctx.Done():
		return false
	}
}
