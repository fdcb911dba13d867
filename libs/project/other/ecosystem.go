// Package other holds the little that r1 knows of the languages that have no folder of their own,
// and of the tools that serve any language, such as make and Homebrew.
package other

import (
	"cmp"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

// Ecosystem describes them.
func Ecosystem() project.Ecosystem {
	dashes := []string{"--"}
	return project.Ecosystem{
		Name: "other",
		Languages: source.Languages{
			source.Unparsed(source.SlashComments, ".cs .swift .dart .zig .sol .d .fs", ""),
			source.Unparsed(source.HashComments, ".pl .pm .r .jl .ex .exs .cr .nim .tcl .ps1 .awk", "perl"),
			source.Unparsed(source.Comments{Line: dashes, Open: "--[[", Close: "]]"}, ".lua", "lua"),
			source.Unparsed(source.Comments{Line: dashes, Open: "{-", Close: "-}"}, ".hs .elm", ""),
			source.Unparsed(source.Comments{Open: "(*", Close: "*)"}, ".ml", ""),
			source.Unparsed(source.Comments{Line: []string{"%"}}, ".erl", ""),
			source.Unparsed(source.Comments{Line: []string{";"}}, ".lisp .scm .el", ""),
		},
		Detectors: []project.Detector{
			{Reads: []string{"GNUmakefile", "makefile", "Makefile"}, Detect: project.Usually(detectMake), LastResort: true},
		},
		Paths: project.Paths{
			Code:           project.Globs{"*.{cs,swift,pl,lua}"},
			Scripts:        project.Globs{"*.{pl,awk,exp}"},
			Tests:          project.Globs{"test_*.lua"},
			RunnerSettings: project.Globs{"{GNUm,M,m}akefile", "*.mk", "{,.}[Jj]ustfile", "Taskfile.y{,a}ml", ".env.test"},
		},
		Commands: project.Commands{
			Routine:      project.Patterns{`^(make|apk|apt|apt-get|brew|dnf|dpkg|codecov|coveralls)( |$)`},
			Interpreters: project.Patterns{`perl`},
			RunsTests:    project.Patterns{`\bprove\b`, `\bmake\b.* (test|check)\b`},
			Builds:       project.Patterns{`\bmake\b`},
			Dispatchers: []project.Dispatcher{
				{Programs: project.Patterns{`\bmake\b`}, Files: project.Globs{"/{GNUm,M,m}akefile"}},
			},
		},
		Output: project.Output{
			CompileErrors: project.Patterns{`\berror CS\d+`},
			NothingToRun:  project.Patterns{`No rule to make target`, `No targets specified`},
			Cached:        project.Patterns{`\(cached\) PASSED`, `Task "\S*test\S*" is up to date`}, // Bazel, Task
		},
		Toolchain: project.Toolchain{
			Programs:      project.Patterns{`perl|dotnet|make|bazel|bazelisk|git|just`},
			LauncherMarks: []string{`env" exec "$program"`, "# asdf-plugin:"},
			Installations: []project.Installation{
				{Marks: []string{"Cellar"}, Rank: 4, Parts: []string{
					"bin", "sbin", "lib", "include", "share", "opt", "Cellar", "Caskroom", "Frameworks", "Homebrew", "Library",
					"etc/openssl*", "etc/ca-certificates",
				}},
				{Marks: []string{"dotnet", "host/fxr"}, Parts: []string{"host", "sdk*", "shared", "packs", "templates"}, Rank: -1},
				{Marks: []string{"zig", "lib/std"}, Parts: []string{"lib"}, Rank: -1},
			},
			Managers: []project.VersionManager{
				{Folder: ".asdf", Variable: "ASDF_DATA_DIR"}, {Folder: "mise", Variable: "MISE_DATA_DIR"},
			},
			System:   []string{"perl"},
			Discover: []project.DiscoverFunc{func(*project.Machine) func(*project.Session) { return prepare }},
		},
		Folders: project.Folders{Marked: []project.MarkedFolder{{Marker: "CACHEDIR.TAG"}}, Junk: []string{".DS_Store"}},
	}
}

func prepare(s *project.Session) { s.Home[".bazelrc"] = "test --nocache_test_results\n" }

var testTarget = lazy.Regexp(`(?m)^(tests?|check)\s*:($|[^=])`)

func detectMake(f *project.Folder) (check, setup string) {
	makefile := cmp.Or(f.Text["GNUmakefile"], f.Text["makefile"], f.Text["Makefile"])
	if m := testTarget().FindStringSubmatch(makefile); m != nil {
		return "make " + m[1], ""
	}
	return "", ""
}
