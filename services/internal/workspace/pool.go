// Package workspace gives a service a fresh, sandboxed checkout of a tree, with
// the project's dependencies, grants and services in place. Nothing passes from
// one checkout to another except what setup made, and build caches filled on the base.
package workspace

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/disk/cache"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/image"
	"github.com/r1/r1/libs/project/shim"
	"github.com/r1/r1/libs/project/toolchain"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/sandbox/egress"
)

// Config says where and how one mission's checkouts are made.
type Config struct {
	// Dir belongs to the pool, which empties it. Cache outlives the mission.
	Dir, Cache string
	// CacheLimit is the size, in bytes, to which Close trims the cache.
	CacheLimit int64
	// Checkout is the user's repository, from which ignored dependencies are borrowed.
	Checkout string
	// Hide lists the paths that no command may read.
	Hide   []string
	Grants Lent
	// Upstream returns the proxy that this machine itself must use for a URL, or nil.
	Upstream func(*url.URL) (*url.URL, error)
	// Unfit says why this machine can make none of the mission's checkouts.
	Unfit error

	// By is who submitted the mission, and Plan returns its plan so far.
	By   string
	Plan func() contracts.Plan

	Spec    contracts.Spec
	Blobs   blob.Store
	Sandbox *sandbox.Sandbox
	Host    *toolchain.Host
	Images  image.Store
}

// Pool makes the checkouts of one mission. It is safe for concurrent use.
type Pool struct {
	Config
	// Nonce is a random name of its own.
	Nonce string

	mirror *git.Mirror
	proxy  *egress.Proxy

	mu   sync.Mutex
	busy map[string]bool
	// setups holds what setup has made, by the digest of what it depends on.
	setups  map[string]*setups
	standIn *standIn
	// copying is set once a command has shown that layers do not suit the project.
	copying atomic.Bool

	// images holds those that are in use, and belongs to whoever holds pulling.
	images  map[string]*image.Image
	pulling sync.Mutex
}

// NewPool starts a pool. One with no sandbox serves only as a mirror.
func NewPool(c Config) (p *Pool, err error) {
	if err := disk.Remove(c.Dir); err != nil {
		return nil, err
	}
	p = &Pool{Config: c, busy: map[string]bool{}, setups: map[string]*setups{}, images: map[string]*image.Image{}}
	p.Nonce = shim.RandomName()
	p.mirror, err = git.NewMirror(filepath.Join(c.Dir, "mirror"), c.Blobs, c.Spec)
	if err == nil && c.Sandbox != nil {
		p.proxy, err = egress.New(p.rules())
	}
	return p, err
}

// Close deletes the pool's files. Every workspace must be closed first.
func (p *Pool) Close() error {
	if p.proxy != nil {
		p.proxy.Close()
	}
	for _, s := range p.setups {
		for _, prep := range s.made {
			prep.release()
		}
	}
	p.dropUntrustedFallback()
	if p.Sandbox != nil { // Otherwise it has added nothing.
		cache.Trim(p.Cache, p.CacheLimit)
	}
	for _, held := range p.images { // They outlast the trimming, or a large one would be pulled for every mission.
		held.Close()
	}
	return disk.Remove(p.Dir)
}

// Mirror returns a repository that holds the given packs.
func (p *Pool) Mirror(ctx context.Context, packs []contracts.Digest) (*git.Mirror, error) {
	return p.mirror, p.mirror.Load(ctx, packs)
}

// Base lists the tree that the mission starts from.
func (p *Pool) Base(ctx context.Context) (*git.Tree, error) {
	if err := p.mirror.Load(ctx, []contracts.Digest{p.Spec.Base.Pack}); err != nil {
		return nil, err
	}
	return p.mirror.Tree(ctx, p.Spec.Base.Tree)
}

// takeSlot returns an owner's directory, or with no owner the lowest free one. Without namespaces a command
// sees this path, so reusing it keeps path-bound caches valid.
func (p *Pool) takeSlot(owner string) (dir string, release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	name := "0"
	if owner != "" {
		name = nameOf(owner)[:8]
	}
	for n := 0; p.busy[name]; n++ {
		name = fmt.Sprint(n)
	}
	p.busy[name] = true
	dir = filepath.Join(p.Dir, name)
	return dir, func() {
		if disk.Remove(dir) != nil {
			return // The slot stays taken, so nothing left in it reaches another checkout.
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.busy, name)
	}
}
