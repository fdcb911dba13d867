package install

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/registry"
)

// fetched is a pack, and where it came from.
type fetched struct {
	*pack.Pack
	source string
}

const fileSource = "file"

// IsPath reports whether a target names a file or a folder, and not a pack in a registry.
func IsPath(target string) bool {
	isArchive := strings.HasSuffix(target, ".gz") || strings.HasSuffix(target, ".tgz")
	looksLikeOne := isArchive || strings.Contains(target, "/") || strings.HasPrefix(target, ".")
	return looksLikeOne && !strings.HasPrefix(target, registry.OCIScheme)
}

// ReadPack reads a folder or an archive.
func ReadPack(path string) (*pack.Pack, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if info.IsDir() {
		return pack.FromFolder(folder.Disk(path, 64))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return pack.FromArchive(file)
}

// client returns the operator's registry, or else the one that a lock names.
func (in *Installer) client(locked string) (c *registry.Client, err error) {
	if !strings.HasPrefix(locked, "http") {
		locked = ""
	}
	address := cmp.Or(in.Registry, locked, in.Env.Get("R1_REGISTRY"))
	if c := in.clients[address]; c != nil {
		return c, nil
	}
	if in.Registry == "" && address == locked {
		c, _ = lockedRegistry(in.Env, address)
	}
	if c == nil {
		if c, err = Registry(in.Env, address); err != nil {
			return nil, err
		}
	}
	if in.clients == nil {
		in.clients = map[string]*registry.Client{}
	}
	in.clients[address] = c
	return c, nil
}

// get fetches what meets a need from a lock's source, or from the operator's registry.
func (in *Installer) get(ctx context.Context, need pack.Need, source string) (f fetched, err error) {
	if in.Published != nil {
		f.source = "this server"
		f.Pack, err = in.Published.Open(ctx, need)
		return f, err
	}
	if strings.HasPrefix(source, registry.OCIScheme) && in.Registry == "" {
		return in.fetch(ctx, strings.TrimSuffix(source+":"+need.Version, ":"))
	}
	c, err := in.client(source)
	if err != nil {
		return f, err
	}
	f.source = c.URL
	f.Pack, err = c.Get(ctx, need)
	return f, err
}

func (in *Installer) fetch(ctx context.Context, target string) (f fetched, err error) {
	if IsPath(target) {
		f.source = fileSource
		f.Pack, err = ReadPack(target)
		return f, err
	}
	if strings.HasPrefix(target, registry.OCIScheme) {
		oci := registry.OCI{Reference: target, PlainHTTP: in.PlainHTTP}
		f.source = oci.Repository()
		f.Pack, err = oci.Pull(ctx)
		return f, err
	}
	need, err := pack.ParseNeed(target)
	if err == nil {
		f, err = in.get(ctx, need, "")
	}
	if _, absent := os.Stat(filepath.Join(target, pack.MetaFile)); err != nil && absent == nil {
		err = fmt.Errorf("%w; for the folder here, write ./%s", err, target)
	}
	return f, err
}

// Fetch returns the pack that a name, a path or an OCI reference stands for, unchecked.
func (in *Installer) Fetch(ctx context.Context, target string) (*pack.Pack, error) {
	f, err := in.fetch(ctx, target)
	return f.Pack, err
}
