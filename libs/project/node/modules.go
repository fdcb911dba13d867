package node

import (
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text/lazy"
)

var (
	// ownFiles are the caches, in which builds inline variables, and the settings that people keep among packages.
	ownFiles = []string{
		".cache", ".vite", ".vite-temp", ".tmp", ".env*", ".npmrc", ".yarnrc*", "*/.npmrc", "@*/*/.npmrc",
	}
	// installRecords are where npm, pnpm and Yarn note the addresses that packages came from.
	installRecords = []string{
		".package-lock.json", ".modules.yaml", ".pnpm/lock.yaml", ".yarn-integrity", ".yarn-state.yml",
	}
	storeSetting = lazy.Regexp(`(storeDir"?: *["']?)[^"'\n]*(/v\d+)`)
)

func adoptModules(c project.Copy) error {
	if err := c.RemoveEach(c.Find(ownFiles...)); err != nil {
		return err
	}
	if err := c.RewriteEach(c.Find(installRecords...), cleanRegistries); err != nil {
		return err
	}
	// pnpm refuses to add to what came from another store.
	store := strings.ReplaceAll(c.Getenv("pnpm_config_store_dir"), "$", "$$")
	return c.RewriteEach([]string{".modules.yaml"}, func(record string) string {
		return storeSetting().ReplaceAllString(record, "${1}"+store+"${2}")
	})
}

const (
	tarball = `(?:/@[^/\s"']+)?/[^/\s"']+/-/[^\s"',?]*`
	commit  = `#[0-9a-f]{40}`
	query   = `(?:\?[^\s"',]*)?`
)

// registryURL captures the part of a package's address that is its registry's. A package's own name, or a commit, can
// look like a token, and the package manager installs again if one of those changes.
var registryURL = lazy.Regexp(`(?m)([\w+]+://[^\s"',]*?)(` + tarball + `|` + commit + `)?` + query + `(["',\s]|$)`)

func cleanRegistries(record string) string {
	return registryURL().ReplaceAllStringFunc(record, func(address string) string {
		m := registryURL().FindStringSubmatch(address)
		return secret.CleanURLs(m[1]) + m[2] + m[3]
	})
}
