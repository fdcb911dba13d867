package toolchain

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
)

// privateModules are the variables that go with a mirror, since they say which packages to take from elsewhere.
var privateModules = []string{"GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOSUMDB"}

// installInto are the variables by which an image names a folder for packages and caches. Its root is read-only, so
// the tools go back to their usual place in the home.
var installInto = []string{
	"GOPATH", "GOBIN", "GOMODCACHE", "GOCACHE", "CARGO_TARGET_DIR", "NPM_CONFIG_PREFIX", "NPM_CONFIG_CACHE",
	"YARN_CACHE_FOLDER", "PNPM_HOME", "COMPOSER_HOME", "MAVEN_CONFIG", "BUNDLE_APP_CONFIG", "XDG_CACHE_HOME",
}

// ForImages is Discover for sandboxes that have an image. Of the machine, they get only its mirrors and authorities.
func ForImages(environ []string) *Host {
	h := newHost(environ)
	h.secrets = func() []string { return nil }
	h.machine.Lend = func(string) bool { return false }
	for _, discover := range known().Discover {
		h.sessions = append(h.sessions, discover(&h.machine))
	}
	for _, name := range passed(true) {
		h.machine.Vars[name] = project.WithoutCredentials(h.machine.Vars[name])
	}
	h.inImage = true
	return h
}

// Within returns a host from ForImages as it is inside an image that has some variables.
func (h *Host) Within(imageEnv []string) *Host {
	within := *h
	within.image = map[string]string{}
	for _, variable := range imageEnv {
		name, value, _ := strings.Cut(variable, "=")
		within.image[name] = value
	}
	within.machine.Path = filepath.SplitList(within.image["PATH"])
	if gems := within.image["GEM_HOME"]; gems != "" && within.image["GEM_PATH"] == "" {
		within.image["GEM_PATH"] = gems + ":" // The colon keeps the usual places.
	}
	return &within
}

// passed lists the machine's variables that pass into one of its sandboxes.
func (h *Host) passed(network bool) []string {
	switch {
	case !h.inImage:
		return passed(network)
	case network:
		return slices.Concat(privateModules, known().MirrorVariables)
	}
	return privateModules
}

// applyImage gives a session the image's variables, but for those that say whose it is and where it may write.
func (h *Host) applyImage(s *project.Session) {
	for name, value := range h.image {
		_, isOwn := s.Env[name]
		if name == "LANG" || !isOwn && !slices.Contains(installInto, name) {
			s.Env[name] = value
		}
	}
	if h.image["GEM_HOME"] != "" {
		s.Env["GEM_HOME"] = s.Inside.Home + "/.local" // Its bin is on PATH.
	}
}
