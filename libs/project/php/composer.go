package php

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
)

const (
	manifest = "composer.json"
	vendor   = "vendor"
)

// composerFile is what r1 reads of a manifest.
type composerFile struct {
	Require      map[string]string
	RequireDev   map[string]string `json:"require-dev"`
	Repositories json.RawMessage
	Scripts      map[string]json.RawMessage
	Config       struct {
		BinDir    string `json:"bin-dir"`
		VendorDir string `json:"vendor-dir"`
	}
}

func parseManifest(content string) (file composerFile) {
	_ = json.Unmarshal([]byte(text.Decode([]byte(content))), &file) // What can be read of it will do.
	return file
}

func (file composerFile) needs(name string) bool {
	return file.Require[name]+file.RequireDev[name] != ""
}

// program returns the path of one that Composer installs.
func (file composerFile) program(name string) string {
	switch config := file.Config; {
	case config.BinDir != "":
		return text.Word(strings.TrimSuffix(config.BinDir, "/") + "/" + name)
	case config.VendorDir != "":
		return text.Word(strings.TrimSuffix(config.VendorDir, "/") + "/bin/" + name)
	}
	return vendor + "/bin/" + name
}

func detect(f *project.Folder) (check, setup string) {
	hasSettings := f.Has("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
	arguments, hasTests := testArguments(f, hasSettings)
	switch {
	case !hasTests:
		return "", ""
	case !f.Has(manifest) && hasSettings:
		return phpunit, ""
	case !f.Has(manifest):
		return "", ""
	}
	file := parseManifest(f.Text[manifest])
	check = file.program(phpunit) + arguments
	switch {
	case file.needs("pestphp/pest"):
		check = file.program("pest")
	case file.needs("symfony/phpunit-bridge") && !file.needs("phpunit/phpunit") && f.Has("bin/phpunit"):
		check = "php bin/phpunit"
	}
	if f.Says(manifest, `"classmap"`) { // Such a list must be made again when a class is added.
		check = "composer dump-autoload --quiet && " + check
	}
	if !slices.Contains(f.Installed, vendor) {
		setup = install
	}
	return check, setup
}

// testArguments returns those that lead PHPUnit to a folder's tests.
func testArguments(f *project.Folder, hasSettings bool) (arguments string, found bool) {
	if hasSettings {
		return "", true
	}
	if inner := f.Matching(`^[Tt]ests?/phpunit\.xml(\.dist)?$`); len(inner) > 0 {
		return " --configuration " + inner[0], true
	}
	if tests := f.Matching(`^[Tt]ests?/.*Test\.php$`); len(tests) > 0 {
		folder, _, _ := strings.Cut(tests[0], "/")
		return " " + folder, true
	}
	return "", false
}

// onlyTooling is true of a manifest that only publishes another language's package to Packagist.
func onlyTooling(f *project.Folder) bool { return f.Has(manifest) && len(f.Matching(`\.php$`)) == 0 }

// installEvents are the scripts that Composer runs by itself.
var installEvents = project.Patterns{`^(pre|post)-`}

func readManifest(f *project.Facts, content string) {
	file := parseManifest(content)
	for _, needs := range []map[string]string{file.Require, file.RequireDev} {
		for _, name := range slices.Sorted(maps.Keys(needs)) {
			f.Need(name, needs[name])
		}
	}
	f.From(strings.ReplaceAll(string(file.Repositories), `\/`, "/"))
	f.Scripts = map[string]string{}
	for event, script := range file.Scripts {
		if installEvents.Match(event) {
			f.Scripts[event] = strings.Join(strings.Fields(string(script)), " ")
		}
	}
}

func readLock(f *project.Facts, content string) {
	type locked struct {
		Name, Version string
		Dist          struct{ URL string }
	}
	var lock struct {
		Packages    []locked
		PackagesDev []locked `json:"packages-dev"`
	}
	_ = json.Unmarshal([]byte(text.Decode([]byte(content))), &lock) // What can be read of it will do.
	for _, p := range append(lock.Packages, lock.PackagesDev...) {
		f.Need(p.Name, p.Version)
		if !strings.HasPrefix(p.Dist.URL, "https://api.github.com/repos/") { // Packagist keeps its packages there.
			f.From(p.Dist.URL)
		}
	}
}

// adopt takes the credentials out of the addresses that packages came from.
func adopt(c project.Copy) error {
	if err := c.RemoveEach(c.Find("*/*/.git", "*/*/auth.json", "auth.json")); err != nil {
		return err
	}
	return c.RewriteEach(c.Find("composer/installed.json"), secret.CleanURLs)
}
