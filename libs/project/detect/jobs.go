package detect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ci"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// Jobs reads a tree's CI, and how its devcontainer is set up.
func Jobs(ctx context.Context, tree *git.Tree) ([]ci.Job, error) {
	paths := tree.Files.Paths()
	workflows := slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !ci.IsWorkflow(name) })
	contents, err := tree.ReadAll(ctx, workflows)
	if err != nil {
		return nil, err
	}
	read := func(name string) string {
		if _, wasRead := contents[name]; !wasRead {
			one, failure := tree.ReadAll(ctx, []string{name})
			contents[name], err = one[name], errors.Join(err, failure)
		}
		return text.Decode([]byte(contents[name]))
	}
	files := ci.Files{Paths: paths, Read: read}
	jobs := ci.Read(files)
	if paths := devcontainerPaths(tree.Files); len(paths) == 1 {
		job := ci.Job{File: paths[0], OnlySetsUp: true}
		for _, script := range readDevcontainer(read(paths[0])).Scripts {
			job.Commands = append(job.Commands, ci.Parse(files, script, ".", nil)...)
		}
		jobs = append(jobs, job)
	}
	return jobs, err
}

func runsTests(c ci.Command) bool {
	return ecosystems.All().Commands.RunsTests.With(`^(npm|pnpm|yarn) (run )?test`, `^tox\b`).Match(c.String())
}

// testedPackages lists the packages below the root in which an everyday job runs tests.
func (s survey) testedPackages() (dirs []string) {
	for _, job := range s.jobs {
		for _, c := range job.Commands {
			isPackage := c.Dir != "." && holdsAny(s.tree.Files, c.Dir, markers()) && !isAside(c.Dir+"/x")
			if isPackage && runsTests(c) && !job.IsExotic() && !slices.Contains(dirs, c.Dir) {
				dirs = append(dirs, c.Dir)
			}
		}
	}
	return dirs[:min(len(dirs), maxRoots)]
}

// machineNeeds names what the jobs of tests give their machine, and the special jobs of tests. r1 has none of these.
func machineNeeds(jobs []ci.Job) (needs []project.Choice) {
	for _, job := range jobs {
		if !slices.ContainsFunc(job.Commands, runsTests) {
			continue
		}
		note := func(what string) {
			needs = append(needs, project.Choice{Command: text.Line(what, 100), From: job.File})
		}
		if job.IsExotic() {
			note("the job " + job.Name)
			continue
		}
		for _, image := range job.Services {
			note("the service " + strings.ReplaceAll(image, ci.Unknown, "…"))
		}
		for _, c := range job.Commands {
			if slices.Contains([]string{"apt", "apt-get", "apk", "dnf"}, c.Program()) && c.Has("install", "add") {
				note("`" + c.String() + "`")
			}
		}
	}
	return needs
}

// plumbing lists the programs that only move files and text about, or are a part of the shell.
const plumbing source.Words = `: [ awk basename bash break cat cd chmod command continue cp curl cut date diff dirname
	du echo env exit export false find git grep head jq ln local ls mkdir mv nproc printf pwd read readlink return rm
	rsync sed set sh sha256sum shift sleep sort source tail tar tee test touch tr trap true type uname unzip wc wget
	which xargs`

var subcommands = lazy.Regexp(`^\S+( [a-z][a-z-]*\b){0,2}`)

// toolOf names what a command runs. For a toolchain, that takes the subcommand too.
func toolOf(c ci.Command) string {
	if !slices.Contains(ecosystems.All().Toolchain.Chief, c.Program()) {
		return c.Program()
	}
	return subcommands().FindString(c.Skip(1).After(c.Program()).String())
}

// unknownTools names the programs that everyday jobs run, and that r1 has neither taken up nor left out already.
func unknownTools(jobs []ci.Job, p Project, leftOut []project.Choice) (tools []project.Choice) {
	said := strings.Join(slices.Concat(p.Checks, p.Others, p.Lints, p.Setup, byFile(leftOut)), "\n")
	for _, job := range jobs {
		for _, c := range job.Commands {
			name := toolOf(c)
			isRoutine := plumbing.Has(name) || ecosystems.All().Commands.Routine.Match(name)
			isNew := name != "" && ci.IsKnown(name) && !isRoutine && !strings.Contains(said, name)
			if isNew && !job.IsExotic() && !job.OnlySetsUp && p.Checks != nil {
				tools = append(tools, project.Choice{Command: "`" + text.Line(name, 40) + "`", From: job.File})
			}
		}
	}
	return tools
}
