package ruby

import (
	"slices"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text/lazy"
)

const (
	specFile = `^spec/.*_spec\.rb$`
	testFile = `^tests?/(.*/)?((test|spec|tc)_[^/]*|[^/]*_(test|spec))\.rb$`
	// install falls back on the machine's gems when the registry is out of reach.
	install = "bundle install || " + useInstalled
)

var (
	// testTask matches the ways in which a Rakefile gets a task named test.
	testTask = lazy.Regexp(`TestTask\.(new|create)\b` +
		`(\(?\s*[:"']test\b["']?\s*(=>|[)\n{]|do\b)|\(?\s*test:|\s*(\{|do\b|\n))|` +
		`\btask\(?\s*(:test\b|["']test["']|test:)|\bHoe\.spec\b`)
	gem = lazy.Regexp(`(?m)^\s*(?:gem|\w+\.add_\w*dependency)[\s(]+["']([^"']+)["'](?:\s*,\s*["']([^"']+))?`)
	// lockedGem matches "    rake (13.0.6)".
	lockedGem = lazy.Regexp(`(?m)^    ([\w.-]+) \(([^)]+)\)`)
)

func detect(f *project.Folder) (check, setup string) {
	check = command(f)
	if check == "" || !f.Has("Gemfile", "gems.rb") {
		return check, ""
	}
	return "bundle exec " + check, install
}

func command(f *project.Folder) string {
	specs, tests := f.Matching(specFile), f.Matching(testFile)
	usesMinitest := slices.ContainsFunc(helpers, func(name string) bool { return f.Says(name, "minitest/autorun") })
	switch {
	case !f.Has("Gemfile", "gems.rb") && len(f.Matching(`^((lib|app|src)/.*|[^/]*)\.(rb|gemspec)$`)) == 0:
		return "" // They test a tool that another language's project has copied in.
	case len(specs) > len(tests) && !usesMinitest:
		return "rspec"
	case len(specs)+len(tests) == 0:
		return ""
	case f.Has("bin/rails") && f.Has("config/application.rb"):
		return "rails test"
	case testTask.MatchString(f.Text["Rakefile"]):
		return "rake test"
	case len(specs) > len(tests):
		return `ruby -Ilib -Ispec -e 'Dir["./spec/**/*_spec.rb"].sort.each { |f| require f }'`
	}
	return `ruby -Ilib -Itest -e 'Dir["./test{,s}/**/{{test,spec,tc}_*,*_{test,spec}}.rb"].sort.each { |f| require f }'`
}

// helpers are where specs may ask for Minitest in the place of RSpec.
var helpers = []string{"spec/spec_helper.rb", "spec/helper.rb"}

// onlyTooling is true of a Gemfile that serves such tools as Jekyll and fastlane.
func onlyTooling(f *project.Folder) bool { return f.Has("Gemfile") && command(f) == "" }

func readGems(f *project.Facts, content string) {
	for _, m := range gem().FindAllStringSubmatch(content, -1) {
		f.Need(m[1], m[2])
	}
}

func readGemfile(f *project.Facts, content string) {
	project.ReadAddresses(f, content)
	readGems(f, content)
}

func readLock(f *project.Facts, content string) {
	project.ReadAddresses(f, content)
	for _, m := range lockedGem().FindAllStringSubmatch(content, -1) {
		f.Need(m[1], m[2])
	}
}
