package toolchain

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/text"
)

// pipShim installs into the private home, since the interpreter's own packages are read-only.
const pipShim = `#!/bin/sh
python3 -c 'import sys; sys.exit(sys.prefix != sys.base_prefix)' && export PIP_USER=1
exec python3 -m pip "$@"
`

// These are among the tools, and the home has links to them, since the proxy differs from one session to the next.
const (
	mavenSettings  = "settings.xml"
	gradleSettings = "gradle.properties"
)

// keylessBundle is among the tools if the user's own bundle of certificates cannot be lent.
const keylessBundle = "certificates.pem"

// Seed fills a new session's home and tools, given its layout from outside and from inside.
func (h *Host) Seed(host, inside sandbox.Layout, mode Mode) error {
	store := inside.Tmp + "/pnpm"
	errs := []error{
		put(host.Home+"/.gitconfig", "[user]\n\tname = r1\n\temail = r1@localhost\n[init]\n\tdefaultBranch = main\n", 0o644),
		put(host.Home+"/.config/go/telemetry/mode", "off\n", 0o644),
		// Without bail, pnpm runs the tests of every package, and still fails if any does.
		put(host.Home+"/.config/pnpm/rc", "store-dir="+store+"\nbail=false\nconfirm-modules-purge=false\n", 0o644),
		os.MkdirAll(host.Home+"/.local/bin", 0o755), put(host.Home+"/.bazelrc", "test --nocache_test_results\n", 0o644),
		put(host.Tools+"/bin/pip", pipShim, 0o755), put(host.Tools+"/bin/pip3", pipShim, 0o755),
		put(host.Tools+"/"+mavenSettings, "<settings/>\n", 0o644),
		os.MkdirAll(host.Home+"/.m2", 0o755), os.Symlink(inside.Tools+"/"+mavenSettings, host.Home+"/.m2/settings.xml"),
		put(host.Tools+"/"+gradleSettings, "", 0o644),
		os.MkdirAll(host.Home+"/.gradle", 0o755), os.Symlink(inside.Tools+"/"+gradleSettings, host.Home+"/.gradle/"+gradleSettings),
	}
	if h.scopes != nil && mode.Network {
		errs = append(errs, put(host.Home+"/.npmrc", strings.Join(h.scopes, "\n")+"\n", 0o644))
	}
	if h.withKeys != nil {
		errs = append(errs, put(host.Tools+"/"+keylessBundle, string(h.Authorities()), 0o644))
	}
	for _, site := range h.userSites {
		python := filepath.Base(filepath.Dir(site))
		errs = append(errs, put(filepath.Join(host.Home, ".local/lib", python, "site-packages/user.pth"), site+"\n", 0o644))
	}
	if !mode.OwnCaches {
		for _, cache := range cargoCaches {
			errs = append(errs, link(filepath.Join(h.cargoHome, cache), filepath.Join(host.Home, ".cargo", cache)))
		}
		errs = append(errs, link(h.mavenRepo, host.Home+"/.m2/repository"))
	}
	return errors.Join(errs...)
}

// goShim moves to a module cache of the session's own once it may add a module. Until then, builds stay warm.
// A cache knows only the versions that it holds, so for a command that may ask which is the latest, the first proxy
// comes before it.
const goShim = `#!/bin/sh
first=
case "$1 $2" in get\ * | install\ *@* | run\ *@* | list\ -[mu]) first=%s; : > "$HOME/.own-go-modules" ;;
"mod tidy" | "mod download" | "mod vendor" | "work sync") : > "$HOME/.own-go-modules" ;; esac
[ -e "$HOME/.own-go-modules" ] && export GOMODCACHE="$HOME/go/pkg/mod" GOPROXY="$first"%s"$GOPROXY"
exec %s "$@"
`

// LetGoFetch lets a session add Go modules, although it may start with a cache that it can only read.
func (h *Host) LetGoFetch(host sandbox.Layout, readOnly string) error {
	first, cache := "", ""
	if proxies := strings.FieldsFunc(h.goProxy(), func(c rune) bool { return c == ',' || c == '|' }); len(proxies) > 0 && strings.Contains(proxies[0], "://") {
		first = proxies[0] + "|"
	}
	if readOnly != "" {
		cache = "file://" + readOnly + "/cache/download,"
	}
	for _, dir := range h.path {
		if program := filepath.Join(dir, "go"); exists(program) {
			return put(host.Tools+"/bin/go", fmt.Sprintf(goShim, text.Quote(first), text.Quote(cache), text.Quote(program)), 0o755)
		}
	}
	return nil
}

func put(path, content string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), mode)
}

func link(target, path string) error {
	if !exists(target) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.Symlink(target, path)
}
