package python

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// environments are the usual names of a virtual environment.
var environments = []string{".venv", "venv"}

const (
	sitePackages = "lib/*/site-packages/"
	// origins are where pip notes what a package was installed from.
	origins = sitePackages + "*.dist-info/direct_url.json"
	// activation matches the scripts that enter an environment. People add their variables to them.
	activation = "bin/*[aA]ctivate*"
	// keptParts are all that a copy keeps at its top.
	keptParts source.Words = "bin include lib lib64 share src ssl libexec pyvenv.cfg .gitignore CACHEDIR.TAG"
	// toolsParts are what an environment has at its top, with what pip, tox and nox add.
	toolsParts source.Words = "Scripts Lib lib64 include Include share etc man log tmp pip.conf pip-selfcheck.json"
)

// activate is written in the place of the user's scripts.
const activate = `deactivate () { PATH=$_OLD_VIRTUAL_PATH; unset VIRTUAL_ENV _OLD_VIRTUAL_PATH; unset -f deactivate; }
_OLD_VIRTUAL_PATH=$PATH
export VIRTUAL_ENV=%s
export PATH="$VIRTUAL_ENV/bin:$PATH"
`

func holdsLocalCode(checkout, dir string) bool {
	return slices.ContainsFunc(project.Glob(filepath.Join(checkout, dir), origins), func(record string) bool {
		var from struct {
			URL    string
			Folder *struct{ Editable bool } `json:"dir_info"`
		}
		data, _ := os.ReadFile(record)
		_ = json.Unmarshal(data, &from) // One that cannot be read says nothing.
		if from.Folder != nil {
			return !from.Folder.Editable
		}
		place, _ := url.PathUnescape(from.URL)
		return strings.HasPrefix(place, "file://"+checkout+"/")
	})
}

var (
	// records are all that an editable install makes, unless it compiles or generates something.
	records = project.Globs{".venv", "venv", "*.egg-info", "*.egg-info/", "__pycache__", "__pycache__/", "*version*.py"}
	// unbuilt files are imported from where they are, or only describe the project.
	unbuilt    = project.Globs{"*.{py,pyi,md,rst}"}
	setsNumber = lazy.Regexp(`(?im)^_*version\w*\s*(:.*)?=`)
)

// usedInPlace lets an editable install serve a change to the project's code, unless that may be where its version is.
func usedInPlace(made []string) func(name, content string) bool {
	if slices.ContainsFunc(made, func(name string) bool { return !records.Match(name) }) {
		return nil
	}
	return func(name, content string) bool { return unbuilt.Match(name) && !setsNumber.MatchString(content) }
}

func adoptEnvironment(c project.Copy) error {
	if err := relocate(c); err != nil {
		return err
	}
	if err := c.RemoveEach(usersOwn(c)); err != nil {
		return err
	}
	if err := c.RewriteEach(c.Find("pyvenv.cfg", origins), secret.CleanURLs); err != nil {
		return err
	}
	if err := c.MkdirAll("bin", 0o755); err != nil {
		return err
	}
	return c.WriteFile("bin/activate", fmt.Appendf(nil, activate, text.Quote(path.Join(c.To, c.Dir))), 0o644)
}

// relocate rewrites the files in which an environment names itself or an editable project.
func relocate(c project.Copy) error {
	editable := c.Find(sitePackages+"*.pth", sitePackages+"*.egg-link", sitePackages+"__editable__*.py")
	for _, name := range append(c.Find("bin/*", "pyvenv.cfg"), editable...) {
		old, err := disk.ReadFile(c.Root, name, 1<<20)
		if err != nil || !bytes.Contains(old, []byte(c.From)) || bytes.Contains(old, []byte{0}) {
			continue
		}
		if err := c.WriteFile(name, []byte(text.ReplaceWhole(string(old), c.From, c.To, "/")), 0o755); err != nil {
			return err
		}
	}
	return nil
}

var setsVariable = lazy.Regexp(`environ\[[^\]]+\] *=[^=]|environ\.(setdefault|update)\(|putenv\(`)

// usersOwn lists the settings, variables and credentials that lie among the packages.
func usersOwn(c project.Copy) []string {
	names := slices.DeleteFunc(c.Find("*"), keptParts.Has)
	for _, name := range c.Find(activation, "bin/.*", "src/*/.git", "*/.env*", "*/*/.env*") {
		if name != "bin/activate_this.py" { // Programs import that one.
			names = append(names, name)
		}
	}
	for _, name := range c.Find(sitePackages+"*.pth", sitePackages+"*customize.py", sitePackages+".env*", "bin/*") {
		content := string(project.TextOf(c.Root, name))
		holdsSettings := setsVariable.MatchString(content)
		if path.Dir(name) == "bin" { // What is neither a program nor a module holds settings.
			info, err := c.Lstat(name)
			holdsSettings = err == nil && info.Mode().IsRegular() && info.Mode()&0o111 == 0 && path.Ext(name) != ".py"
		}
		if holdsSettings || !strings.Contains(content, "\x00") && secret.InScript(content) {
			names = append(names, name)
		}
	}
	return names
}

func environmentOwns(env fs.FS, name string, isCode bool) bool {
	if inner, inLib := strings.CutPrefix(name, "lib/"); inLib {
		return strings.HasPrefix(inner, "python") || strings.HasPrefix(inner, "pypy")
	}
	if strings.HasPrefix(name, "bin/") {
		return !isCode || strings.Contains(name, "activate") || isInstalled(env, name)
	}
	return toolsParts.Has(name) || strings.HasPrefix(name, ".")
}

// isInstalled reports whether a package says that it installed a script.
func isInstalled(env fs.FS, script string) bool {
	records, _ := fs.Glob(env, sitePackages+"*-info/*") // The pattern is valid.
	return slices.ContainsFunc(records, func(record string) bool {
		if base := path.Base(record); base != "RECORD" && base != "installed-files.txt" {
			return false
		}
		if info, err := fs.Lstat(env, record); err != nil || !info.Mode().IsRegular() {
			return false
		}
		installed, _ := fs.ReadFile(env, record) // One that cannot be read names nothing.
		return bytes.Contains(installed, []byte("/"+script))
	})
}
