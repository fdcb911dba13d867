package pack

import (
	"io/fs"
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Limits on a file's name.
const (
	maxDepth = 16
	maxPath  = 1024
	maxPart  = 255
)

// room admits files for as long as they fit the limits, and would be the same files on every system.
type room struct {
	bytes int64
	files int
	// taken holds each file and folder by its folded name. A folder's spelling ends in a slash.
	taken map[string]string
}

func (r *room) admit(name string, size int64) error {
	if err := checkName(name); err != nil {
		return err
	}
	r.files++
	if r.files > maxFiles {
		return invalid("it has more than %d files", maxFiles)
	}
	r.bytes += min(size, maxBytes+1)
	if r.bytes > maxBytes {
		return invalid("with %q it is over the limit of %d MiB", name, maxBytes>>20)
	}
	if r.taken == nil {
		r.taken = map[string]string{}
	}
	for spelt := name; name != "."; name, spelt = path.Dir(name), path.Dir(name)+"/" {
		key := cases.Fold().String(norm.NFC.String(name))
		switch earlier, seen := r.taken[key]; {
		case !seen:
			r.taken[key] = spelt
		case earlier == spelt && spelt != name:
			return nil
		default:
			return invalid("the names %q and %q collide, at least where case is ignored", earlier, spelt)
		}
	}
	return nil
}

func checkName(name string) error {
	parts := strings.Split(name, "/")
	switch {
	case !fs.ValidPath(name) || name == ".":
		return invalid("the path %.200q escapes the pack, or is not plain", name)
	case strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || unicode.In(r, unicode.Cc, unicode.Cf) }):
		return invalid("the path %.200q has a backslash or an invisible character", name)
	case len(parts) > maxDepth || len(name) > maxPath:
		return invalid("the path %.200q is over the limit of %d folders or %d bytes", name, maxDepth, maxPath)
	}
	for _, part := range parts {
		if strings.EqualFold(strings.TrimRight(part, ". "), ".git") || len(part) > maxPart {
			return invalid("the path %.200q has .git in it, or a name of over %d bytes", name, maxPart)
		}
	}
	return nil
}
