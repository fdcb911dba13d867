package rust

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ci"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// needsCrates matches a table of dependencies that is not empty, a locked crate from elsewhere, or a workspace.
var needsCrates = lazy.Regexp(`(?m)^\[[\w.'"() =-]*dependencies(\]\s*\w|\.)|^source = |^\[workspace[\].]`)

func detect(f *project.Folder) (r project.Recipe) {
	if !f.Has("Cargo.toml") {
		return r
	}
	isWorkspace := f.Says("Cargo.toml", "[workspace")
	isMember := !isWorkspace && f.Above.Says("Cargo.toml", "[workspace")
	if !isMember && needsCrates.MatchString(f.Text["Cargo.toml"]+"\n"+f.Text["Cargo.lock"]) {
		r.AddSetup("cargo fetch", "")
	}
	r.Check.Command = "cargo test"
	if isWorkspace {
		r.Check.Command += " --workspace"
	}
	jobs := stableJobs(f.Jobs)
	var whole, parts []project.Step
	for _, step := range project.Everyday(project.Steps(jobs, asTests)) {
		if isPart(step.Command) {
			parts = append(parts, step)
		} else {
			whole = append(whole, step)
		}
	}
	if whole != nil {
		widest := slices.MaxFunc(whole, func(a, b project.Step) int { return breadth(a.Command) - breadth(b.Command) })
		flags := featureFlags(widest.Command) + exclusions(whole, parts)
		r.Check = widest.Learnt(r.Check.Command+flags, r.Check.Command)
	}
	for _, step := range parts {
		if step.Has("--no-default-features") || step.Values("--target") != nil {
			r.LeaveOut(step)
		}
	}
	r.AddLints(project.Steps(jobs, asLinter))
	return r
}

// stableJobs leaves out the jobs that need a nightly compiler. It turns the action that runs cargo into a command.
func stableJobs(all []ci.Job) (jobs []ci.Job) {
	for _, job := range all {
		isNightly := func(a ci.Action) bool {
			return strings.HasPrefix(a.Version, "nightly") || strings.HasPrefix(a.Input("toolchain"), "nightly")
		}
		switchesToIt := func(c ci.Command) bool { return c.Starts("rustup") && c.Has("nightly") }
		if slices.ContainsFunc(job.Actions, isNightly) || slices.ContainsFunc(job.Commands, switchesToIt) {
			continue
		}
		for _, a := range job.Using("actions-rs/cargo") {
			written := ci.Parse(ci.NoFiles, "cargo "+a.Input("command")+" "+a.Input("args"), ".", nil)
			job.Commands = slices.Concat(job.Commands, written)
		}
		jobs = append(jobs, job)
	}
	return jobs
}

func asTests(c ci.Command) (ci.Command, bool) {
	return c, c.Starts("cargo", "test") || c.Starts("cargo", "nextest", "run")
}

func isPart(c ci.Command) bool {
	return c.Values("-p", "--package", "--target", "--manifest-path") != nil || c.Has("--no-default-features") || c.Wrapped
}

// exclusions returns the flags that leave out the members of a workspace which no step tests.
func exclusions(whole, parts []project.Step) (flags string) {
	for _, member := range whole[0].Values("--exclude") {
		includes := func(s project.Step) bool { return !slices.Contains(s.Values("--exclude"), member) }
		mayName := func(s project.Step) bool { return strings.Contains(s.String(), member) || !ci.IsKnown(s.Words...) }
		if ci.IsKnown(member) && !slices.ContainsFunc(whole, includes) && !slices.ContainsFunc(parts, mayName) {
			flags += " --exclude " + text.Word(member)
		}
	}
	return flags
}

func features(c ci.Command) (names []string) {
	for _, list := range c.Values("--features", "-F") {
		if ci.IsKnown(list) {
			names = append(names, strings.Fields(strings.ReplaceAll(list, ",", " "))...)
		}
	}
	return names
}

// breadth is greater for a command that turns more of the code on.
func breadth(c ci.Command) int {
	const all = 1 << 20
	if c.Has("--all-features") {
		return all
	}
	return len(features(c))
}

func featureFlags(c ci.Command) (flags string) {
	if c.Has("--all-features") {
		flags = " --all-features"
	} else if names := features(c); names != nil {
		flags = " --features " + text.Word(strings.Join(names, ","))
	}
	return flags
}

func asLinter(c ci.Command) (ci.Command, bool) {
	if c.Starts("cargo", "+stable") {
		c = c.Skip(2).After("cargo")
	}
	// Without a flag, a warning does not fail clippy, and rustfmt only rewrites.
	denies := slices.ContainsFunc(c.Words, func(word string) bool {
		return strings.HasPrefix(word, "-D") || strings.HasPrefix(word, "--deny")
	})
	flagsDeny := slices.ContainsFunc(c.Env, project.Patterns{`^RUSTFLAGS=.*-D ?warnings`}.Match)
	switch {
	case c.Starts("cargo", "fmt"):
		return c, c.Has("--check")
	case !c.Starts("cargo", "clippy") || c.Values("--target") != nil:
		return c, false
	case denies || !flagsDeny:
		return c, true
	case c.Has("--"):
		return c.Before("-Dwarnings"), true
	}
	return c.Before("--", "-Dwarnings"), true
}
