package rust

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text/lazy"
)

var sourceKey = lazy.Regexp(`\.(source|index|patch|replace|registries)$`)

func readManifest(f *project.Facts, content string) {
	project.WalkTOML(content, func(key string, value any) bool {
		if sourceKey.MatchString(key) {
			f.From(fmt.Sprint(value))
		}
		if strings.HasSuffix(key, "dependencies") {
			f.NeedTable(value)
			return false
		}
		return true
	})
}

// caches are the parts of Cargo's home that hold downloads and no token.
var caches = []string{"registry/index", "registry/cache", "git/db"}

func discover(m *project.Machine) func(*project.Session) {
	cargoHome, rustupHome := m.Home+"/.cargo", ""
	for _, bin := range m.Holding("rustup") {
		cargoHome = filepath.Dir(bin)
		beside := filepath.Dir(cargoHome)
		own := filepath.Clean(m.Vars["RUSTUP_HOME"])
		places := []string{own, m.Home + "/.rustup", beside + "/.rustup", beside + "/rustup"}
		if i := slices.IndexFunc(places, m.Lend); i >= 0 {
			rustupHome = places[i]
		}
	}
	links := map[string]string{}
	for _, cache := range caches {
		if dir := filepath.Join(cmp.Or(m.Vars["CARGO_HOME"], cargoHome), cache); m.Lend(dir) {
			links[".cargo/"+cache] = dir
		}
	}
	return func(s *project.Session) {
		s.Set("CARGO_HOME="+s.Inside.Home+"/.cargo", "RUSTUP_AUTO_INSTALL=0")
		if rustupHome != "" {
			s.Env["RUSTUP_HOME"] = rustupHome
		}
		if !s.Network {
			s.Env["CARGO_NET_OFFLINE"] = "true"
		}
		if !s.OwnCaches {
			maps.Copy(s.Links, links)
		}
	}
}
