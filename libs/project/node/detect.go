package node

import (
	"cmp"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ci"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

const looseTest = `\.test\.[cm]?js$`

// testFile matches the files whose imports show whether the tests need a build.
const testFile = `(\.(test|spec)|(^|/)(test|tests|__tests__)/[^/]+|^test)\.[cm]?[jt]sx?$`

func isWorkspace(f *project.Folder) bool {
	return f != nil && (f.Says("pnpm-workspace.yaml", "packages") || len(manifestOf(f).Workspaces) > 0)
}

func manifestOf(f *project.Folder) manifest { return parseManifest(f.Text["package.json"]) }

func onlyTooling(f *project.Folder) bool {
	script, _ := testScript(f)
	return f.Has("package.json") && !f.Has("pnpm-workspace.yaml") && !isWorkspace(f) && script == ""
}

func detect(f *project.Folder) (r project.Recipe) {
	own, manager := manifestOf(f), managerOf(f)
	isMember := isWorkspace(f.Above) && f.Has("package.json")
	if isMember {
		manager = managerOf(f.Above)
	}
	script, step := testScript(f)
	switch {
	case script != "":
		r.Check = checkFor(f, manager, script, step)
		if own.hooksNeedNetwork(script) {
			r.LeftOut = []project.Choice{{Command: "the scripts around `" + script + "`, which need the network"}}
		}
	case step.Words != nil:
		r.Check = step.Learnt(step.String(), "")
	case isWorkspace(f):
		r.Check.Command = manager.testAll
	case len(f.Matching(looseTest)) > 0 && len(own.DevDependencies) == 0 && !f.Has("go.mod"):
		r.Check.Command = "node --test"
	}
	if r.Check.Command != "" {
		addOtherTests(&r, f, manager, script)
		addLints(&r, f, manager, script)
		r.WantAsJob(step.Job, "node", "node-version")
	}
	needsPackages := len(own.Dependencies)+len(own.DevDependencies) > 0 || isWorkspace(f)
	if needsPackages && !isMember && !slices.Contains(f.Installed, modules) {
		r.Setup = []project.Choice{installFor(manager, project.SetupJob(f, step))}
		r.Fallback = []string{manager.fallback}
	}
	return r
}

// usualScripts are the names that a script of tests has when there is none called test.
var usualScripts = strings.Fields("test:unit test-unit unit test:ci test-ci tests test:run test:node spec jest vitest")

// testSteps returns the everyday steps of CI that run a script of tests, or a runner.
func testSteps(f *project.Folder) []project.Step {
	m := manifestOf(f)
	return project.Everyday(project.Steps(f.Jobs, func(c ci.Command) (ci.Command, bool) {
		if name := m.scriptOf(c); name != "" {
			return c, m.runsTests(name) || name == "test" && m.hasTests()
		}
		tool := withoutLauncher(c)
		return tool.After("npx"), !c.Wrapped && ci.IsKnown(c.Words...) && testRunner.Match(tool.Program())
	}))
}

// sameTests matches the name of a script that most likely runs the usual tests in another way.
var sameTests = project.Patterns{`(?i)cov|\bci\b`}

// addOtherTests adds the scripts of tests that CI runs beside the main one.
func addOtherTests(r *project.Recipe, f *project.Folder, manager packageManager, main string) {
	m := manifestOf(f)
	for _, step := range testSteps(f) {
		switch script := m.scriptOf(step.Command); {
		case script == "" && main == "" && step.Learnt(step.String(), "") == r.Check:
		case script != "" && (slices.Contains(m.reached(main), script) || sameTests.Match(script)):
		case script == "", ci.Job{Name: script}.IsExotic(), slices.Contains(m.reached(script), main):
			r.LeaveOut(step)
		default:
			r.Others = append(r.Others, checkFor(f, manager, script, step))
		}
	}
}

// testScript returns the script that runs the tests, and the step of CI that does. Either may be missing, and a step
// with no script starts a runner itself.
func testScript(f *project.Folder) (script string, step project.Step) {
	m := manifestOf(f)
	if !f.Has("package.json") {
		return "", step
	}
	if steps := testSteps(f); steps != nil {
		step = steps[0]
	}
	other := m.scriptOf(step.Command)
	if at := slices.IndexFunc(usualScripts, m.runsTests); at >= 0 && step.Words == nil {
		other = usualScripts[at]
	}
	// A script called test may only lint, or hand over to a runner that r1 does not know.
	if m.hasTests() && (other == "" || !m.onlyLints("test")) {
		return "test", step
	}
	return other, step
}

func checkFor(f *project.Folder, manager packageManager, script string, step project.Step) project.Choice {
	m := manifestOf(f)
	command := manager.run(script)
	if m.hooksNeedNetwork(script) && manager.name == "npm" {
		command += " --ignore-scripts"
	}
	if watchesByDefault.Match(m.expanded(script)) {
		command = "CI=true " + command
	}
	check := step.Learnt(command, command)
	if m.scriptOf(step.Command) == script && script != "test" {
		check.From = step.Job.File
	}
	if needsBuild(f, script, step) {
		check.Command = manager.run("build") + " && " + check.Command
	}
	return check
}

var (
	watchesByDefault = project.Patterns{`\b(react-scripts|craco|react-app-rewired|tsdx|dts) test\b`}
	// builtFolder captures a folder of build output that a test or a command names.
	builtFolder = project.Patterns{`(?:\.\./|\./|[\s"'])(dist|build|lib|out)(?:/|['"\s])`}
	ownPackage  = project.Patterns{`(?:from |require\()['"](?:\.\.?/?)+['"]`}
)

// needsBuild reports whether the tests use what the build script makes, and do not run that themselves.
func needsBuild(f *project.Folder, script string, step project.Step) bool {
	m := manifestOf(f)
	commands := m.expanded(script)
	if m.Scripts["build"] == "" || slices.Contains(m.reached(script), "build") {
		return false
	}
	if isWorkspace(f) { // Packages find one another by what they have built.
		return slices.ContainsFunc(step.Job.Commands, func(c ci.Command) bool { return m.scriptOf(c) == "build" })
	}
	var names []string
	for name, code := range f.Text {
		if !(project.Patterns{testFile}).Match(name) {
			continue
		}
		for _, path := range importedPath.Captures(code) {
			names = append(names, path[0]+"/")
		}
		if ownPackage.Match(code) {
			names = append(names, " "+m.Main)
		}
	}
	for _, folder := range builtFolder.Captures(strings.Join(append(names, commands), "\n")) {
		if len(f.Matching(`(^|/)`+folder[0]+`(/|\.[cm]?[jt]sx?$)`)) == 0 {
			return !compiler.Match(commands)
		}
	}
	return false
}

var (
	importedPath = project.Patterns{`(?:from |require\(|import\()['"](\.[^'"]+)['"]`}
	compiler     = project.Patterns{`\b(tsc|tsup|rollup|babel|esbuild|unbuild|tshy)\b`}
)

// packageManager is the program that runs a project's scripts, with some of its commands. The fallback installs what it
// can, when the lock file is out of date or a package's own script fails.
type packageManager struct{ name, install, fallback, testAll string }

func (p packageManager) run(script string) string {
	if script == "test" {
		return p.name + " test"
	}
	return p.name + " run " + text.Word(script)
}

var pinned = lazy.Regexp(`^(pnpm|yarn)@\d+\.\d+\.\d+`)

// managerOf goes by the lock file. A machine need not have pnpm or Yarn, so setup fetches one that is missing.
func managerOf(f *project.Folder) packageManager {
	const (
		npmAll      = "npm test --workspaces --if-present"
		pnpmAll     = "pnpm -r --no-bail test"
		getYarn     = "command -v yarn >/dev/null || npm install -g yarn@1; "
		getBerry    = "corepack enable --install-directory ~/.local/bin yarn; "
		npmFallback = "npm install --no-save --legacy-peer-deps --force || " +
			"npm install --no-save --legacy-peer-deps --force --ignore-scripts"
	)
	pin := pinned().FindString(manifestOf(f).PackageManager)
	getPnpm := "command -v pnpm >/dev/null || npm install -g " + cmp.Or(pin, pnpmFor(f)) + "; "
	pnpmFallback := getPnpm + "pnpm install --no-frozen-lockfile --ignore-scripts --config.engine-strict=false"
	switch {
	case f.Has("pnpm-lock.yaml"):
		return packageManager{"pnpm", getPnpm + "pnpm install --frozen-lockfile", pnpmFallback, pnpmAll}
	case f.Has("pnpm-workspace.yaml") || strings.HasPrefix(pin, "pnpm"):
		return packageManager{"pnpm", getPnpm + "pnpm install --no-lockfile", pnpmFallback, pnpmAll}
	case f.Says("yarn.lock", "__metadata:"):
		const all = "yarn workspaces foreach --all run test"
		return packageManager{"yarn", getBerry + "yarn install --immutable", getBerry + "yarn install --mode=skip-build", all}
	case f.Has("yarn.lock"):
		const fallback = getYarn + "yarn install --pure-lockfile --ignore-engines --ignore-scripts || " + npmFallback
		return packageManager{"npm", getYarn + "yarn install --frozen-lockfile", fallback, npmAll}
	case f.Has("package-lock.json", "npm-shrinkwrap.json"):
		return packageManager{"npm", "npm ci", npmFallback, npmAll}
	}
	return packageManager{"npm", "npm install --no-package-lock", npmFallback, npmAll}
}

// pnpmFor returns a pnpm that can read the project's lock file.
func pnpmFor(f *project.Folder) string {
	format := strings.Trim(strings.TrimPrefix(text.FirstLine(f.Text["pnpm-lock.yaml"]), "lockfileVersion:"), ` '"`)
	switch {
	case strings.HasPrefix(format, "5."):
		return "pnpm@7"
	case strings.HasPrefix(format, "6."):
		return "pnpm@8"
	}
	return "pnpm@10"
}

// installFor adds to the usual command the flags with which the job of the tests installs.
func installFor(manager packageManager, job ci.Job) project.Choice {
	install := project.Choice{Command: manager.install}
	program := "npm"
	if strings.Contains(manager.install, "yarn install") {
		program = "yarn"
	}
	for _, c := range job.Commands {
		isInstall := c.Starts(program) && (len(c.Words) == 1 || c.Has("install", "i", "ci", "clean-install"))
		if manager.name != "npm" || !isInstall || c.Has("-g", "--global") {
			continue
		}
		for _, flag := range []string{"--legacy-peer-deps", "--force", "--ignore-scripts", "--ignore-engines"} {
			if c.Has(flag) {
				install = project.Choice{Command: install.Command + " " + flag, From: job.File}
			}
		}
		break
	}
	return install
}
