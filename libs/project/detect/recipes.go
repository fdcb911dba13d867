package detect

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/text"
)

func everyDetector(project.Detector) bool { return true }

// inspect returns the recipes that some detectors have for a folder, with commands that run from the repository's root.
func inspect(f *project.Folder, asked func(project.Detector) bool) (recipes []project.Recipe) {
	hasCheck := func(r project.Recipe) bool { return r.Check.Command != "" }
	for _, lastResort := range []bool{false, true} {
		for _, d := range ecosystems.All().Detectors {
			isNeeded := !lastResort || !slices.ContainsFunc(recipes, hasCheck)
			if d.LastResort == lastResort && isNeeded && asked(d) {
				recipes = append(recipes, moved(d.Detect(f), f.Dir))
			}
		}
	}
	return recipes
}

func moved(r project.Recipe, dir string) project.Recipe {
	if r.Check.Command != "" {
		r.Check.Command = In(dir, r.Check.Command)
	}
	for _, list := range [][]project.Choice{r.Others, r.Lints, r.Setup} {
		for i := range list {
			list[i].Command = In(dir, list[i].Command)
		}
	}
	for i := range r.Fallback {
		r.Fallback[i] = In(dir, r.Fallback[i])
	}
	return r
}

// In returns a command that runs another in a folder.
func In(dir, command string) string {
	dir = path.Clean(dir)
	if dir[0] == '-' {
		dir = "./" + dir
	}
	switch {
	case dir == ".":
		return command
	case strings.ContainsAny(command, ";|&\n#"):
		return "cd " + text.Word(dir) + " || exit; " + command
	}
	return "cd " + text.Word(dir) + " && " + command
}

// These keep a large pipeline from making every verdict slow.
const (
	maxLints  = 6
	maxOthers = 3
)

// sum puts recipes together.
func (s survey) sum(recipes []project.Recipe) Project {
	p := Project{Borrowed: s.borrowed, Versions: s.pinned, From: map[string]string{}}
	add := func(list *[]string, choices ...project.Choice) {
		for _, c := range choices {
			if c.Command == "" || slices.Contains(*list, c.Command) {
				continue
			}
			*list = append(*list, c.Command)
			if c.From != "" {
				p.From[c.Command] = c.From
			}
		}
	}
	var leftOut []project.Choice
	for _, r := range recipes {
		add(&p.Checks, r.Check)
		add(&p.Others, r.Others...)
		add(&p.Lints, r.Lints...)
		add(&p.Setup, r.Setup...)
		if r.Fallback == nil {
			add(&p.Fallback, r.Setup...)
		}
		p.Fallback = append(p.Fallback, without(r.Fallback, p.Fallback)...)
		p.Versions = firstOfEach(p.Versions, r.Versions)
		leftOut = append(leftOut, r.LeftOut...)
	}
	if slices.Equal(p.Fallback, p.Setup) {
		p.Fallback = nil
	}
	limited := func(commands []string, most int) []string {
		most = min(len(commands), most)
		for _, command := range commands[most:] {
			leftOut = append(leftOut, project.Choice{Command: "`" + text.Line(command, 80) + "`", From: p.From[command]})
		}
		return commands[:most]
	}
	p.Lints = limited(p.Lints, maxLints)
	p.Others = limited(p.Others, maxOthers)
	p.LeftOut = byFile(slices.Concat(leftOut, machineNeeds(s.jobs), unknownTools(s.jobs, p, leftOut)))
	return p
}

func byFile(leftOut []project.Choice) (lines []string) {
	in := map[string][]string{}
	for _, c := range leftOut {
		if !slices.Contains(in[c.From], c.Command) {
			in[c.From] = append(in[c.From], c.Command)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(in)) {
		line := text.Some(in[file], 6)
		if file != "" {
			line += " (in " + file + ")"
		}
		lines = append(lines, line)
	}
	return lines
}
