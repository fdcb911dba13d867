package detect

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// sharedVersionFiles each pin several toolchains. An earlier one overrules a later.
var sharedVersionFiles = []string{"mise.local.toml", "mise.toml", ".mise.toml", ".tool-versions"}

// versionFiles lists the files that may pin a toolchain for a folder, from the one that counts most.
func versionFiles(folder string) (paths []string) {
	var names []string
	for _, tool := range ecosystems.All().Toolchain.Versioned {
		names = append(names, tool.Files...)
	}
	for dir := path.Clean(folder); ; dir = path.Dir(dir) {
		for _, name := range slices.Concat(names, sharedVersionFiles) {
			paths = append(paths, path.Join(dir, name))
		}
		if dir == "." || dir == "/" {
			return paths
		}
	}
}

// Pinned returns the versions that a tree's files pin for a folder.
func Pinned(ctx context.Context, tree *git.Tree, folder string) (pinned []contracts.Versions, _ error) {
	paths := versionFiles(folder)
	contents, err := tree.ReadAll(ctx, paths)
	for _, name := range paths {
		pinned = firstOfEach(pinned, pins(name, contents[name]))
	}
	return pinned, err
}

// PinAs gives way to the versions that another tree pins.
func (p *Project) PinAs(ctx context.Context, tree *git.Tree, folder string) error {
	pinned, err := Pinned(ctx, tree, folder)
	p.Versions = firstOfEach(pinned, p.Versions)
	return err
}

// PinAsIgnored adds what the version files among a checkout's ignored ones say. They are the user's own, so they count
// most.
func (p *Project) PinAsIgnored(checkout string, ignored []string, folder string) {
	root, err := os.OpenRoot(checkout)
	if err != nil {
		return
	}
	defer root.Close()
	for _, name := range slices.Backward(versionFiles(folder)) {
		if slices.Contains(ignored, name) {
			p.Versions = firstOfEach(pins(name, string(project.TextOf(root, name))), p.Versions)
		}
	}
}

// firstOfEach joins two lists, and keeps the first entry for each toolchain.
func firstOfEach(first, second []contracts.Versions) (all []contracts.Versions) {
	for _, v := range slices.Concat(first, second) {
		if !slices.ContainsFunc(all, func(kept contracts.Versions) bool { return kept.Tool == v.Tool }) {
			all = append(all, v)
		}
	}
	return all
}

var (
	comment     = lazy.Regexp(`#.*`)
	versionWord = lazy.Regexp(`^\w[\w.+-]{0,60}$`)
	decoration  = lazy.Regexp(`^(?:v|cpython[-@]|python-?|ruby-)?(\d+(?:\.\d+)*)(?:\.x)*$`)
)

// pins reads one version file.
func pins(file, content string) (pinned []contracts.Versions) {
	content = text.Decode([]byte(content))
	for _, tool := range ecosystems.All().Toolchain.Versioned {
		wanted := contracts.Versions{Tool: tool.Names[0], From: file, Pinned: true}
		for _, version := range writtenFor(tool, path.Base(file), content) {
			if number, isAlias := tool.Aliases[strings.ToLower(version)]; isAlias {
				version = number
			}
			if versionWord.MatchString(version) {
				wanted.Any = append(wanted.Any, decoration().ReplaceAllString(version, "$1"))
			}
		}
		if wanted.Any != nil {
			pinned = append(pinned, wanted)
		}
	}
	return pinned
}

// writtenFor returns the words that a file gives as a toolchain's versions.
func writtenFor(tool project.Versioned, name, content string) (words []string) {
	switch {
	case slices.Contains(tool.Files, name):
		return strings.Fields(comment().ReplaceAllString(content, ""))
	case name == ".tool-versions":
		for line := range strings.Lines(comment().ReplaceAllString(content, "")) {
			if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(tool.Names, fields[0]) {
				return fields[1:]
			}
		}
	case slices.Contains(sharedVersionFiles, name):
		// Each tool has a version, a list of them or a table.
		var mise struct{ Tools map[string]any }
		_ = toml.Unmarshal([]byte(content), &mise) // A broken file pins nothing.
		for _, name := range tool.Names {
			words = append(words, miseVersions(mise.Tools[name])...)
		}
	}
	return words
}

func miseVersions(value any) (versions []string) {
	switch value := value.(type) {
	case nil:
	case []any:
		for _, item := range value {
			versions = append(versions, miseVersions(item)...)
		}
	case map[string]any:
		return miseVersions(value["version"])
	default:
		return []string{fmt.Sprint(value)}
	}
	return versions
}
