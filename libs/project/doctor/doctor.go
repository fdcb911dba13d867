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
	// notFound captures a program that a shell, or a program that starts another, has failed to find.
	notFound = lazy.Regexp(`([\w.+-]+): (?:command )?not found|exec: "([\w.+-]+)"|` +
		`spawn(?:Sync)? ([\w.+-]+) ENOENT|No such file or directory: '([\w.+-]+)'`)
	absolute  = lazy.Regexp(`(?:^|[\s'"(=])(/[\w.+@-]+/[\w./+@-]*\w)`)
	localPort = lazy.Regexp(`(?:localhost|127\.0\.0\.1|::1)\]?["')]*(?:[:/]|,? port[ =]|, )(\d{2,5})\b`)
	offline   = lazy.Regexp(`(?i)could not resolve|name resolution|ENOTFOUND|EAI_AGAIN|no such host|` +
		`network is unreachable|UnknownHostException|name or service not known`)
	unixOnly = lazy.Regexp(`(?i)docker\.sock|docker daemon|\.s\.PGSQL|mysqld?\.sock`)
	noRole   = lazy.Regexp(`role "(\w+)" does not exist`)
	// ambient variables are every shell's, so a project that names one says nothing by that.
	ambient = lazy.Regexp(`^(_|PWD|OLDPWD|SHLVL|SHELL|LOGNAME|HOSTNAME|COLORTERM|LS_COLORS|` +
		`(R1|ANTHROPIC|OPENAI|XDG|SSH|LC|TERM)_\w*|.{1,2})$`)
	dotenv = lazy.Regexp(`(^|/)\.env(\.[\w.]+)?$`)
)

// Explain lists the likely causes of a failure in the sandbox, each with what to do. Those that its output points to
// come first.
func Explain(output string, o Outside) (causes []string) {
	add := func(format string, args ...any) {
		if cause := fmt.Sprintf(format, args...); !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	for _, m := range notFound().FindAllStringSubmatch(output, 20) {
		if name := strings.Join(m[1:], ""); o.Program(name) != "" {
			add("%s is at %s, which the sandbox cannot read; install it in setup, or list it or its installation in R1_TOOLS",
				name, o.Program(name))
		}
	}
	for _, m := range absolute().FindAllStringSubmatch(output, 50) {
		if o.Hidden(m[1]) {
			add("%s is outside the repository, so the sandbox cannot read it; "+
				"keep a copy in the repository, or make one in setup", m[1])
		}
	}
	for _, m := range localPort().FindAllStringSubmatch(output, 20) {
		if o.Listening(m[1]) {
			add("your server on port %s is out of the sandbox's reach; start a fresh one under services, or share yours with %s",
				m[1], option(grant.Endpoint, "localhost:"+m[1]))
		}
	}
	if offline.MatchString(output) && o.Setup {
		add("setup reaches the network only through $HTTPS_PROXY; " +
			"have the program use that, and allow the host with --allow-host")
	} else if offline.MatchString(output) {
		add("checks have no network; fetch what they need in setup, or grant a server with --endpoint HOST:PORT")
	}
	if m := noRole().FindStringSubmatch(output); m != nil {
		add("the fresh database has no role %s; add `createuser -s %[1]s` to the service's init", m[1])
	}
	if unixOnly.MatchString(output) {
		add("the sandbox cannot reach Docker or other Unix sockets; start the server under services, and connect by TCP")
	}
	named, guesses := o.lacking(output)
	return slices.Concat(causes, named, guesses[:min(len(guesses), maxGuesses)])
}

const maxGuesses = 6

func option(kind *grant.Kind, name string) string {
	return grant.Grant{Kind: kind, Name: name}.Option()
}

// lacking describes the variables and files that the sandbox lacks: those that the output names, and others that the
// project may need.
func (o Outside) lacking(output string) (named, guesses []string) {
	add := func(word string, likely bool, cause string) {
		if strings.Contains(output, word) {
			named = append(named, cause)
		} else if likely || o.Mentioned(word) {
			guesses = append(guesses, cause)
		}
	}
	kind := grant.Variable
	if o.Setup {
		kind = grant.Secret
	}
	for _, name := range o.Variables {
		if !ambient.MatchString(name) {
			add(name, false, "the variable "+name+" is set only outside; grant it with "+option(kind, name))
		}
	}
	for _, file := range o.Ignored {
		cause := "git ignores " + file + ", so the sandbox lacks it; grant it with " + option(grant.File, file)
		add(path.Base(file), dotenv.MatchString(file), cause)
	}
	if len(o.Uncommitted) > 0 {
		guesses = append(guesses, "the sandbox has HEAD, without your changes to "+text.Some(o.Uncommitted, 3))
	}
	return named, guesses
}

// count matches "3 passed", "# pass 3" and "skipped=3". It takes in "port 5432 failed", so that this can be dropped.
var count = lazy.Regexp(`(?i)\b(port )?[1-9]\d* (passed|failed|skipped|ignored)\b|` +
	`# (pass|fail|skipped) [1-9]\d*|\bskipped[=:] ?[1-9]\d*`)

// Counts returns what a test runner's output says of how many tests passed, failed and were skipped.
func Counts(output string) string {
	isPort := func(said string) bool { return strings.HasPrefix(said, "port") }
	return strings.Join(slices.DeleteFunc(count().FindAllString(text.Plain(output), 20), isPort), ", ")
}
