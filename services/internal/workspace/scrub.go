package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// What is borrowed from the user's checkout is its packages. The settings, variables and caches that lie among them
// are the user's own, and are taken out of the copy before any command runs.

// environmentParts are all that is kept at the top of a virtual environment.
var environmentParts = []string{
	"bin", "include", "lib", "lib64", "share", "src", "ssl", "libexec",
	"pyvenv.cfg", ".gitignore", "CACHEDIR.TAG",
}

// activate is written in the place of the user's scripts, which people add their variables to.
const activate = `deactivate () { PATH=$_OLD_VIRTUAL_PATH; unset VIRTUAL_ENV _OLD_VIRTUAL_PATH; unset -f deactivate; }
_OLD_VIRTUAL_PATH=$PATH
export VIRTUAL_ENV=%s
export PATH="$VIRTUAL_ENV/bin:$PATH"
`

// setsVariable matches Python that puts a variable in the environment.
var setsVariable = lazy.Regexp(`environ\[[^\]]+\] *=[^=]|environ\.(setdefault|update)\(|putenv\(`)

// scrubEnvironment cleans a copied virtual environment, which commands see at the given path.
func scrubEnvironment(env *os.Root, inside string) error {
	var errs []error
	for _, name := range matching(env, "*") {
		if !slices.Contains(environmentParts, name) {
			errs = append(errs, env.RemoveAll(name))
		}
	}
	for _, name := range matching(env, "bin/*[aA]ctivate*", "bin/.*", "src/*/.git", "*/.env*", "*/*/.env*") {
		if name != "bin/activate_this.py" { // Programs import that one.
			errs = append(errs, env.RemoveAll(name))
		}
	}
	for _, name := range matching(env, "bin/*") {
		info, err := env.Lstat(name)
		if err == nil && info.Mode().IsRegular() && info.Mode()&0o111 == 0 && path.Ext(name) != ".py" {
			errs = append(errs, env.Remove(name)) // What is neither a program nor a module holds settings.
		}
	}
	hooks := []string{
		"lib/*/site-packages/*.pth", "lib/*/site-packages/*customize.py", "lib/*/site-packages/.env*", "bin/*",
	}
	for _, name := range matching(env, hooks...) {
		content := string(textOf(env, name))
		givesVariables := strings.HasPrefix(name, "lib/") && setsVariable.MatchString(content)
		if givesVariables || !strings.Contains(content, "\x00") && secret.InScript(content) {
			errs = append(errs, env.Remove(name))
		}
	}
	for _, name := range matching(env, "pyvenv.cfg", "lib/*/site-packages/*.dist-info/direct_url.json") {
		errs = append(errs, rewrite(env, name, cleanURLs))
	}
	script := strings.Replace(activate, "%s", text.Quote(inside), 1)
	errs = append(errs, env.MkdirAll("bin", 0o755), env.WriteFile("bin/activate", []byte(script), 0o644))
	return errors.Join(errs...)
}

// installRecords are where npm, pnpm and Yarn note the addresses that packages came from.
var installRecords = []string{
	".package-lock.json", ".modules.yaml", ".pnpm/lock.yaml", ".yarn-integrity", ".yarn-state.yml",
}

// ownFiles are the caches, in which builds inline variables, and the settings that people keep among packages.
var ownFiles = []string{
	".cache", ".vite", ".vite-temp", ".tmp", ".env*", ".npmrc", ".yarnrc*", "*/.npmrc", "@*/*/.npmrc",
}

// scrubModules cleans a copy of node_modules.
func scrubModules(modules *os.Root) error {
	var errs []error
	for _, name := range matching(modules, ownFiles...) {
		errs = append(errs, modules.RemoveAll(name))
	}
	for _, name := range matching(modules, installRecords...) {
		errs = append(errs, rewrite(modules, name, cleanRegistries))
	}
	return errors.Join(errs...)
}

func cleanURLs(content []byte) []byte { return []byte(secret.CleanURLs(string(content))) }

// registryURL captures the part of a package's address that is its registry's. A package's own name, or a commit, can
// look like a token, and the package manager installs again if one of those changes.
var registryURL = lazy.Regexp(`(?m)([\w+]+://[^\s"',]*?)(` + tarball + `|` + commit + `)?` + query + `(["',\s]|$)`)

const (
	tarball = `(?:/@[^/\s"']+)?/[^/\s"']+/-/[^\s"',?]*`
	commit  = `#[0-9a-f]{40}`
	query   = `(?:\?[^\s"',]*)?`
)

func cleanRegistries(content []byte) []byte {
	return registryURL().ReplaceAllFunc(content, func(match []byte) []byte {
		m := registryURL().FindSubmatch(match)
		return slices.Concat(cleanURLs(m[1]), m[2], m[3])
	})
}

// matching lists the names under a root that match any of some valid patterns, without those behind a link.
func matching(root *os.Root, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(root.FS(), pattern)
		names = append(names, slices.DeleteFunc(found, func(name string) bool {
			parent, err := root.Lstat(path.Dir(name))
			return err != nil || !parent.IsDir()
		})...)
	}
	return names
}
