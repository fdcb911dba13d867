package workspace

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/disk/cache"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project/harness"
)

// Limits on the setups that are kept. The age also bounds how stale a dependency with no lock file can be.
const (
	setupsPerCheckout = 3
	setupAge          = 7 * 24 * time.Hour
)

// nameOf returns a name for a file from whatever it depends on.
func nameOf(parts ...any) string {
	data, _ := json.Marshal(parts) // They are plain data.
	return contracts.DigestOf(data).Hex()[:32]
}

// own returns the folder of one kind of cache, for this checkout or this person's missions in a project.
func (p *Pool) own(kind string) string {
	return filepath.Join(p.Cache, kind, nameOf(p.Checkout, p.Spec.Project, p.By))
}

func (p *Pool) setupKey(r recipe, tree *git.Tree) string {
	manifests := git.Files{}
	for path, f := range tree.Files {
		if harness.AffectsSetup(path) && r.Commands != nil || f.Mode == git.Gitlink {
			manifests[path] = f
		}
	}
	return nameOf(r, manifests, p.surroundings())
}

// cached returns a preparation that an earlier mission kept, or nil.
func (p *Pool) cached(key string, tree *git.Tree) *preparation {
	for _, dir := range newestFirst(filepath.Join(p.own("setup"), key+"-*")) {
		prep := &preparation{dir: dir}
		if prep.hold() {
			data, err := os.ReadFile(filepath.Join(dir, cache.About))
			if err == nil && json.Unmarshal(data, prep) == nil && prep.From.fits(tree) && time.Since(modified(dir)) < setupAge {
				return prep
			}
		}
		prep.release()
	}
	return nil
}

// hold keeps a preparation in the cache while it is in use, and reports whether it is still there.
func (prep *preparation) hold() bool {
	prep.lock = hold(prep.dir)
	return prep.lock != nil
}

// hold locks the file that describes a folder of the cache, so that nothing drops it. It returns nil if that has gone.
func hold(dir string) *flock.Flock {
	lock := flock.New(filepath.Join(dir, cache.About), flock.SetFlag(os.O_RDONLY))
	if held, _ := lock.TryRLock(); !held {
		return nil
	}
	return lock
}

func (prep *preparation) release() {
	if prep.lock != nil {
		prep.lock.Close()
	}
}

// keep moves a preparation into the cache, on a best effort, and drops old ones that nothing is using.
func (p *Pool) keep(key string, prep *preparation) {
	data, err := json.Marshal(prep)
	dir := filepath.Join(p.own("setup"), key+"-"+filepath.Base(prep.dir))
	if err != nil || disk.Write(filepath.Join(prep.dir, cache.About), data) != nil || !prep.hold() {
		return
	}
	if os.MkdirAll(p.own("setup"), 0o700) != nil || os.Rename(prep.dir, dir) != nil {
		return
	}
	prep.dir = dir
	for _, old := range p.stale("setup", setupsPerCheckout, setupAge) {
		cache.Drop(old)
	}
}

// stale lists the entries of a cache that are too old, or are beyond the newest few of this checkout.
func (p *Pool) stale(kind string, few int, age time.Duration) (dirs []string) {
	mine := newestFirst(filepath.Join(p.own(kind), "*"))
	for _, dir := range newestFirst(filepath.Join(p.Cache, kind, "*", "*")) {
		if time.Since(modified(dir)) > age {
			dirs = append(dirs, dir)
		}
	}
	return append(dirs, mine[min(few, len(mine)):]...)
}
