// Package node is the ecosystem of JavaScript and TypeScript, with npm, pnpm and Yarn.
package node

import (
	"embed"
	"path"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/source"
)

//go:embed assets
var assets embed.FS

// script matches the extension of JavaScript or TypeScript.
const script = "{js,jsx,mjs,cjs,ts,tsx,mts,cts}"

// Ecosystem describes it.
func Ecosystem() project.Ecosystem {
	extensions := strings.Fields(string(language.Extensions))
	return project.Ecosystem{
		Name: "node",
		Languages: source.Languages{
			language,
			source.Unparsed(source.SlashComments, ".vue .svelte .astro", ""),
			source.Unparsed(source.HashComments, ".coffee", ""),
		},
		Runners: []runner.Runner{
			{Name: nodeTest, Extensions: extensions, Narrowing: runner.BySuite, Read: readNodeResults},
			{Name: jest, Extensions: extensions, Narrowing: runner.BySuite, Read: readJestResults},
			{Name: vitest, Extensions: extensions, Narrowing: runner.BySuite, Read: readJestResults},
			{Name: mocha, Extensions: extensions, Narrowing: runner.BySuite, Read: readHookedResults},
			{Name: ava, Extensions: extensions, Narrowing: runner.BySuite, Read: readHookedResults},
		},
		Shims: []runner.Shim{{Programs: []string{"node"}, Adapt: adapt, Assets: assets}},
		Detectors: []project.Detector{{
			Markers:     []string{"package.json", "pnpm-workspace.yaml"},
			Reads:       []string{"yarn.lock", "pnpm-lock.yaml"},
			Samples:     project.Patterns{testFile},
			LooseTests:  project.Patterns{looseTest},
			Detect:      detect,
			OnlyTooling: onlyTooling,
		}},
		Manifests: []project.Manifest{
			{File: "package.json", Read: readPackage},
			{File: "pnpm-workspace.yaml", Read: readPnpmWorkspace},
			{File: "{package-lock,npm-shrinkwrap}.json", Read: readNpmLock, Lock: true},
			{File: "pnpm-lock.yaml", Read: readLock(pnpmPackage), Lock: true},
			{File: "yarn.lock", Read: readLock(yarnPackage), Lock: true},
		},
		Registries: project.Registries{
			Hosts:    []string{"registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"},
			Settings: project.Patterns{project.URLSetting(`registry|[Rr]egistryServer`)},
			Tokens:   project.Patterns{`^(//[^\s:]+(?::\d+)?[^\s:]*):_(?:authToken|auth|password)\s*=\s*"?\$\{(\w+)`},
			Postgres: project.Patterns{`"(pg|postgres)"\s*:`},
			Redis:    project.Patterns{`"(io)?redis"`},
		},
		Paths: project.Paths{
			Code:    project.Globs{"*." + script},
			Scripts: project.Globs{"*.{,c,m}[jt]s"},
			Tests: project.Globs{
				"*{.,-}{test,spec}{,-d}." + script, "test-*.{,c,m}js", "{test,tests}.{,c,m}[jt]s",
			},
			TestPlaces: project.Globs{"__{tests,snapshots,mocks,fixtures}__/"},
			RunnerSettings: project.Globs{
				".npmrc", ".yarnrc{,.yml}", ".pnpmfile.cjs", "node.config.json", "node_modules/",
				"{jest,vitest,ava,karma,playwright}.{config,setup,workspace,conf}.*", "setupTests.*",
				".mocharc.*", "mocha.opts", ".c8rc{,.json}", ".nycrc{,.*}", ".taprc",
			},
			BuildSettings: project.Globs{"{babel,vite}.config.*", ".babelrc{,.*}", ".swcrc", "{turbo,nx,lerna}.json{,c}"},
			SetupSettings: project.Globs{".npmrc", ".yarnrc{,.yml}"},
			SetupHooks:    project.Globs{".pnpmfile.[cm]js", ".yarn/{plugins,releases}/"},
			ToolSettings:  project.Globs{"?*.config.{,c,m}[jt]s", ".?*rc.{,c,m}js"},
			TaskScripts:   project.Globs{"[Gg]ulpfile.js"},
			IndexNames:    []string{"index"},
		},
		Harness: project.Harness{
			Mixed: []project.Mixed{{File: "package.json", Blend: project.BlendJSON(
				"scripts", "config", "jest", "mocha", "ava", "tap", "c8", "nyc", "babel", "workspaces",
			)}},
			Confines: []project.ConfinesFunc{ownProcess},
		},
		Commands: project.Commands{
			Routine:      project.Patterns{`^(npm|npx|pnpm|yarn|node|corepack|nvm)( |$)`},
			Interpreters: project.Patterns{`node`, `tsx`},
			RunsProject:  project.Patterns{`(node|deno run|bun) [^-]`, `npm start `},
			RunsTests: project.Patterns{
				`\b(jest|vitest|mocha|ava)\b`, `\b(npm|yarn|pnpm)\b.* (test|check)\b`, `node .*--test`,
			},
			RunsNone: project.Patterns{`passWithNoTests`},
			Linters:  project.Patterns{`\btsc\b`, `prettier`},
			Builds:   project.Patterns{`\btsc\b`},
			Lenient:  []string{"--passWithNoTests"},
			Dispatchers: []project.Dispatcher{
				{Programs: project.Patterns{`\b(npm|pnpm|yarn)\b`}, Files: project.Globs{"package.json"}, Commands: scriptsOf},
			},
		},
		Output:    output(),
		Code:      code(),
		Toolchain: toolchain(),
		Folders: project.Folders{
			Installed: []project.Installed{
				{Names: []string{modules}, Beside: []string{"package.json", "pnpm-workspace.yaml"}, Adopt: adoptModules},
			},
			Foreign: []string{modules},
			Litter:  []string{modules + "/"},
		},
	}
}

