package missionfile

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

var plainScalar = lazy.Regexp(`^[\w.][\w ./@=-]*[\w./]$`)

// scalar returns a text as YAML. The library's encoder will not do, since it writes some texts, such as those with tabs
// or carriage returns, so that they are read back changed.
func scalar(s string) string {
	if !plainScalar.MatchString(s) || strings.EqualFold(s, "null") {
		return strconv.Quote(s)
	}
	return s
}

// Starter returns a commented r1.yaml for what was found. What was not found is there as an example, commented out.
func Starter(p detect.Project, w detect.Wants) string {
	var out strings.Builder
	section := func(comment, key string, found []string, otherwise ...string) {
		mark := ""
		if found == nil {
			mark, found = "# ", otherwise
		}
		out.WriteString("\n# " + strings.ReplaceAll(comment, "\n", "\n# ") + "\n" + mark + key + ":\n")
		for _, item := range found {
			out.WriteString(mark + "  - " + item + "\n")
		}
	}
	var registries []string
	for _, r := range w.Registries {
		registries = append(registries, "{url: "+strconv.Quote(r.URL)+", token: "+r.Token+"}")
	}
	services := w.Services
	for _, s := range w.Contained {
		services = append(services, containedItem(s))
	}
	setup := "Installs the dependencies. Left out, r1 works it out for each tree"
	if p.Borrowed != nil {
		setup += ", and copies your " + text.Line(text.Some(p.Borrowed, 3), 200)
	}
	if p.Setup == nil {
		p.Setup = []string{"make deps"}
	}
	out.WriteString("# Defaults for every r1 mission in this repository. r1 reads the committed version.\n")
	checks := each(p.Checks, scalar)
	for _, other := range p.Others {
		checks = append(checks, "{no_worse: true, command: "+strconv.Quote(other)+"}")
	}
	for _, lint := range p.Lints {
		if checks != nil {
			checks = append(checks, "{kind: lint, command: "+strconv.Quote(lint)+"}")
		}
	}
	section("These must pass, so name any test that fails today under known_failures.", "checks", checks, "make test")
	for _, what := range p.LeftOut {
		fmt.Fprintf(&out, "# Left out: %s.\n", text.Line(what, 600))
	}
	section(setup+".", "setup", nil, each(p.Setup, scalar)...)
	section("Servers that start empty for each workspace and each run of a check. postgres and redis need\n"+
		"only a name; any other takes a command or an image, and optionally ready, init, port and env.",
		"services", services, "postgres")
	for _, what := range w.LeftOut {
		fmt.Fprintf(&out, "# Left out: %s.\n", what)
	}
	out.WriteString("\n# The sandbox's root file system, or none for the host's. Left out, it is the devcontainer's.\n")
	out.WriteString("# image: python:3.13\n")
	section("A change here is refused.", "protected", nil, ".github/**")
	section("Tests that fail today, and may go on failing.", "known_failures", nil, "test_slow_network")
	out.WriteString("\n# budget: {usd: 10, minutes: 60, turns: 200}\n")
	out.WriteString("\n# The rest are requests. Each person grants them for their own checkout with r1 allow.\n")
	section("Ignored files that each checkout gets a copy of.", "files", each(w.Files, scalar), ".env")
	section("Variables that every command gets.", "env", nil, "TEST_API_KEY")
	section("Private registries. The token's variable stays outside the sandbox.", "registries", registries,
		`{url: "https://npm.example.com/", token: NPM_TOKEN}`)
	section("Hosts that setup and the agent may reach, beside the public registries.\n"+
		"One that needs a token belongs under registries.", "hosts", each(w.Hosts, scalar), "github.com")
	section("Variables that only setup gets.", "setup_secrets", nil, "LICENCE_KEY")
	section("Running servers that every command may reach. They are shared state, so prefer services.",
		"endpoints", nil, "localhost:5432")
	return out.String()
}
