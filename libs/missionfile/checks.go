package missionfile

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
)

func (r *reader) checks(list ast.Node) (checks []contracts.CheckRequest) {
	for _, node := range r.items(list) {
		checks = append(checks, r.check(node, fields{}))
	}
	return checks
}

// check reads a command, or an object that may have the extra keys too. It also takes the forms of deadreckon's
// acceptance.yaml.
func (r *reader) check(node ast.Node, keys fields) contracts.CheckRequest {
	var asked contracts.CheckRequest
	var dir string
	var args []string
	before := len(r.faults)
	local := func(n ast.Node) string {
		return strings.NewReplacer("{working_dir}/", "", "{working_dir}", ".").Replace(r.text(n))
	}
	maps.Copy(keys, fields{
		"kind":      func(n ast.Node) { asked.Kind = contracts.CheckKind(r.text(n)) },
		"command":   func(n ast.Node) { asked.Command = local(n) },
		"cwd":       func(n ast.Node) { dir = local(n) },
		"args":      func(n ast.Node) { args = r.texts(n, nil) },
		"path":      func(n ast.Node) { asked.Path = local(n) },
		"pattern":   func(n ast.Node) { asked.Pattern = r.text(n) },
		"skill":     func(n ast.Node) { asked.Kind, asked.Skill = contracts.SkillCheck, r.text(n) },
		"input":     func(n ast.Node) { asked.Input = []byte(r.json(n)) },
		"advisory":  func(n ast.Node) { asked.Advisory = r.truth(n) },
		"no_worse":  func(n ast.Node) { asked.NoWorse = r.truth(n) },
		"must_pass": func(n ast.Node) { asked.Advisory = !r.truth(n) },
		"timeout":   func(n ast.Node) { asked.Seconds = r.seconds(n) },
		"ratio":     func(n ast.Node) { asked.Ratio = r.ratio(n) },
		"better":    func(n ast.Node) { asked.Better = r.text(n) },
		"runs":      func(n ast.Node) { asked.Runs = new(r.count(n)) },
	})
	if _, object := r.value(node).(*ast.MappingNode); object {
		r.mapping(node, keys)
	} else {
		asked.Command = r.text(node)
	}
	switch string(asked.Kind) {
	case "cargo_test":
		asked.Kind, asked.Command = contracts.TestsCheck, cmp.Or(asked.Command, "cargo test")
	case "build_success":
		asked.Kind, asked.Command = contracts.BuildCheck, cmp.Or(asked.Command, anyBuild)
	}
	check, err := Check(asked)
	asked.Kind = check.Kind
	if err != nil && len(r.faults) == before {
		r.fault(node, "%v", err)
	}
	for _, arg := range args {
		asked.Command += " " + text.Word(arg)
	}
	if dir != "" && dir != "." && asked.Command != "" {
		asked.Command = "cd " + text.Word(dir) + " || exit; " + asked.Command
	}
	return asked
}

const anyBuild = "if [ -f Cargo.toml ]; then cargo build; elif [ -f go.mod ]; then go build ./...; " +
	"elif [ -f package.json ]; then npm run build; else make; fi"

func (r *reader) seconds(n ast.Node) float64 {
	value := r.text(n)
	if _, err := strconv.ParseFloat(value, 64); err == nil {
		value += "s"
	}
	d, err := time.ParseDuration(value)
	if err != nil || d <= 0 {
		r.fault(n, "expected a duration, such as 90s or 5m")
	}
	return d.Seconds()
}

// vet says what is wrong with a check.
func vet(c contracts.Check) string {
	if (c.Kind == contracts.SkillCheck) != (c.Skill.Name != "") || c.Skill.Name == "" && c.Skill.Input != "" {
		return "a skill check, and no other, names a skill and its input"
	}
	switch c.Kind {
	case contracts.SkillCheck:
		if cmp.Or(c.Command, c.Path, c.Pattern) != "" {
			return "a skill check takes no command, path or pattern; put them under input"
		}
	case contracts.ShellCheck, contracts.TestsCheck, contracts.BuildCheck, contracts.LintCheck, contracts.CompareCheck:
		if c.Command == "" || cmp.Or(c.Path, c.Pattern) != "" {
			return "a " + string(c.Kind) + " check needs a command, and takes no path or pattern"
		}
	case contracts.FileCheck, contracts.ContentCheck:
		if !filepath.IsLocal(c.Path) || c.Command != "" {
			return "a " + string(c.Kind) + " check needs a path inside the repository, and takes no command"
		}
		if (c.Kind == contracts.ContentCheck) != (c.Pattern != "") {
			return "a content_match check, and no other, needs a pattern"
		}
		if _, err := regexp.Compile(c.Pattern); err != nil {
			return "the pattern is not a valid regular expression: " + err.Error()
		}
	default:
		const kinds = "shell, tests, build, lint, compare, file_exists, content_match or skill"
		return "unknown kind " + strconv.Quote(string(c.Kind)) + "; use " + kinds
	}
	return ""
}
