package toolchain

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/sandbox"
)

// managedHome has pyenv, whose usual Python is 3.11.7, and nvm, which is not on PATH.
func managedHome(t *testing.T) (home string, environ []string) {
	home = t.TempDir()
	scripts := map[string]string{".pyenv/shims/python3": "#!/bin/sh\necho Python 3.11.7\n"}
	for _, name := range []string{"3.9.2", "3.9.18", "3.11.7", "3.12.1", "pypy3.10-7.3.1", "shop"} {
		scripts[".pyenv/versions/"+name+"/bin/python3"] = ""
	}
	for _, name := range []string{"v8.17.0", "v8.9.0"} {
		scripts[".nvm/versions/node/"+name+"/bin/node"] = ""
		scripts[".nvm/versions/node/"+name+"/include/node/node.h"] = ""
	}
	for name, script := range scripts {
		if err := put(filepath.Join(home, name), script, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return home, []string{"HOME=" + home, "PATH=" + home + "/.pyenv/shims"}
}

func TestTheVersionThatSuitsTheProjectComesFirst(t *testing.T) {
	const python, shims = ".pyenv/versions/", ".pyenv/shims"
	for _, c := range []struct {
		tool, versions string
		pinned         bool
		variable       string
		first, note    string
	}{
		{"python", "3.9", true, "", python + "3.9.18/bin", ""},
		{"python", "3.9.2", true, "", python + "3.9.2/bin", ""},
		{"python", "3.1", true, "", python + "3.11.7/bin", "asks for python 3.1, which is not installed; using 3.11.7"},
		{"python", "3.9.1", true, "", python + "3.9.18/bin", "using 3.9.18"},
		{"python", "3.14 3.12", true, "", python + "3.12.1/bin", ""},
		{"python", "shop", true, "", python + "shop/bin", ""},
		{"python", "3.9", true, "PYENV_VERSION=3.12.1", shims, ""},
		{"python", "3.9 3.11.2", false, "", shims, ""},
		{"python", "3.10 3.14", false, "", shims, ""},
		{"python", "3.9 3.12", false, "", python + "3.12.1/bin", "using python 3.12.1, since file does not name 3.11.7"},
		{"node", "8", true, "", ".nvm/versions/node/v8.17.0/bin", ""},
	} {
		home, environ := managedHome(t)
		h := Discover(append(environ, c.variable))
		h.Choose([]contracts.Versions{{Tool: c.tool, Any: strings.Fields(c.versions), From: "file", Pinned: c.pinned}})
		first, notes := h.machine.Path[0], strings.Join(h.Notes(), "\n")
		if first != filepath.Join(home, c.first) || !h.readable(first) {
			t.Errorf("%v: PATH starts with %s", c, first)
		}
		if !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%v: the notes are %q", c, notes)
		}
	}
}

func TestUvIsToldOfTheChosenPython(t *testing.T) {
	_, environ := managedHome(t)
	h := Discover(environ)
	h.Choose([]contracts.Versions{{Tool: "python", Any: []string{"3.14"}, Pinned: true}})
	if env := h.Env(sandbox.Layout{}, Mode{}); !slices.Contains(env, "UV_PYTHON=3.11") {
		t.Error(env)
	}
}
