package golang

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text"
)

const publicProxy = "proxy.golang.org"

func toolchain() project.Toolchain {
	return project.Toolchain{
		Programs:      project.Patterns{`go|gofmt`},
		Chief:         []string{"go"},
		Installations: []project.Installation{{Marks: []string{"pkg/tool", "bin/go"}, Rank: 7}},
		Variables: []string{
			"GOFLAGS", "GOTOOLCHAIN", "GOEXPERIMENT", "GOPRIVATE", "GONOSUMDB", "GONOPROXY", "GOSUMDB", "CGO_ENABLED",
		},
		PathVariables:   []string{"GOROOT"},
		MirrorVariables: []string{"GOPROXY"},
		Discover:        []project.DiscoverFunc{discover},
		Fetch:           []project.FetchFunc{letFetch},
	}
}

func discover(m *project.Machine) func(*project.Session) {
	readSettings(m, cmp.Or(m.Vars["GOENV"], m.Config+"/go/env"))
	readSettings(m, m.Home+"/Library/Application Support/go/env")
	gopath, _, _ := strings.Cut(cmp.Or(m.Vars["GOPATH"], m.Home+"/go"), ":")
	modules := cmp.Or(m.Vars["GOMODCACHE"], gopath+"/pkg/mod")
	lent := m.Lend(modules)
	if lent {
		m.Hide(modules + "/cache/vcs") // It holds whole clones, with the addresses that they came from.
	}
	return func(s *project.Session) {
		s.Path = append(s.Path, s.Inside.Home+"/go/bin")
		s.Home[".config/go/telemetry/mode"] = "off\n"
		s.Env["GOFLAGS"] = strings.TrimSpace(s.Env["GOFLAGS"] + " -modcacherw")
		s.Env["GOPROXY"] = "off"
		if s.Network {
			s.Env["GOPROXY"] = proxies(m)
		}
		if lent && s.OwnCaches {
			s.Env["GOPROXY"] = "file://" + filepath.Join(modules, "cache/download") + "," + s.Env["GOPROXY"]
		} else if lent {
			s.Env["GOMODCACHE"] = modules
		}
	}
}

// readSettings reads what go env -w has written.
func readSettings(m *project.Machine, file string) {
	content, _ := os.ReadFile(file) // There may be none.
	for _, line := range slices.Backward(strings.Split(string(content), "\n")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		m.Default(name, value)
	}
}

// proxies asks the public one over plain HTTP, which r1's own proxy makes HTTPS again.
func proxies(m *project.Machine) string {
	list := cmp.Or(m.Vars["GOPROXY"], "https://"+publicProxy+",direct")
	return strings.Replace(list, "https://"+publicProxy, "http://"+publicProxy, 1)
}

// wrapper moves to a module cache of the session's own once it may add a module. Until then, builds stay warm.
// A cache knows only the versions that it holds, so for a command that may ask which is the latest, the first proxy
// comes before it.
const wrapper = `#!/bin/sh
first=
case "$1 $2" in get\ * | install\ *@* | run\ *@* | list\ -[mu]) first=%s; : > "$HOME/.own-go-modules" ;;
"mod tidy" | "mod download" | "mod vendor" | "work sync") : > "$HOME/.own-go-modules" ;; esac
[ -e "$HOME/.own-go-modules" ] && export GOMODCACHE="$HOME/go/pkg/mod" GOPROXY="$first"%s"$GOPROXY"
exec %s "$@"
`

func letFetch(m *project.Machine, s *project.Session) {
	var first, cache string
	if list := strings.FieldsFunc(proxies(m), isSeparator); len(list) > 0 && strings.Contains(list[0], "://") {
		first = list[0] + "|"
	}
	if readOnly := s.Env["GOMODCACHE"]; readOnly != "" {
		cache = "file://" + readOnly + "/cache/download,"
	}
	if dirs := m.Holding("go"); dirs != nil && (cache != "" || s.OwnCaches) {
		s.Tools["bin/go"] = fmt.Sprintf(wrapper, text.Quote(first), text.Quote(cache), text.Quote(dirs[0]+"/go"))
	}
}

func isSeparator(c rune) bool { return c == ',' || c == '|' }
