package node

import (
	"cmp"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text/lazy"
)

const looseTest = `\.test\.[cm]?js$`

func isWorkspace(f *project.Folder) bool {
	return f != nil && (f.Says("pnpm-workspace.yaml", "packages") || len(manifestOf(f).Workspaces) > 0)
}

func manifestOf(f *project.Folder) manifest { return parseManifest(f.Text["package.json"]) }

func onlyTooling(f *project.Folder) bool {
	return f.Has("package.json") && !f.Has("pnpm-workspace.yaml") && !isWorkspace(f) && !manifestOf(f).hasTests()
}

func detect(f *project.Folder) (check, setup string) {
	own, manager := manifestOf(f), managerOf(f)
	isMember := isWorkspace(f.Above) && f.Has("package.json")
	if isMember {
		manager = managerOf(f.Above)
	}
	switch {
	case own.hasTests():
		check = manager.name + " test"
	case isWorkspace(f):
		check = manager.testAll
	case len(f.Matching(looseTest)) > 0 && len(own.DevDependencies) == 0 && !f.Has("go.mod"):
		check = "node --test"
	}
	needsPackages := len(own.Dependencies)+len(own.DevDependencies) > 0 || isWorkspace(f)
	if needsPackages && !isMember && !slices.Contains(f.Installed, modules) {
		setup = manager.install
	}
	return check, setup
}

// packageManager is the program that runs a project's scripts, with two of its commands.
type packageManager struct{ name, install, testAll string }

var pinned = lazy.Regexp(`^(pnpm|yarn)@\d+\.\d+\.\d+`)

// managerOf goes by the lock file. A machine need not have pnpm or Yarn, so setup fetches one that is missing.
func managerOf(f *project.Folder) packageManager {
	const (
		npmAll  = "npm test --workspaces --if-present"
		pnpmAll = "pnpm -r --no-bail test"
		getYarn = "command -v yarn >/dev/null || npm install -g yarn@1; "
	)
	pin := pinned().FindString(manifestOf(f).PackageManager)
	getPnpm := "command -v pnpm >/dev/null || npm install -g " + cmp.Or(pin, "pnpm@10") + "; "
	switch {
	case f.Has("pnpm-lock.yaml"):
		return packageManager{"pnpm", getPnpm + "pnpm install --frozen-lockfile", pnpmAll}
	case f.Has("pnpm-workspace.yaml") || strings.HasPrefix(pin, "pnpm"):
		return packageManager{"pnpm", getPnpm + "pnpm install --no-lockfile", pnpmAll}
	case f.Says("yarn.lock", "__metadata:"):
		const install = "corepack enable --install-directory ~/.local/bin yarn; yarn install --immutable"
		return packageManager{"yarn", install, "yarn workspaces foreach --all run test"}
	case f.Has("yarn.lock"):
		return packageManager{"npm", getYarn + "yarn install --frozen-lockfile", npmAll}
	case f.Has("package-lock.json", "npm-shrinkwrap.json"):
		return packageManager{"npm", "npm ci", npmAll}
	}
	return packageManager{"npm", "npm install --no-package-lock", npmAll}
}
