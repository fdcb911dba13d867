package harness

import (
	"slices"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/text/lazy"
)

// measuringName matches a file or a folder that is named for measuring: "benchmarks/add.py", "src/add.bench.ts".
var measuringName = lazy.Regexp(`(?i)(^|[/._-])(bench(es|marks?)?|perf|measure\w*|timings?)([/._-]|$)`)

// Measured holds the change's product beside the base's means of measuring it.
type Measured struct {
	// Strict has the base's version of all that may do the measuring.
	Strict Mix
	// Lenient has the change's version of the Doubtful files, which may be the very thing that is measured.
	Lenient  Mix
	Doubtful []string
}

// ForMeasuring returns the trees on which commands that measure the change are to run.
func (s *Split) ForMeasuring(commands []string) Measured {
	g := Measured{Strict: s.NewCode(false), Lenient: s.NewCode(true), Doubtful: slices.Clone(s.Doubtful)}
	for _, name := range git.Changed(s.base.Files, s.head.Files) {
		switch {
		case measuringName.MatchString(name):
			s.restore(g.Strict, name)
			s.restore(g.Lenient, name)
		case s.sides[name] == product && executes(commands, name):
			s.restore(g.Strict, name)
			g.Doubtful = append(g.Doubtful, name)
		}
	}
	git.DropClashes(g.Strict.Files, s.base.Files)
	git.DropClashes(g.Lenient.Files, s.base.Files)
	return g
}

// restore gives a file of a mix its content at base.
func (s *Split) restore(m Mix, name string) {
	delete(m.Contents, name)
	delete(m.Files, name)
	if s.base.Has(name) {
		m.Files[name] = s.base.Files[name]
	}
}
