// Package terminal is how r1's programs write to a person, or print JSON for a script.
package terminal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/text"
)

// Colour is the parameter of an escape code.
type Colour string

// The colours.
const (
	Plain  Colour = ""
	Dim    Colour = "2"
	Red    Colour = "1;31"
	Green  Colour = "1;32"
	Yellow Colour = "1;33"
)

// Columns returns the width of a terminal, or 0 if w is not one that takes escape codes.
func Columns(w io.Writer, env settings.Environ) int {
	f, ok := w.(*os.File)
	if !ok || env.Get("TERM") == "dumb" || !term.IsTerminal(int(f.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// Paint colours a text, if it is for a terminal that wants colour.
func Paint(w io.Writer, env settings.Environ, c Colour, s string) string {
	if c == Plain || Columns(w, env) == 0 || env.Get("NO_COLOR") != "" {
		return s
	}
	return "\x1b[" + string(c) + "m" + s + "\x1b[0m"
}

// Displayed returns a text that cannot steer a terminal, and shows no credential.
func Displayed(s string) string { return secret.Mask(strings.ReplaceAll(text.Plain(s), "\r", "")) }

// Warn writes a line for each warning.
func Warn(w io.Writer, env settings.Environ, warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(w, Paint(w, env, Yellow, "warning:"), text.Line(warning, 2000))
	}
}

// WriteJSON writes an indented value, with whatever looks like a credential masked.
func WriteJSON(w io.Writer, value any) error {
	var encoded bytes.Buffer
	options := json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false), jsontext.WithIndent("  "))
	if err := json.MarshalWrite(&encoded, value, options); err != nil {
		return err
	}
	encoded.WriteByte('\n')
	// It is masked in pieces of whole lines, most of which need no pattern.
	masked, piece := bufio.NewWriterSize(w, 64<<10), 0
	for rest := encoded.String(); rest != ""; rest = rest[piece:] {
		piece = min(len(rest)-1, 1000)
		piece += strings.IndexByte(rest[piece:], '\n') + 1
		_, _ = masked.WriteString(secret.Mask(rest[:piece])) // Flush reports a failure.
	}
	return masked.Flush()
}

// FlagError adds to an error about a flag the flag that may have been meant, or where to find help.
func FlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		names := &cobra.Command{SuggestionsMinimumDistance: 2}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			names.AddCommand(&cobra.Command{Use: f.Name, Run: func(*cobra.Command, []string) {}})
		})
		if near := names.SuggestionsFor(unknown.GetSpecifiedName()); len(near) > 0 {
			return fmt.Errorf("%w; did you mean --%s?", err, near[0])
		}
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}
