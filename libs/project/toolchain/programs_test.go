package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/libs/sandbox"
)

const (
	compiled   = "\x7fELF"
	ownScript  = "#!/bin/sh\nssh production restart\n"
	withSecret = "#!/bin/sh\nexport API_TOKEN=correct-horse\n"
	launcher   = "#!/usr/bin/python3\nimport re, sys\nsys.argv[0] = re.sub('x', '', sys.argv[0])\n"
)

// file is one in a user's home. Content that starts with -> makes it a link.
type file struct {
	content string
	lent    bool
}

var usersFiles = map[string]file{
	"bin/rg": {compiled, true}, "bin/mvn": {ownScript, true},
	"bin/lint": {ownScript, true}, "bin/listed": {ownScript, true},
	"bin/deploy.sh": {ownScript, false}, "bin/notes/todo": {"", false}, "bin/npm": {withSecret, false},
	"bin/publish": {withSecret, false}, "bin/ship": {"->../src/shop/ship", false},

	".local/bin/black": {launcher, true}, ".local/bin/uv": {compiled, true}, ".local/bin/env": {ownScript, false},
	".local/bin/tox": {"->../share/pipx/venvs/tox/bin/tox", true},
	".local/bin/tsc": {"->../lib/node_modules/typescript/bin/tsc", true},
	".local/lib/node_modules/typescript/bin/tsc": {ownScript, true},

	".local/share/pipx/venvs/tox/pyvenv.cfg": {"", true}, ".local/share/pipx/venvs/tox/bin/tox": {ownScript, true},
	".local/share/pipx/venvs/tox/bin/activate":       {"", false},
	".local/share/pipx/venvs/tox/pipx_metadata.json": {"", false},

	"src/shop/.env": {"", false}, "src/shop/ship": {ownScript, false}, "src/shop/built": {compiled, true},

	"src/api/.git/config": {"", false}, "src/api/.env": {"", false}, "src/api/pyvenv.cfg": {"", true},
	"src/api/lib/python3.12/site-packages/a.py": {"", true}, "src/api/lib/own.py": {"", false},
	"src/api/bin/flask": {launcher, true}, "src/api/bin/release": {ownScript, false},

	"src/cli/pkg/tool/main.go": {"", false}, "src/cli/bin/cli": {compiled, true},

	".pyenv/shims/python":           {ownScript, true},
	".pyenv/versions/3.12/pip.conf": {"index-url = https://a.example/aB3dE5fG7h/", false},

	"node/include/node/node.h": {"", true}, "node/bin/tool": {ownScript, true}, "node/bin/mine": {withSecret, false},
	"node/etc/npmrc": {"_authToken=x", false}, "node/notes.txt": {"", false},

	"maven/bin/m2.conf": {"", true}, "maven/conf/settings.xml": {"<password>x</password>", false},

	"Downloads/a-1-py3-none-any.whl": {"", true}, "Downloads/passport.pdf": {"", false},
}

func TestOnlyProgramsAreLentFromTheUsersFolders(t *testing.T) {
	home := t.TempDir()
	for name, f := range usersFiles {
		path := filepath.Join(home, name)
		err := put(path, f.content, 0o755)
		if target, isLink := strings.CutPrefix(f.content, "->"); isLink && os.Remove(path) == nil {
			err = os.Symlink(target, path)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	environ := "HOME=~ PIP_FIND_LINKS=~/Downloads R1_TOOLS=~/bin/listed " +
		"PATH=~/bin:~/.local/bin:~/src/shop:~/src/api/bin:~/src/cli/bin:~/.pyenv/shims:~/node/bin:~/maven/bin"
	h := Discover(strings.Fields(strings.ReplaceAll(environ, "~", home)))
	h.AllowNamed("lint . && publish && cat " + home + "/bin/deploy.sh")
	for name, f := range usersFiles {
		covers := func(dir string) bool { return strings.HasPrefix(home+"/"+name+"/", dir+"/") }
		lent := slices.ContainsFunc(h.ReadOnly(), covers) && !slices.ContainsFunc(h.Secrets(), covers)
		if lent != f.lent {
			t.Errorf("%s is lent: %v", name, lent)
		}
	}
}

func TestNoVariableCarriesATokenInAURL(t *testing.T) {
	const token = "aB3dE5fG7hJ9"
	home := t.TempDir()
	if err := put(home+"/.npmrc", "@shop:registry=https://npm.example/"+token+"/\n", 0o600); err != nil {
		t.Fatal(err)
	}
	h := Discover([]string{
		"HOME=" + home, "PIP_EXTRA_INDEX_URL=https://a.example/simple https://b.example/" + token + "/simple",
		"PIP_FIND_LINKS=https://c.example/" + token, "GOSUMDB=sum.example https://d.example/" + token,
		"GOPROXY=me:" + token + "@e.example,direct", "GOFLAGS=-tags=x -ldflags=-X=main.token=" + token,
	})
	layout := sandbox.LayoutAt(t.TempDir())
	if err := h.Seed(layout, layout, Mode{Network: true}); err != nil {
		t.Fatal(err)
	}
	npmrc, _ := os.ReadFile(layout.Home + "/.npmrc")
	got := strings.Join(h.Env(layout, Mode{Network: true}), "\n") + string(npmrc)
	for _, kept := range []string{"a.example/simple https://b.example/", "e.example,direct", "-tags=x", "npm.example"} {
		if strings.Contains(got, token) || !strings.Contains(got, kept) {
			t.Fatalf("%s is lost, or the token is there:\n%s", kept, got)
		}
	}
}

func TestABundleIsLentWithoutItsPrivateKey(t *testing.T) {
	const certificate = "-----BEGIN CERTIFICATE-----\nb3du\n-----END CERTIFICATE-----\n"
	bundle, layout := t.TempDir()+"/company.pem", sandbox.LayoutAt(t.TempDir())
	if err := put(bundle, certificate+strings.ReplaceAll(certificate, "CERTIFICATE", "PRIVATE KEY"), 0o600); err != nil {
		t.Fatal(err)
	}
	h := Discover([]string{"SSL_CERT_FILE=" + bundle})
	if err := h.Seed(layout, layout, Mode{}); err != nil {
		t.Fatal(err)
	}
	lent := layout.Tools + "/" + keylessBundle
	content, _ := os.ReadFile(lent)
	if slices.Contains(h.ReadOnly(), bundle) || !slices.Contains(h.Env(layout, Mode{}), "SSL_CERT_FILE="+lent) {
		t.Error("the user's own bundle is in use")
	}
	if !strings.Contains(string(content), certificate) || strings.Contains(string(content), "PRIVATE") {
		t.Error("the copy lacks the certificate, or has the key")
	}
}
