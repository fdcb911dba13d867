package runner

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// python only makes sure that assets/python is on PYTHONPATH, which a Makefile
// may have replaced. The adapters for pytest and unittest run in the interpreter.
func python(c *call) (int, error) {
	return 0, cmp.Or(os.Setenv("PYTHONPATH", c.pythonPath(os.Getenv("PYTHONPATH"))), errNotTests)
}

func (o order) pythonPath(current string) string {
	ours := o.Kit + "/python"
	return strings.Join(append([]string{ours}, slices.DeleteFunc(filepath.SplitList(current), func(dir string) bool { return dir == ours })...), ":")
}