func output() project.Output {
	return project.Output{
		Mismatches: project.Patterns{
			`Assertion\w*Error`,            // AssertionError: 1 != 2
			`^\s*(Error: )?expect\(.*\)\.`, // Error: expect(received).toBe(expected)
			`Snapshot .* mismatched`,       // Error: Snapshot `a 1` mismatched
		},
		Nulls: project.Patterns{
			`expect\(received\)\.(not\.toBe(Null|Undefined)|toBeDefined)`,                   // Jest
			`expected (null|undefined) (to be defined|not to be (null|undefined)|to exist)`, // Vitest, Chai
			`"actual" to be strictly unequal to: (null|undefined)`,                          // Node
		},
		Crashes:         project.Patterns{project.Thrown},
		UnwantedCrashes: project.Patterns{`Got unwanted \w+`, `\.not\.toThrow`, `to not throw`},
		ChildFailures:   project.Patterns{`Command failed`},
		CompileErrors:   project.Patterns{`SyntaxError`, `\berror TS\d+`},
		Misfits: project.Patterns{
			`is not a (function|constructor)`, `does not provide an export`, `Cannot find (module|package)`,
		},
		Undefined: project.Patterns{
			`is not defined`, `Failed to (load|resolve)`, `\b(typeof|toBeDefined|toHaveProperty)\b`,
		},
		UndefinedUnnamed: project.Patterns{
			`'undefined' (!?==|to be) 'function'`, `^\s*- 'function'\s*$`, `^Expected: "function"`,
		},
		Uninstalled:  project.Patterns{`Cannot find (module|package) '[^./'][^']*'`},
		NothingToRun: project.Patterns{`Missing script`},
		Cached: project.Patterns{
			`cache hit(, (replaying|suppressing) \w+| \(outputs already on disk\))|>>> FULL TURBO`, // Turborepo
			`\[(local|remote) cache\]|\[existing outputs match the cache`,                          // Nx, Lerna
			`\] (Restored from cache|Already fresh)`,                                               // Wireit
			`» skip \S+ test`,                                                                      // Lage
			`\S+:\S*test\S* \(cached(, \w+)?\)`,                                                    // moon
			`was restored from the build cache`,                                                    // Rush
		},
	}
}

func code() project.Code {
	const (
		quote        = "[\"'`]"
		opensBlock   = `\b(?:describe|suite|context|test|it)(?:\.\w+)*\(\s*`
		importsTests = `(require\(|from )["'](node:test|vitest|chai|ava|mocha|@jest/globals)["']`
	)
	return project.Code{
		Declarations: project.Patterns{`\b(test|it)(\.\w+)*\(\s*` + quote + `NAME` + quote},
		Groups:       project.Patterns{opensBlock + quote + `(.*)` + quote + `\s*,`},
		Equalities: []project.Equality{
			{Pattern: `^\s*assert\.(?:strictE|deepE|deepStrictE|e)qual\((.*)\);?\s*$`, Operands: 2},
			{Pattern: `^\s*expect\(.*\)\.to(?:Be|Equal|StrictEqual)\((.*)\);?\s*$`, Operands: 1},
			{Pattern: `^\s*expect\(.*\)\.to\.(?:be\.|deep\.)?(?:equal|eql|eq)\((.*)\);?\s*$`, Operands: 1},
			{Pattern: `^\s*[^/]*\.should\.(?:be\.|deep\.)?(?:equal|eql)\((.*)\);?\s*$`, Operands: 1},
			{Pattern: `^\s*t\.(?:is|deepEqual)\((.*)\);?\s*$`, Operands: 2},
		},
		TestImports:   project.Patterns{importsTests},
		TestDetection: project.Patterns{`NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST`, `NODE_ENV\s*[!=]==?\s*["']test["']`},
		Callers:       project.Patterns{`\.stack`},
		TestLibrary:   project.Patterns{importsTests, `\bexpect\.(extend|addEqualityTesters)\(`},
		TestFiles:     project.Patterns{quote + `([^"'\s]*/)?__tests__(/[^"'\s]*)?` + quote},
		SwitchedOff: project.Patterns{
			`^\s*(test|it|describe|context)(\.serial)?\.(skip|todo|failing|fails)\(`, `^\s*x(it|test|describe)\(`,
		},
		Unimplemented: project.Patterns{`^\s*throw new NotImplemented\w*\(\)`},
		InstallScripts: []project.FileRule{{
			Files: project.Globs{"package.json"},
			Lines: project.Patterns{`"(preinstall|install|postinstall|prepare)"\s*:\s*"([^"]* [^"]*|[^"]*\.\w+)"`},
		}},
		NewSources: []project.FileRule{
			{Files: project.Globs{".npmrc", ".yarnrc{,.yml}"}, Lines: project.Patterns{`(?i)registry(server)?\s*[=:]`}},
		},
	}
}

// ownProcess confines a script to itself, since each file of tests runs in a process of its own.
func ownProcess(e project.Edit) string {
	if isScript(e.Path) {
		return e.Path
	}
	return ""
}

func isScript(name string) bool { return language.Extensions.Has(path.Ext(name)) }
