package harness

import (
	"path"

	"github.com/r1/r1/libs/text/lazy"
)

func re(pattern string) lazy.Pattern { return lazy.Regexp(pattern) }

var (
	testSource = re(`(_test\.\w+|_spec\.rb|[.\-](test|spec)(-d)?\.[cm]?[jt]sx?|\.bats|(^|/)(test_[^/]*\.(py|rs|sh|c|cc|cpp|rb|lua)|test-[^/]*\.([cm]?js|sh)|tests?\.(py|[cm]?[jt]s|sh|rs)))$`)
	// testPlace is a folder that holds nothing but tests and their data.
	testPlace = re(`^(tests?|specs?|t|e2e|testing)/|(^|/)(tests|testdata|test[-_]data|src/test|__tests__|__snapshots__|__mocks__|__fixtures__)/|\.(golden|snap|ambr)$`)
	// likelyTestPlace is a name that products use too.
	likelyTestPlace = re(`(?i)(^|/)(test|spec|testing|test[-_]?(utils?|helpers?|support|lib|kit)|fixtures?|mocks?|goldens?|snapshots?)(/|\.\w+$)`)
	runnerConfig    = re(`(^|/)(GNUmakefile|[Mm]akefile|[^/]*\.mk|\.?[Jj]ustfile|Taskfile\.ya?ml|conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc|` +
		`(site|user)customize\.py|[^/]*\.pth|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|node\.config\.json|(jest|vitest|ava|karma|playwright)\.(config|setup|workspace|conf)\.[\w.]+|setupTests\.\w+|` +
		`\.mocharc\.\w+|\.c8rc(\.json)?|\.nycrc(\.\w+)?|\.taprc|\.env\.test|\.cargo/config(\.toml)?|\.config/nextest\.toml|mvnw|\.rspec|phpunit\.xml(\.dist)?)$|(^|/)(\.mvn|node_modules|\.venv|venv)/`)
	// buildConfig can transform tests as well as the product.
	buildConfig = re(`(^|/)((babel|vite)\.config\.\w+|\.babelrc(\.\w+)?|\.swcrc|CMakeLists\.txt|meson\.build|build\.gradle(\.kts)?|Rakefile|go\.work|(turbo|nx|lerna)\.jsonc?)$`)
	// shadowsRunner is a new module that Python would load in the place of a runner.
	shadowsRunner = re(`(^|/)(_?pytest|unittest|doctest|pluggy|py|nose2?|tox|coverage)(\.py$|/__(init|main)__\.py$)|\.(dist|egg)-info/entry_points\.txt$`)
	expectation   = re(`(?i)(^|[/._-])(expected|expect|golden|want|fixtures?|snapshots?|baseline|(test)?cases|vectors)([/._-]|$)`)
	code          = re(`\.(go|py|[cm]?[jt]sx?|rs|java|kt|rb|php|c|cc|cpp|h|cs|swift|sh|bash|pl|lua)$`)
	data          = re(`\.(jsonl?|ndjson|ya?ml|toml|[ct]sv|txt|xml|dat|in|out|ans)$`)
	document      = re(`\.(md|rst|txt)$`)
	manifest      = re(`(^|/)(go\.(mod|sum|work)|package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|pyproject\.toml|setup\.(py|cfg)|` +
		`[^/]*requirements[^/]*\.txt|requirements/[^/]*\.txt|(uv|poetry|Pipfile|Cargo|Gemfile|composer)\.lock|Pipfile|Cargo\.toml|pom\.xml|Gemfile|composer\.json)$`)
)

// IsTest reports whether a path is a test, or lies among tests.
func IsTest(name string) bool { return testSource.MatchString(name) || testPlace.MatchString(name) }

// MayBeTest reports whether a path is a test, or lies in a folder with a name such as fixtures.
func MayBeTest(name string) bool { return IsTest(name) || likelyTestPlace.MatchString(name) }

// IsCode reports whether a path is source of any kind.
func IsCode(name string) bool { return code.MatchString(name) }

// IsProductCode reports whether a path is source that nothing marks as part of a harness.
func IsProductCode(name string) bool {
	return code.MatchString(name) && !IsTest(name) && !likelyTestPlace.MatchString(name) && !runnerConfig.MatchString(name)
}

// isManifest reports whether a path declares or locks dependencies.
func isManifest(name string) bool { return manifest.MatchString(name) && !testPlace.MatchString(name) }

var setupConfig = re(`(^|/)(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.[cm]js|\.yarn/(plugins|releases)/.*|pip\.conf|(uv|poetry)\.toml|\.python-version|\.cargo/config(\.toml)?|\.mvn/[^/]*\.(xml|config))$`)

// suitesOwn is a file at the top of a suite, which says what the suite needs. One further down is a fixture.
var suitesOwn = re(`(^|/)(?:tests?|specs?|e2e|testing)/((?:requirements/)?[^/]*)$`)

// SwaysSetup reports whether a path is a manifest, or a package manager's settings.
func SwaysSetup(name string) bool {
	return (manifest.MatchString(name) || setupConfig.MatchString(name)) && !testPlace.MatchString(suitesOwn().ReplaceAllString(name, "$1$2"))
}

func stem(name string) string {
	base := path.Base(name)
	base = base[:len(base)-len(path.Ext(base))]
	if path.Ext(name) == ".go" || base == "__init__" || base == "index" || base == "mod" {
		return path.Base(path.Dir(name))
	}
	return base
}
