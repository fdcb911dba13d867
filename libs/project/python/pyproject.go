package python

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ci"
)

type pyproject struct {
	Project struct {
		Dependencies, Dynamic []string
		Extras                map[string][]string `toml:"optional-dependencies"`
		Python                string              `toml:"requires-python"`
	}
	// An entry is a requirement, or a table that names another group.
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		Poetry struct {
			Group map[string]struct{ Dependencies map[string]any }
		}
	}
}

func readPyproject(f *project.Folder) (m pyproject) {
	_ = toml.Unmarshal([]byte(f.Text["pyproject.toml"]), &m) // What can be read of it will do.
	return m
}

// maxGroupDepth bounds groups that include one another.
const maxGroupDepth = 4

// group returns the requirements of a group, with those of the groups that it includes.
func (m pyproject) group(name string, depth int) (requirements []string) {
	for _, entry := range m.Groups[name] {
		if requirement, ok := entry.(string); ok {
			add(&requirements, requirement)
		}
		table, _ := entry.(map[string]any)
		if other, ok := table["include-group"].(string); ok && depth < maxGroupDepth && other != name {
			add(&requirements, m.group(other, depth+1)...)
		}
	}
	var poetry []string
	for requirement := range m.Tool.Poetry.Group[name].Dependencies {
		poetry = append(poetry, requirement)
	}
	slices.Sort(poetry)
	return append(requirements, poetry...)
}

// hasExtra reports whether the project declares an extra, in any of its manifests.
func (m pyproject) hasExtra(f *project.Folder, name string) bool {
	name = regexp.QuoteMeta(name)
	inScript := project.Patterns{`(?is)extras\w*\b.*(["']` + name + `["']\s*(:|\]\s*=))`}
	inConfig := project.Patterns{`^\[options\.extras_require\]\n(?:[^\[\n].*\n|\n)*?` + name + `\s*=`}
	return len(m.Project.Extras[name]) > 0 || inScript.Match(f.Text["setup.py"]) || inConfig.Match(f.Text["setup.cfg"])
}

var (
	oldest = project.Patterns{`(?:>=|~=|==)\s*3\.(\d+)`}
	tooNew = project.Patterns{`<\s*3\.(\d+)\s*(?:,|$)`}
)

// futureMinors is how many versions after the oldest are taken to satisfy a requirement with no upper bound.
const futureMinors = 20

// wantVersions asks for a Python that CI tests with, or else one that the project allows.
func wantVersions(r *project.Recipe, f *project.Folder, m pyproject) {
	for _, job := range f.Jobs {
		startsTests := func(c ci.Command) bool {
			_, isTests := asTests(c)
			return isTests || c.Has("tox", "nox")
		}
		if slices.ContainsFunc(job.Commands, startsTests) && !job.IsExotic() && !strings.Contains(job.Name, "lint") {
			r.WantAsJob(job, "python", "python-version")
		}
	}
	least := oldest.Captures(m.Project.Python)
	if least == nil {
		return
	}
	first, _ := strconv.Atoi(least[0][0]) // Too long a number gives no usable version.
	end := first + futureMinors
	if bound := tooNew.Captures(m.Project.Python); bound != nil {
		limit, _ := strconv.Atoi(bound[0][0])
		end = min(end, limit)
	}
	var allowed []string
	for minor := first; minor < end; minor++ {
		allowed = append(allowed, "3."+strconv.Itoa(minor))
	}
	r.Want("python", "pyproject.toml", allowed...)
}
