package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/r1/r1/libs/text"
)

// interactive reports whether there is a person to ask.
func (a *app) interactive() bool {
	out, _ := a.stderr.(*os.File)
	return !a.json && out != nil && term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(out.Fd()))
}

// askPerson puts a question on the terminal. It returns false if there is none, and on Ctrl-C.
func (a *app) askPerson(ctx context.Context, question string) (string, bool) {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return "", false
	}
	fmt.Fprint(a.stderr, text.Plain(question), " ")
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		typed <- line
	}()
	select {
	case line := <-typed:
		return strings.TrimSpace(line), line != ""
	case <-ctx.Done():
		return "", false
	}
}

// confirm asks a question whose usual answer is given. With nobody to ask, or on Ctrl-C, the answer is no.
func (a *app) confirm(ctx context.Context, question string, usual bool) bool {
	if !a.interactive() {
		return false
	}
	choices := " [y/N]"
	if usual {
		choices = " [Y/n]"
	}
	answer, answered := a.askPerson(ctx, question+choices)
	return answered && (isYes(answer) || answer == "" && usual)
}

func isYes(answer string) bool {
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// password returns COSIGN_PASSWORD, or else what is typed, or else nothing.
func (a *app) password(prompt string) string {
	password, set := a.env.Lookup("COSIGN_PASSWORD")
	if set || !term.IsTerminal(int(os.Stdin.Fd())) {
		return password
	}
	fmt.Fprint(a.stderr, prompt)
	typed, _ := term.ReadPassword(int(os.Stdin.Fd()))
	fmt.Fprintln(a.stderr)
	return string(typed)
}
