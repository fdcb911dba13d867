// Package cc is the ecosystem of C and C++, with CMake and Meson. Its runners have no adapter.
package cc

import (
	"io/fs"
	"path"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/source"
)

// Ecosystem describes it.
func Ecosystem() project.Ecosystem {
	const extensions = ".c .h .cc .cpp .cxx .hh .hpp .hxx .cu .m .mm"
	return project.Ecosystem{
		Name:      "cc",
		Languages: source.Languages{source.Unparsed(source.SlashComments, extensions, "")},
		Paths: project.Paths{
			Code:          project.Globs{"*.{c,cc,cpp,h}"},
			Tests:         project.Globs{"test_*.{c,cc,cpp}"},
			BuildSettings: project.Globs{"CMakeLists.txt", "meson.build"},
		},
		Commands: project.Commands{RunsTests: project.Patterns{`\bctest\b`}, Builds: project.Patterns{`\b(cmake|g?cc)\b`}},
		// calc.c:3:5: error: expected ';'
		Output:    project.Output{CompileErrors: project.Patterns{`:\d+:(\d+:)? (fatal )?error\b`, `undefined reference`}},
		Toolchain: project.Toolchain{Programs: project.Patterns{`cmake|ninja|meson|cc|c\+\+|gcc|g\+\+|clang|clang\+\+`}},
		Folders:   project.Folders{Marked: []project.MarkedFolder{{Marker: "CMakeCache.txt", Owns: buildOwns}}},
	}
}

// buildOwns takes all of a build for generated, unless it lies among the sources.
func buildOwns(build fs.FS, name string, _ bool) bool {
	_, err := fs.Lstat(build, "CMakeLists.txt")
	return err != nil || path.Base(name) == "CMakeFiles" || path.Base(name) == "_deps"
}
