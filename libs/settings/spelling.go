package settings

import (
	"fmt"
	"path"
	"strings"
)

// Spells reports whether a file's name is a way to spell the wanted one. Case and a leading dot do not matter, .yml
// stands for .yaml, and an editor may have added .txt.
func Spells(want, name string) bool { return plain(name) == plain(want) }

func plain(name string) string {
	name = strings.TrimPrefix(strings.ToLower(name), ".")
	name = strings.TrimSuffix(name, ".txt")
	if path.Ext(name) == ".yml" {
		return strings.TrimSuffix(name, ".yml") + ".yaml"
	}
	return name
}

// OnlySpelling returns the only path in a list, or "" if it is empty. Several are an error, since r1 reads just one.
func OnlySpelling(want string, paths []string) (string, error) {
	switch len(paths) {
	case 0:
		return "", nil
	case 1:
		return paths[0], nil
	}
	const format = "%s could each be %s, and r1 reads only one; merge them into one file"
	return "", fmt.Errorf(format, strings.Join(paths, " and "), want)
}
