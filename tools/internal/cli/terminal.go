package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/r1/r1/libs/settings"
)

type colour string

const (
	plain  colour = ""
	dim    colour = "2"
	red    colour = "1;31"
	green  colour = "1;32"
	yellow colour = "1;33"
)

// columns returns the width of a terminal, or 0 if w is not one that takes escape codes.
func columns(w io.Writer, env settings.Environ) int {
	f, ok := w.(*os.File)
	if !ok || env.Get("TERM") == "dumb" || !term.IsTerminal(int(f.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

func paint(w io.Writer, env settings.Environ, c colour, s string) string {
	if c == plain || columns(w, env) == 0 || env.Get("NO_COLOR") != "" {
		return s
	}
	return "\x1b[" + string(c) + "m" + s + "\x1b[0m"
}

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
