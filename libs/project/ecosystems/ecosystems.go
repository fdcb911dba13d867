// Package ecosystems lists the ecosystems that r1 knows.
package ecosystems

import (
	"path"
	"slices"
	"sync"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/bash"
	"github.com/r1/r1/libs/project/cc"
	"github.com/r1/r1/libs/project/golang"
	"github.com/r1/r1/libs/project/jvm"
	"github.com/r1/r1/libs/project/node"
	"github.com/r1/r1/libs/project/other"
	"github.com/r1/r1/libs/project/php"
	"github.com/r1/r1/libs/project/python"
	"github.com/r1/r1/libs/project/ruby"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/rust"
	"github.com/r1/r1/libs/project/source"
)

// List returns each of them. A project that has several gets their checks in this order.
func List() []project.Ecosystem {
	return []project.Ecosystem{
		golang.Ecosystem(),
		node.Ecosystem(),
		python.Ecosystem(),
		rust.Ecosystem(),
		jvm.Ecosystem(),
		ruby.Ecosystem(),
		php.Ecosystem(),
		cc.Ecosystem(),
		bash.Ecosystem(),
		other.Ecosystem(),
	}
}

// All returns them added up, which is how the rest of r1 consults them. Callers must not change it.
var All = sync.OnceValue(func() *project.Ecosystem { return project.Merge(List()) })

// Runner returns the runner with a name, or the zero value.
func Runner(name string) runner.Runner {
	return find(All().Runners, func(r runner.Runner) bool { return r.Name == name })
}

// Manifest returns the kind of manifest at a path, or the zero value.
func Manifest(name string) project.Manifest {
	return find(All().Manifests, func(m project.Manifest) bool { return project.Globs{m.File}.Match(name) })
}

// Installed returns the kind of folder of dependencies at a path, or the zero value.
func Installed(dir string) project.Installed {
	isNamed := func(kind project.Installed) bool { return slices.Contains(kind.Names, path.Base(dir)) }
	return find(All().Folders.Installed, isNamed)
}

// Tests returns how the language of a file keeps its tests.
func Tests(name string) source.TestLayout { return All().Languages.Of(name).Tests }

func find[T any](list []T, wanted func(T) bool) (found T) {
	if i := slices.IndexFunc(list, wanted); i >= 0 {
		return list[i]
	}
	return found
}
