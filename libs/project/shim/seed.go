package shim

import (
	"errors"
	"os"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/text"
)

// seedArgument tells this program that a build tool has started it, to keep its cache.
const seedArgument = "__seed"

// SeedCommand returns the command that keeps a build cache in a folder, and asks a URL for what that lacks.
func SeedCommand(self string, seed *project.Seed, dir, url string) string {
	return strings.Join([]string{text.Word(self), seedArgument, seed.Variable, text.Word(dir), url}, " ")
}

func keepCache(variable, dir, url string) error {
	for _, cache := range ecosystems.All().Folders.BuildCaches {
		if cache.Seed != nil && cache.Seed.Variable == variable {
			return cache.Seed.Keep(dir, url, os.Stdin, os.Stdout)
		}
	}
	return errors.New("no such cache")
}
