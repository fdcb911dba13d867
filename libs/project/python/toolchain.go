package python

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/source"
)

func toolchain() project.Toolchain {
	library := []string{"lib/python3*"}
	return project.Toolchain{
		Programs:      project.Patterns{`(python|pip|pypy)[\d.]*|pipx|uv|uvx|poetry|pdm|hatch|pipenv|pytest|tox|nox|conda`},
		Chief:         []string{"python3", "python"},
		LauncherMarks: []string{"sys.argv[0] = re.sub(", "sys.argv[0] = sys.argv[0]", "# EASY-INSTALL-"},
		Installations: []project.Installation{
			{Marks: []string{"conda-meta"}, Parts: library, Shared: []string{"[^.]*"}, Rank: 3},
			{Marks: []string{"lib/python3*/os.py"}, Parts: library, Shared: project.PrefixParts, Rank: 1},
			{
				Marks:   []string{"pyvenv.cfg"},
				Parts:   []string{"pyvenv.cfg", "lib/py*", "lib64"},
				Shared:  project.PrefixParts,
				Private: []string{activation},
				Links:   []string{"bin/python"},
				Rank:    2,
			},
		},
		Managers: []project.VersionManager{
			{Folder: ".pyenv", Variable: "PYENV_ROOT"}, {Folder: "pyenv", Variable: "PYENV_ROOT"},
		},
		Versioned: []project.Versioned{{
			Names:    []string{"python"},
			Files:    []string{".python-version"},
			Program:  "python3",
			Installs: []string{"$HOME/.pyenv/versions/*", "$HOME/.local/share/uv/python/*", "$UV_PYTHON_INSTALL_DIR/*"},
			Series:   2,
			Aliases:  map[string]string{"system": "", "latest": ""},
			Override: "PYENV_VERSION",
			Announce: "UV_PYTHON",
		}},
		Settings: []string{
			"pip.conf", "lib/python3*/site-packages/sitecustomize.py",
			".condarc", "condarc", "conda-meta/state", "etc/conda/activate.d/*",
		},
		SystemSettings:     []string{"/usr/local/pip.conf"},
		ProjectMarks:       []string{"pyproject.toml", "setup.py"},
		System:             []string{"python3*"},
		Variables:          []string{"PYENV_VERSION", "PIP_FIND_LINKS"},
		AuthorityVariables: []string{"REQUESTS_CA_BUNDLE", "PIP_CERT"},
		MirrorVariables:    []string{"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "UV_DEFAULT_INDEX"},
		Discover:           []project.DiscoverFunc{discover},
		Proxy:              []project.ProxyFunc{useProxy},
	}
}

func discover(m *project.Machine) func(*project.Session) {
	for _, file := range []string{m.Config + "/pip/pip.conf", m.Home + "/.pip/pip.conf", "/etc/pip.conf"} {
		for key, value := range project.ReadSettings(file) {
			name := "PIP_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_"))
			if source.Words("PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST PIP_CERT").Has(name) {
				m.Default(name, value)
			}
		}
	}
	for place := range strings.FieldsSeq(m.Vars["PIP_FIND_LINKS"]) {
		lendPackages(m, strings.TrimPrefix(place, "file://"))
	}
	sites := project.Glob(cmp.Or(m.Vars["PYTHONUSERBASE"], m.Home+"/.local"), "lib/python3*/site-packages")
	sites = slices.DeleteFunc(sites, func(site string) bool { return !m.Lend(site) })
	return func(s *project.Session) {
		prepare(s)
		for _, site := range sites {
			s.Home[".local/lib/"+filepath.Base(filepath.Dir(site))+"/site-packages/user.pth"] = site + "\n"
		}
	}
}

// lendPackages lends the archives in a folder where pip is told to look for some, which may be a user's downloads.
func lendPackages(m *project.Machine, dir string) {
	packages := project.Glob(dir, "*.whl", "*-[0-9]*.tar.gz", "*-[0-9]*.zip")
	if len(packages) == len(project.Glob(dir, "*")) {
		packages = []string{dir}
	}
	for _, path := range packages {
		m.Lend(path)
	}
}

// pipWrapper installs into the private home, since the interpreter's own packages are read-only.
const pipWrapper = `#!/bin/sh
python3 -c 'import sys; sys.exit(sys.prefix != sys.base_prefix)' && export PIP_USER=1
exec python3 -m pip "$@"
`

func prepare(s *project.Session) {
	s.Path = slices.Insert(s.Path, 0, s.Inside.Work+"/.venv/bin", s.Inside.Work+"/venv/bin")
	s.Tools["bin/pip"] = pipWrapper
	s.Tools["bin/pip3"] = pipWrapper
	// Bytecode is judged fresh by its source's second, and so can outlive a quick edit.
	s.Set("PYTHONDONTWRITEBYTECODE=1")
	// Downloads go where they are not copied to every checkout.
	s.Set("PIP_NO_CACHE_DIR=1", "UV_CACHE_DIR="+s.Inside.Tmp+"/uv", "POETRY_CACHE_DIR="+s.Inside.Tmp+"/poetry")
	s.Set("UV_LINK_MODE=copy", "POETRY_VIRTUALENVS_IN_PROJECT=true", "PIP_BREAK_SYSTEM_PACKAGES=1")
	// Nothing may wait for a person, or call home.
	s.Set("PIP_NO_INPUT=1", "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_ROOT_USER_ACTION=ignore")
	s.Set("POETRY_NO_INTERACTION=1", "POETRY_KEYRING_ENABLED=false")
	if !s.Network {
		s.Set("PIP_RETRIES=0", "UV_OFFLINE=1", "UV_NO_SYNC=1")
	}
}

func useProxy(s *project.Session, proxy project.Proxy) {
	if proxy.EvenLoopback {
		s.Env["PIP_PROXY"] = proxy.String()
	}
}
