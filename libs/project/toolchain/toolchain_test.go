package toolchain

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/libs/sandbox"
)

func TestToolsAreReadableAndTheirCredentialsAreNot(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{
		".cargo/bin/rustup", ".cargo/credentials.toml", ".cargo/registry/cache/x", ".rustup/settings.toml",
		".pyenv/shims/python", ".nvm/versions/node/v22/bin/node", ".nvm/versions/node/v22/include/node/node.h",
		"go/pkg/mod/cache/x", ".m2/repository/x", ".m2/settings.xml", ".local/bin/x", ".local/share/keyrings/login",
		".local/share/pipx/venvs/tox/pyvenv.cfg", ".local/share/pipx/venvs/tox/bin/tox", ".local/lib/node_modules/x", "diary",
	} {
		if err := put(filepath.Join(home, name), "", 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(home+"/.local/share/pipx/venvs/tox/bin/tox", home+"/.local/bin/tox"); err != nil {
		t.Fatal(err)
	}
	path := strings.ReplaceAll("~:.:~/.cargo/bin:~/.pyenv/shims:~/.nvm/versions/node/v22/bin:~/.local/bin", "~", home)
	h := Discover([]string{"HOME=" + home, "PATH=" + path})
	readable := func(name string) bool {
		return slices.ContainsFunc(h.ReadOnly(),
			func(dir string) bool { return strings.HasPrefix(home+"/"+name+"/", dir+"/") })
	}
	for _, name := range []string{
		".cargo/bin/rustup", ".cargo/registry/cache/x", ".rustup/settings.toml", ".pyenv/versions", "go/pkg/mod/cache/x",
		".nvm/versions/node/v22/lib", ".m2/repository/x", ".local/share/pipx/venvs/tox/lib",
	} {
		if !readable(name) {
			t.Errorf("%s is hidden", name)
		}
	}
	for _, name := range []string{
		".cargo/credentials.toml", ".m2/settings.xml", ".local/share/keyrings/login", "diary", ".npmrc",
	} {
		if readable(name) {
			t.Errorf("%s is readable", name)
		}
	}
}

func TestEnvironmentCarriesMirrorsAndNoSecrets(t *testing.T) {
	home := t.TempDir()
	err := put(home+"/.npmrc",
		"registry=https://mirror.example/\n//mirror.example/:_authToken=secret\n"+
			"@shop:registry=https://me:secret@npm.example/\n",
		0o600)
	if err != nil {
		t.Fatal(err)
	}
	h := Discover([]string{
		"HOME=" + home, "ANTHROPIC_API_KEY=secret", "GOPROXY=https://me:secret@proxy.example",
		"PIP_INDEX_URL=https://pypi.example/simple?token=secret", "GOFLAGS=-tags=x",
	})
	setup := strings.Join(h.Env(sandbox.LayoutAt("/s"), Mode{Network: true}), "\n")
	if strings.Contains(setup, "secret") || !strings.Contains(setup, "registry=https://mirror.example/") ||
		!strings.Contains(setup, "GOFLAGS=-tags=x") {
		t.Errorf("setup's environment:\n%s", setup)
	}
	layout := sandbox.LayoutAt(t.TempDir())
	err = h.Seed(layout, layout, Mode{Network: true})
	npmrc, _ := os.ReadFile(layout.Home + "/.npmrc")
	got := fmt.Sprint(h.Mirrors())
	if err != nil || string(npmrc) != "@shop:registry=https://npm.example/\n" ||
		got != "[https://proxy.example https://mirror.example/ https://pypi.example/simple https://npm.example/]" {
		t.Errorf("mirrors %s, .npmrc %q, %v", got, npmrc, err)
	}
	work := h.Env(sandbox.LayoutAt("/s"), Mode{})
	if !slices.Contains(work, "GOPROXY=off") || !slices.Contains(work, "HOME=/s/home") {
		t.Errorf("a check's environment:\n%s", work)
	}
}

func TestSettingsAreReadAsTheirToolsReadThem(t *testing.T) {
	for _, c := range [][3]string{
		{".npmrc", "\ufeffregistry = \"https://a.example/\"\r\n", "npm_config_registry=https://a.example/"},
		{
			".npmrc", "registry=https://old.example/\n; registry=https://off.example/\n  registry=https://a.example/\n",
			"npm_config_registry=https://a.example/",
		},
		{".pip/pip.conf", "[global]\nindex_url: https://a.example/simple\n", "PIP_INDEX_URL=https://a.example/simple"},
		{
			".pip/pip.conf", "[global]\nextra-index-url =\n    https://a.example\n    https://b.example\ntimeout = 9\n",
			"PIP_EXTRA_INDEX_URL=https://a.example https://b.example",
		},
		{".pip/pip.conf", "[global]\ntrusted-host = a.example\n", "PIP_TRUSTED_HOST=a.example"},
		{".config/go/env", "GOFLAGS='-tags=a b'\n", "GOFLAGS='-tags=a b' -modcacherw"},
	} {
		home := t.TempDir()
		if err := put(home+"/"+c[0], c[1], 0o600); err != nil {
			t.Fatal(err)
		}
		env := Discover([]string{"HOME=" + home}).Env(sandbox.LayoutAt("/s"), Mode{Network: true})
		if !slices.Contains(env, c[2]) {
			t.Errorf("%q does not give %s", c[1], c[2])
		}
	}
}

func TestTheLatestGoModuleIsNotTheCachesLatest(t *testing.T) {
	home := t.TempDir()
	for dir, version := range map[string]string{"go/pkg/mod/cache/download": "v1.0.0", "proxy": "v1.5.0"} {
		at := home + "/" + dir + "/example.com/m/@v/"
		err := errors.Join(put(at+"list", version+"\n", 0o644),
			put(at+version+".info", `{"Version": "`+version+`"}`, 0o644),
			put(at+version+".mod", "module example.com/m\n", 0o644))
		if err != nil {
			t.Fatal(err)
		}
	}
	h, layout := Discover(
		[]string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GOPROXY=file://" + home + "/proxy", "GOSUMDB=off"},
	), sandbox.LayoutAt(t.TempDir())
	mode := Mode{Network: true, OwnCaches: true}
	if err := errors.Join(layout.Create(), h.Seed(layout, layout, mode), h.LetFetch(layout, mode, nil)); err != nil {
		t.Fatal(err)
	}
	list := exec.Command(layout.Tools+"/bin/go", "list", "-m", "example.com/m@latest", "example.com/m@v1.0.0")
	list.Dir, list.Env = layout.Work, h.Env(layout, mode)
	if out, err := list.CombinedOutput(); string(out) != "example.com/m v1.5.0\nexample.com/m v1.0.0\n" {
		t.Errorf("got %s, %v", out, err)
	}
}

func FuzzSettings(f *testing.F) {
	f.Add(
		[]byte("registry=\"https://me:secret@a.example\"\nGOPROXY=https://a.example,direct\n" +
			"[global]\nextra-index-url =\n  https://b.example\n"),
	)
	home := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{".npmrc", ".pip/pip.conf", ".config/go/env"} {
			if err := put(home+"/"+name, string(data), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		h := Discover([]string{"HOME=" + home})
		for _, variable := range h.Env(sandbox.LayoutAt("/s"), Mode{Network: true}) {
			if strings.ContainsAny(variable, "\x00\n") {
				t.Errorf("no process can have %q", variable)
			}
		}
		for _, mirror := range h.Mirrors() {
			if mirror.User != nil {
				t.Errorf("%s has a credential", mirror)
			}
		}
	})
}
