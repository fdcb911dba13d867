package missionfile

import (
	"path"
	"slices"

	"github.com/r1/r1/internal/lazy"
	"github.com/r1/r1/internal/spelling"
	"github.com/r1/r1/internal/text"
)

// DefaultsName is the usual name of a repository's defaults.
const DefaultsName = "r1.yaml"

// DefaultsFolders are where in a repository people put its defaults.
var DefaultsFolders = []string{".", ".r1", ".github", ".config"}

// NamesDefaults reports whether a path in a repository is one that its defaults may have.
func NamesDefaults(file string) bool {
	folder, name := path.Dir(file), path.Base(file)
	if !slices.Contains(DefaultsFolders, folder) {
		return false
	}
	return spelling.Of(DefaultsName, name) || spelling.Of("r1.config.yaml", name) ||
		folder == ".r1" && spelling.Of("config.yaml", name)
}

var ownKey = lazy.Regexp(`(?im)^\W*(goal|setup|checks?|protect\w*|known.failures|may.change|budget|env|files|hosts|` +
	`services|packs|public.registries)\W?\s*:`)

// MeantForR1 reports whether a file under an unusual name has any of r1's keys. R1 is also what people call a router.
func MeantForR1(content []byte) bool { return ownKey.MatchString(text.Decode(content)) }
