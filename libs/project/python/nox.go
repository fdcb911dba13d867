package python

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ci"
	"github.com/r1/r1/libs/text/lazy"
)

var (
	noxSession = lazy.Regexp(`(?m)^def (\w+)\(`)
	noxCall    = lazy.Regexp(`\bsession\.(install|run|run_install|run_always)\(`)
	// argumentToken matches a string, a comment, or any one character.
	argumentToken = lazy.Regexp(`(?s)"[^"\n]*"|'[^'\n]*'|#[^\n]*|.`)
	literal       = project.Patterns{`\A(?:"([^"]*)"|'([^']*)')\z`}
	keyword       = project.Patterns{`\A\w+\s*=`, `\A\*+session\.posargs\z`}
	groupsOf      = project.Patterns{`dependency_groups\(\w+,\s*["']([\w-]+)["']`}
	// usualSessions are those that a plain run of nox or tox is taken to include.
	usualSessions = project.Patterns{`^(unit_?)?tests?$|^(unit|pytest|lint|style|flake8|ruff|black|isort|mypy|typing)$`}
)

// noxJobs returns the sessions of a noxfile, as far as their calls have literal arguments.
func noxJobs(f *project.Folder) (jobs []ci.Job) {
	code := f.Text["noxfile.py"]
	starts := noxSession().FindAllStringSubmatchIndex(code, -1)
	for i, start := range starts {
		body := code[start[1]:]
		if i+1 < len(starts) {
			body = code[start[1]:starts[i+1][0]]
		}
		job := ci.Job{File: "noxfile.py", Name: code[start[2]:start[3]]}
		if !usualSessions.Match(job.Name) {
			continue
		}
		for _, call := range noxCall().FindAllStringSubmatchIndex(body, -1) {
			words := noxWords(body[call[1]:])
			if body[call[2]:call[3]] == "install" {
				words = slices.Concat([]string{"pip", "install"}, words)
			}
			if len(words) > 0 {
				job.Commands = append(job.Commands, ci.NewCommand(words...))
			}
		}
		jobs = append(jobs, job)
	}
	return jobs
}

// noxWords returns the arguments of a call, given the code after its opening bracket.
func noxWords(code string) (words []string) {
	for _, argument := range arguments(code) {
		switch {
		case argument == "" || keyword.Match(argument):
		case literal.Match(argument):
			words = append(words, argument[1:len(argument)-1])
		case groupsOf.Match(argument):
			words = append(words, "--group", groupsOf.Captures(argument)[0][0])
		default:
			words = append(words, ci.Unknown)
		}
	}
	return words
}

// maxCall is far above the length of any real call.
const maxCall = 4000

func arguments(code string) (all []string) {
	depth, current := 0, ""
	for _, token := range argumentToken().FindAllString(code[:min(len(code), maxCall)], -1) {
		switch {
		case token[0] == '#':
			continue
		case depth == 0 && token == ")":
			return append(all, strings.TrimSpace(current))
		case depth == 0 && token == ",":
			all, current = append(all, strings.TrimSpace(current)), ""
			continue
		case token == "(", token == "[", token == "{":
			depth++
		case token == ")", token == "]", token == "}":
			depth--
		}
		current += token
	}
	return nil
}
