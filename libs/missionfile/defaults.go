package missionfile

import (
	"fmt"
	"path"
	"slices"

	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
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
	return settings.Spells(DefaultsName, name) || settings.Spells("r1.config.yaml", name) || otherFormat(name) ||
		folder == ".r1" && settings.Spells("config.yaml", name)
}

// otherFormat reports whether a file's name is the usual one, with the ending of JSON or TOML.
func otherFormat(name string) bool {
	return settings.Spells("r1.json", name) || settings.Spells("r1.toml", name)
}

var (
	ownKey = lazy.Regexp(`(?im)(^|[{,])\W*(goal|setup|checks?|protect\w*|known.failures|may.change|budget|env|files|` +
		`hosts|services|packs|public.registries)\W?\s*:`)
	protectedKey = lazy.Regexp(`(?im)(^|[{,])\W*protected\W?\s*[:=]`)
)

// MeantForR1 reports whether a file under an unusual name has any of r1's keys. R1 is also what people call a router,
// or the results of a first run, so a file in another format must protect something.
func MeantForR1(file string, content []byte) bool {
	if otherFormat(path.Base(file)) {
		return protectedKey.MatchString(text.Decode(content))
	}
	return ownKey.MatchString(text.Decode(content))
}

// ParseDefaults reads a repository's r1.yaml, which the executor can see.
func ParseDefaults(file string, data []byte) (File, error) {
	if settings.Spells("r1.toml", path.Base(file)) {
		return File{}, fmt.Errorf("%s: r1 does not read TOML; write these settings in %s", file, DefaultsName)
	}
	return parse(file, data, false)
}
