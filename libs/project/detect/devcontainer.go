package detect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project/ci"
	"github.com/r1/r1/libs/text"
)

// Container is what a sandbox can have of a project's devcontainer.
type Container struct {
	// Path is empty if the project has none.
	Path  string
	Image string
	// LeftOut names the settings that would have added to the image.
	LeftOut []string
	// Scripts are what it runs to set the project up.
	Scripts []string
	// Unusable says why there is no image.
	Unusable error
}

// Devcontainer reads a tree's devcontainer.json.
func Devcontainer(ctx context.Context, tree *git.Tree) (Container, error) {
	paths := devcontainerPaths(tree.Files)
	if len(paths) == 0 {
		return Container{}, nil
	}
	if len(paths) > 1 {
		several := fmt.Errorf("there are %d of them; choose an image with --image", len(paths))
		return Container{Path: ".devcontainer", Unusable: several}, nil
	}
	content, err := tree.Read(ctx, paths[0])
	c := readDevcontainer(content)
	c.Path = paths[0]
	return c, err
}

// devcontainerPaths returns the file in one of the usual places, or else all those in folders of their own.
func devcontainerPaths(files git.Files) (paths []string) {
	for _, usual := range []string{".devcontainer/devcontainer.json", ".devcontainer.json"} {
		if files[usual].IsRegular() {
			return []string{usual}
		}
	}
	for name, entry := range files {
		if !strings.HasPrefix(name, ".devcontainer/") || !entry.IsRegular() {
			continue
		}
		if matches, _ := path.Match(".devcontainer/*/devcontainer.json", name); matches {
			paths = append(paths, name)
		}
	}
	return paths
}

// additions are the settings that change a container after its image, and which r1 does not apply.
var additions = []string{"containerEnv", "remoteEnv", "onCreateCommand", "updateContentCommand", "postCreateCommand"}

func readDevcontainer(content string) (c Container) {
	var settings map[string]json.RawMessage
	var named struct {
		Image    string
		Features map[string]json.RawMessage
	}
	plain, err := hujson.Standardize([]byte(text.Decode([]byte(content)) + "\n")) // A comment may end the file.
	if err == nil {
		err = errors.Join(json.Unmarshal(plain, &settings), json.Unmarshal(plain, &named))
	}
	const advice = "; name a built image with --image, or as image in r1.yaml"
	switch {
	case err != nil:
		c.Unusable = fmt.Errorf("it cannot be read (%s)", text.Line(err.Error(), 200))
	case settings["build"] != nil || settings["dockerFile"] != nil:
		c.Unusable = errors.New("it builds a Dockerfile, which r1 does not do" + advice)
	case settings["dockerComposeFile"] != nil:
		c.Unusable = errors.New("it starts from a Compose file" + advice)
	case named.Image == "" && len(named.Features) > 0:
		c.Unusable = errors.New("it has features, which r1 does not install, and no image" + advice)
	case named.Image == "":
		c.Unusable = errors.New("it names no image" + advice)
	}
	c.Image = named.Image
	for _, feature := range slices.Sorted(maps.Keys(named.Features)) {
		c.LeftOut = append(c.LeftOut, "the feature "+text.Line(feature, 200))
	}
	for _, key := range additions {
		if settings[key] != nil {
			c.LeftOut = append(c.LeftOut, key)
		}
		if strings.HasSuffix(key, "Command") {
			c.Scripts = append(c.Scripts, scriptsIn(settings[key])...)
		}
	}
	return c
}

// scriptsIn reads a setting that is a line of shell, the words of one command, or several of either by name.
func scriptsIn(setting json.RawMessage) (scripts []string) {
	var line string
	var words []string
	var named map[string]json.RawMessage
	switch {
	case json.Unmarshal(setting, &line) == nil:
		return []string{line}
	case json.Unmarshal(setting, &words) == nil:
		return []string{ci.NewCommand(words...).String()}
	case json.Unmarshal(setting, &named) == nil:
		for _, name := range slices.Sorted(maps.Keys(named)) {
			scripts = append(scripts, scriptsIn(named[name])...)
		}
	}
	return scripts
}
