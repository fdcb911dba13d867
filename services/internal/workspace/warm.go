package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/disk/cache"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
)

// Saving and using build caches is a best effort: without one, a build is only slower.

// Limits on the caches kept.
const (
	warmPerCheckout = 2
	warmAge         = 14 * 24 * time.Hour
)

// warmName names the caches that some checks filled on a base. Bases with the same manifests and toolchains share them,
// since the tools rebuild whatever differs. A check can write anything there, so only the same person's missions with
// the same commands may trust them.
func (w *Workspace) warmName(planned []contracts.Check) string {
	p, only := w.pool, ""
	if len(w.manifests) == 0 { // Nothing shows that another base is of the same project.
		only = p.Spec.Base.Tree
	}
	commands := nameOf(p.Spec.Setup, p.Spec.Services, mission.Visible(p.Spec.Checks), planned)
	return nameOf(p.Spec.Project, p.By, w.manifests, only, p.surroundings(), commands)
}

// keptWarm returns the caches that some checks filled, in this clone or in another. It is empty if there are none.
func (w *Workspace) keptWarm(planned []contracts.Check) string {
	kept := newestFirst(filepath.Join(w.pool.Cache, "build", "*", w.warmName(planned)))
	if len(kept) == 0 {
		return ""
	}
	return kept[0]
}

// KeepWarm saves the build caches for later checkouts. Only a workspace that
// has run nothing but the base's code may call it.
func (w *Workspace) KeepWarm() {
	w.Quiet()
	p := w.pool
	// A checkout that lies over kept caches holds only what it has added to them.
	if w.warmLock != nil || w.keptWarm(p.Plan().Checks) != "" {
		return
	}
	slot, err := os.OpenRoot(w.spec.Root)
	if err != nil {
		return
	}
	defer slot.Close()
	for _, c := range ecosystems.All().Folders.BuildCaches {
		info, err := slot.Lstat(c.Dir)
		_, unmarked := slot.Stat(filepath.Join(c.Dir, c.Marker))
		if err == nil && info.IsDir() && unmarked == nil {
			_ = slot.MkdirAll(filepath.Join("warm", filepath.Dir(c.Dir)), 0o700)
			_ = slot.Rename(c.Dir, filepath.Join("warm", c.Dir))
		}
	}
	if slot.WriteFile("warm/"+cache.About, []byte("{}"), 0o600) == nil && os.MkdirAll(p.own("build"), 0o700) == nil {
		_ = os.Rename(filepath.Join(w.spec.Root, "warm"), filepath.Join(p.own("build"), w.warmName(p.Plan().Checks)))
		for _, old := range p.stale("build", warmPerCheckout, warmAge) {
			cache.Drop(old)
		}
	}
}

// warm puts build caches in a checkout, and lists those that lie among its files. A verifier gets only what the same
// checks built; an agent, the newest.
func (w *Workspace) warm(ctx context.Context, now *git.Tree, anyBase bool) (supplied []string) {
	p := w.pool
	from := cmp.Or(w.keptWarm(p.Plan().Checks), w.keptWarm(nil))
	if all := newestFirst(filepath.Join(p.own("build"), "*")); from == "" && anyBase && len(all) > 0 {
		from = all[0]
	}
	var kept, fitting []string
	for _, c := range ecosystems.All().Folders.BuildCaches {
		if from == "" || project.Glob(from, c.Dir) == nil {
			w.wantSeed(c)
			continue
		}
		kept = append(kept, c.Dir)
		if !w.Host.Has(filepath.Join(w.spec.Root, c.Dir)) && (c.Needs == "" || now.Has(c.Needs)) {
			fitting = append(fitting, c.Dir)
		}
	}
	if kept != nil && len(fitting) == len(kept) && w.mayLayer(ctx, now) {
		if w.warmLock = hold(from); w.warmLock != nil {
			w.layOver(from)
			return nil
		}
	}
	for _, dir := range fitting {
		if disk.Copy(from, w.spec.Root, dir) != nil {
			_ = disk.Remove(filepath.Join(w.spec.Root, dir))
		} else if inWork, among := strings.CutPrefix(dir, "work/"); among {
			supplied = append(supplied, inWork)
		}
	}
	return supplied
}

func newestFirst(pattern string) []string {
	dirs, _ := filepath.Glob(pattern)
	slices.SortFunc(dirs, func(a, b string) int { return modified(b).Compare(modified(a)) })
	return dirs
}

func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
