package sandbox

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/sandbox/inside"
)

// underImage returns a session's own mounts, with those of its image before them.
func underImage(spec Spec, own []inside.Mount) ([]inside.Mount, error) {
	scratch := filepath.Join(spec.Root, "image")
	if err := disk.Remove(scratch); err != nil {
		return nil, err
	}
	copies, err := writableCopies(spec.Image, scratch)
	if err != nil {
		return nil, err
	}
	settings, err := localSettings(spec, scratch)
	if err != nil {
		return nil, err
	}
	over := slices.Concat(copies, settings, own)
	mounts, err := imageMounts(spec.Image.Root, "/", over)
	return append(mounts, over...), err
}

// reserved are the folders of which an image supplies nothing.
var reserved = []string{"/proc", "/dev", "/sys", "/r1", fixedLayout.Work, fixedLayout.Tmp}

// imageMounts shows the entries of one of an image's folders. A folder that lacks the place for a later mount is shown
// entry by entry too, since nothing can be made in it. No link is followed.
func imageMounts(root, dir string, later []inside.Mount) (mounts []inside.Mount, _ error) {
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		target := path.Join(dir, entry.Name())
		source := filepath.Join(root, target)
		replaces := func(m inside.Mount) bool { return m.Target == target }
		needsRoom := func(m inside.Mount) bool { return within(m.Target, target) && !hasPlaceFor(root, m) }
		switch crowded := slices.ContainsFunc(later, needsRoom); {
		case slices.Contains(reserved, target), slices.ContainsFunc(later, replaces):
		case crowded && entry.IsDir():
			inner, err := imageMounts(root, target, later)
			if err != nil {
				return nil, err
			}
			mounts = append(mounts, inner...)
		case crowded: // A file or a link gives way to the folder that is needed.
		case entry.Type() == os.ModeSymlink:
			to, err := os.Readlink(source)
			if err != nil {
				return nil, err
			}
			mounts = append(mounts, inside.Mount{Kind: inside.Link, Source: to, Target: target})
		default:
			mounts = append(mounts, readOnly(source, target))
		}
	}
	return mounts, nil
}

// hasPlaceFor reports whether an image has a file or a folder, with no link on the way, that a mount can cover.
func hasPlaceFor(root string, m inside.Mount) bool {
	place, err := securejoin.SecureJoin(root, m.Target)
	if err != nil || place != filepath.Join(root, m.Target) || m.Kind == inside.Link {
		return false
	}
	info, err := os.Lstat(place)
	return err == nil && info.IsDir() == (m.Kind == inside.EmptyFolder || isDir(m.Source))
}

// writableCopies copies the folders that a session may write to.
func writableCopies(image *Image, scratch string) (mounts []inside.Mount, _ error) {
	var folders []string
	for _, dir := range image.Writable {
		source, err := securejoin.SecureJoin(image.Root, dir)
		if err != nil {
			return nil, err
		}
		if dir = strings.TrimPrefix(source, image.Root); dir != "" && !withinAny(dir, reserved) {
			folders = append(folders, dir)
		}
	}
	for _, dir := range outermost(folders) {
		files := filepath.Join(scratch, "files")
		err := os.MkdirAll(files+dir, 0o700)
		if err == nil && isDir(image.Root+dir) {
			err = disk.Copy(image.Root, files, dir[1:])
		}
		if err != nil {
			return nil, fmt.Errorf("copy %s from the image: %w", dir, err)
		}
		mounts = append(mounts, writable(files+dir, dir))
	}
	return mounts, nil
}

// maxAccounts is more than any list of users or groups, in bytes.
const maxAccounts = 1 << 20

// localSettings names the session's host, user and group, as a container's runtime does.
func localSettings(spec Spec, scratch string) (mounts []inside.Mount, _ error) {
	root, err := os.OpenRoot(spec.Image.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Of two entries with one number the first counts, so the image's own stay in force.
	adding := func(name, entry string) string {
		listed, _ := disk.ReadFile(root, name, maxAccounts) // An image need have none.
		return strings.TrimSpace(strings.TrimSpace(string(listed))+"\n"+entry) + "\n"
	}
	uid, gid := identity(spec)
	machine, _ := os.Hostname() // Without it there is one name less.
	names := strings.Join(append([]string{"localhost", machine}, spec.Image.Aliases...), " ")
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return nil, err
	}
	for _, file := range []struct{ name, content string }{
		{"hosts", "127.0.0.1 " + names + "\n::1 localhost\n"},
		{"passwd", adding("etc/passwd", fmt.Sprintf("r1:x:%d:%d::%s:/bin/sh", uid, gid, fixedLayout.Home))},
		{"group", adding("etc/group", fmt.Sprintf("r1:x:%d:", gid))},
	} {
		source := filepath.Join(scratch, file.name)
		if err := os.WriteFile(source, []byte(file.content), 0o644); err != nil {
			return nil, err
		}
		mounts = append(mounts, readOnly(source, "/etc/"+file.name))
	}
	return mounts, nil
}
