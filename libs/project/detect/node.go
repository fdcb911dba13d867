package detect

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

const nodeTests = `\.test\.[cm]?js$`

var (
	nodeTest = lazy.Regexp(nodeTests)
	pinned   = lazy.Regexp(`^(pnpm|yarn)@\d+\.\d+\.\d+`)
)

type packageJSON struct {
	Scripts, Dependencies, DevDependencies map[string]string
	Workspaces                             json.RawMessage
	PackageManager                         string
}

func (s *source) packageJSON() (p packageJSON) {
	_ = json.Unmarshal([]byte(s.text["package.json"]), &p) // What can be read of it will do.
	return p
}

func (s *source) isNodeWorkspace() bool {
	return s != nil && (strings.Contains(s.text["pnpm-workspace.yaml"], "packages") || len(s.packageJSON().Workspaces) > 0)
}

// onlyTooling reports whether the folder's one manifest is a package.json with no tests, such as holds a formatter.
func (s *source) onlyTooling() bool {
	return s.has("package.json") && !s.isNodeWorkspace() && s.packageJSON().testScript() == "" &&
		!slices.ContainsFunc(markers, func(name string) bool { return name != "package.json" && s.has(name) })
}

func (p packageJSON) testScript() string {
	if strings.Contains(p.Scripts["test"], "no test specified") {
		return ""
	}
	return p.Scripts["test"]
}

// manager is a package manager for Node.
type manager struct{ name, install, testAll string }

func (s *source) manager() manager {
	pin := pinned().FindString(s.packageJSON().PackageManager)
	// A machine need not have pnpm or Yarn, so setup fetches one that is missing.
	get := func(name, command string) string { return "command -v " + name + " >/dev/null || " + command + "; " }
	version := func(otherwise string) string { return map[bool]string{true: pin, false: otherwise}[pin != ""] }
	const npmAll = "npm test --workspaces --if-present"
	switch {
	case s.has("pnpm-lock.yaml"):
		return manager{"pnpm", get("pnpm", "npm install -g "+version("pnpm@10")) + "pnpm install --frozen-lockfile", "pnpm -r --no-bail test"}
	case s.has("pnpm-workspace.yaml") || strings.HasPrefix(pin, "pnpm"):
		return manager{"pnpm", get("pnpm", "npm install -g "+version("pnpm@10")) + "pnpm install --no-lockfile", "pnpm -r --no-bail test"}
	case strings.Contains(s.text["yarn.lock"], "__metadata:"):
		return manager{"yarn", "corepack enable --install-directory ~/.local/bin yarn; yarn install --immutable", "yarn workspaces foreach --all run test"}
	case s.has("yarn.lock"):
		return manager{"npm", get("yarn", "npm install -g yarn@1") + "yarn install --frozen-lockfile", npmAll}
	case s.has("package-lock.json") || s.has("npm-shrinkwrap.json"):
		return manager{"npm", "npm ci", npmAll}
	}
	return manager{"npm", "npm install --no-package-lock", npmAll}
}

func node(s *source) (check, setup string) {
	manifest, m, member := s.packageJSON(), s.manager(), s.above.isNodeWorkspace() && s.has("package.json")
	if member {
		m = s.above.manager()
	}
	switch {
	case manifest.testScript() != "":
		check = m.name + " test"
	case s.isNodeWorkspace():
		check = m.testAll
	case len(s.matching(nodeTest)) > 0 && len(manifest.DevDependencies) == 0 && !s.has("go.mod"):
		check = "node --test"
	}
	if needs := len(manifest.Dependencies)+len(manifest.DevDependencies) > 0 || s.isNodeWorkspace(); needs && !member && !slices.Contains(s.installed, "node_modules") {
		setup = m.install
	}
	return check, setup
}
