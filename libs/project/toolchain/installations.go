package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text/lazy"
)

// allowToolchain allows the toolchain that a folder on PATH is part of, if it is part of one.
func (h *Host) allowToolchain(dir string) {
	switch root := filepath.Dir(dir); {
	case h.allowManager(root), isSystem(realPath(dir)):
		h.allow(dir)
		h.allowInstallation(root)
	case slices.Contains(known().PackageFolders, filepath.Base(root)):
		h.allowPackages(root)
	case !h.allowInstallation(root):
		h.allowInstallation(dir)
	}
}

// kindsAt returns the kinds of installation whose marks a folder has, the highest rank first.
func kindsAt(root string) []project.Installation {
	isMissing := func(mark string) bool { return project.Glob(root, mark) == nil }
	kinds := slices.DeleteFunc(slices.Clone(known().Installations), func(kind project.Installation) bool {
		return slices.ContainsFunc(kind.Marks, isMissing)
	})
	slices.SortStableFunc(kinds, func(a, b project.Installation) int { return b.Rank - a.Rank })
	return kinds
}

// allowInstallation allows the toolchain at a root, and reports whether there is one.
func (h *Host) allowInstallation(root string) bool {
	if found, seen := h.installed[root]; seen {
		return found
	}
	kinds := kindsAt(root)
	h.installed[root] = root != "/usr" && len(kinds) > 0 && h.lendable(root)
	if !h.installed[root] {
		return false
	}
	h.roots = append(h.roots, root)
	for _, part := range lentParts(kinds[0], root) {
		if !h.readable(part) {
			h.allow(part)
		}
	}
	for _, kind := range kinds {
		for _, link := range kind.Links {
			h.allowProgram(filepath.Join(root, link), true)
		}
	}
	return true
}

// boilerplate matches the files that come with any installation.
var boilerplate = project.Globs{"{README,CHANGELOG}.md", "LICENSE", ".gitignore", "CACHEDIR.TAG"}

// lentParts returns the paths that are lent of an installation. That is its root, if it holds nothing else.
func lentParts(kind project.Installation, root string) []string {
	parts := project.Glob(root, kind.Parts...)
	if project.Glob(root, append([]string{".git", ".hg", ".env"}, known().ProjectMarks...)...) == nil {
		parts = append(project.Glob(root, kind.Shared...), parts...)
	}
	isOther := func(entry string) bool { return !slices.Contains(parts, entry) && !boilerplate.Match(entry) }
	if kind.Parts == nil || !slices.ContainsFunc(project.Glob(root, "*"), isOther) {
		return []string{root}
	}
	if kind.Also != nil {
		parts = append(parts, kind.Also(root)...)
	}
	return parts
}

// allowPackages allows a folder of packages, without what builds have left in it.
func (h *Host) allowPackages(dir string) {
	if !h.readable(dir) && h.allow(dir) {
		h.hide(dir + "/.cache")
	}
}

// allowManager allows a version manager with all that it has installed, and reports whether there is one at a root.
func (h *Host) allowManager(root string) bool {
	isHere := func(m project.VersionManager) bool { return m.Folder == filepath.Base(root) }
	at := slices.IndexFunc(known().Managers, isHere)
	if at < 0 || project.Glob(root, "shims", "versions", "installs", "tools") == nil || !h.allow(root) {
		return false
	}
	variable := known().Managers[at].Variable
	if h.managers[variable] == "" {
		h.hide(root + "/vars") // A plugin gives the variables there to every program.
		versions := project.Glob(root, "versions/*", "versions/*/envs/*", "installs/*/*", "tools/image/*/*")
		h.managed = append(h.managed, versions...)
	}
	h.managers[variable] = root
	return true
}

// Secrets lists the files and folders with credentials that may lie under a readable path.
func (h *Host) Secrets() []string { return h.secrets() }

func (h *Host) findSecrets() []string {
	secrets := slices.Clone(h.private)
	settings := slices.Clone(known().SystemSettings)
	for _, root := range slices.Concat(h.roots, h.managed) {
		settings = append(settings, project.Glob(root, known().Settings...)...)
		secrets = append(secrets, project.Glob(root, ".env*")...)
		for _, kind := range kindsAt(root) {
			secrets = append(secrets, project.Glob(root, kind.Private...)...)
		}
	}
	// Only those that hold one are hidden, since some tools give up at settings that they cannot read.
	for _, path := range settings {
		content, err := os.ReadFile(path)
		if !os.IsNotExist(err) && (err != nil || holdsCredential(string(content))) {
			secrets = append(secrets, path)
		}
	}
	for _, root := range h.roots {
		secrets = append(secrets, h.scriptsWithCredentials(root+"/bin")...)
	}
	if strings.HasPrefix(h.machine.Home, "/usr/") {
		secrets = append(secrets, h.machine.Home)
	}
	return secrets
}

var credentialKey = lazy.Regexp(`(?i)auth|token|pass|key|secret|/t/`)

func holdsCredential(settings string) bool {
	return credentialKey.MatchString(settings) || secret.CleanURLs(settings) != settings || secret.InScript(settings)
}

// scriptsWithCredentials lists those in a folder that is lent whole, where the user may have put scripts of their own.
func (h *Host) scriptsWithCredentials(dir string) (found []string) {
	entries, _ := os.ReadDir(dir)
	if !h.readable(dir) || len(entries) >= crowded {
		return nil
	}
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if !e.Type().IsRegular() {
			continue
		}
		if script, _, _ := inspect(path); secret.InScript(script) {
			found = append(found, path)
		}
	}
	return found
}
