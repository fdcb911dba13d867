// Package doctor works out why a command that works on a machine may not work in the sandbox.
package doctor

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// Outside is what the machine has and the sandbox lacks.
type Outside struct {
	// Setup is true if it is setup that failed, and not a check.
	Setup bool
	// Variables are set only outside, Ignored files lie only in the checkout, and Uncommitted ones differ there.
	Variables, Ignored, Uncommitted []string
	// Mentioned reports whether the project's files or commands have a word.
	Mentioned func(word string) bool
	// Program returns where a program is, Hidden reports whether a path exists only outside, and Listening whether a
	// local port is served.
	Program   func(name string) string
	Hidden    func(path string) bool
	Listening func(port string) bool
}

var (
	notFound  = lazy.Regexp(`(?m)([\w.+-]+): (?:command )?not found|exec: "([\w.+-]+)"|spawn(?:Sync)? ([\w.+-]+) ENOENT|No such file or directory: '([\w.+-]+)'`)
	absolute  = lazy.Regexp(`(?:^|[\s'"(=])(/[\w.+@-]+/[\w./+@-]*\w)`)
	localPort = lazy.Regexp(`(?:localhost|127\.0\.0\.1|::1)\]?["')]*(?:[:/]|,? port[ =]|, )(\d{2,5})\b`)
	offline   = lazy.Regexp(`(?i)could not resolve|name resolution|ENOTFOUND|EAI_AGAIN|no such host|network is unreachable|UnknownHostException|name or service not known`)
	unixOnly  = lazy.Regexp(`(?i)docker\.sock|docker daemon|\.s\.PGSQL|mysqld?\.sock`)
	noRole    = lazy.Regexp(`role "(\w+)" does not exist`)
	// ambient variables are every shell's, so a project that names one says nothing by that.
	ambient = lazy.Regexp(`^(_|PWD|OLDPWD|SHLVL|SHELL|LOGNAME|HOSTNAME|COLORTERM|LS_COLORS|(R1|ANTHROPIC|OPENAI|XDG|SSH|LC|TERM)_\w*|.{1,2})$`)
	dotenv  = lazy.Regexp(`(^|/)\.env(\.[\w.]+)?$`)
)

// Explain lists the likely causes of a failure in the sandbox, each with what to do. Those that its output points to
// come first.
func Explain(output string, o Outside) (causes []string) {
	var guesses []string
	add := func(sure bool, format string, args ...any) {
		if cause := fmt.Sprintf(format, args...); slices.Contains(causes, cause) {
			return
		} else if sure {
			causes = append(causes, cause)
		} else {
			guesses = append(guesses, cause)
		}
	}
	option := func(kind *grant.Kind, name string) string { return grant.Grant{Kind: kind, Name: name}.Option() }
	for _, m := range notFound().FindAllStringSubmatch(output, 20) {
		if name := strings.Join(m[1:], ""); o.Program(name) != "" {
			add(true, "%s is at %s, which the sandbox cannot read; install it in setup, or list it or its installation in R1_TOOLS", name, o.Program(name))
		}
	}
	for _, m := range absolute().FindAllStringSubmatch(output, 50) {
		if o.Hidden(m[1]) {
			add(true, "%s is outside the repository, so the sandbox cannot read it; keep a copy in the repository, or make one in setup", m[1])
		}
	}
	for _, m := range localPort().FindAllStringSubmatch(output, 20) {
		if o.Listening(m[1]) {
			add(true, "your server on port %s is out of the sandbox's reach; start a fresh one under services, or share yours with %s", m[1], option(grant.Endpoint, "localhost:"+m[1]))
		}
	}
	if offline.MatchString(output) && o.Setup {
		add(true, "setup reaches the network only through $HTTPS_PROXY; have the program use that, and allow the host with --allow-host")
	} else if offline.MatchString(output) {
		add(true, "checks have no network; fetch what they need in setup, or grant a server with --endpoint HOST:PORT")
	}
	if m := noRole().FindStringSubmatch(output); m != nil {
		add(true, "the fresh database has no role %s; add `createuser -s %[1]s` to the service's init", m[1])
	}
	if unixOnly.MatchString(output) {
		add(true, "the sandbox cannot reach Docker or other Unix sockets; start the server under services, and connect by TCP")
	}
	variable := grant.Variable
	if o.Setup {
		variable = grant.Secret
	}
	for _, name := range o.Variables {
		if said := strings.Contains(output, name); !ambient.MatchString(name) && (said || o.Mentioned(name)) {
			add(said, "the variable %s is set only outside; grant it with %s", name, option(variable, name))
		}
	}
	for _, file := range o.Ignored {
		if said := strings.Contains(output, path.Base(file)); said || dotenv.MatchString(file) || o.Mentioned(path.Base(file)) {
			add(said, "git ignores %s, so the sandbox lacks it; grant it with %s", file, option(grant.File, file))
		}
	}
	if len(o.Uncommitted) > 0 {
		add(false, "the sandbox has HEAD, without your changes to %s", text.Some(o.Uncommitted, 3))
	}
	return append(causes, guesses[:min(len(guesses), maxGuesses)]...)
}

const maxGuesses = 6

var count = lazy.Regexp(`(?i)\b(port )?([1-9]\d*) (passed|failed|skipped|ignored)\b|# (pass|fail|skipped) ([1-9]\d*)|\b(skipped)[=:] ?([1-9]\d*)`)

// Counts returns what a test runner's output says of how many tests passed, failed and were skipped.
func Counts(output string) string {
	return strings.Join(slices.DeleteFunc(count().FindAllString(text.Plain(output), 20), func(said string) bool { return strings.HasPrefix(said, "port") }), ", ")
}
