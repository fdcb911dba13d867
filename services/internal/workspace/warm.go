package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/ecosystems"
)

// Saving and using build caches is a best effort: without one, a build is only slower.

// Limits on the caches kept.
const (
	warmPerCheckout = 2
	warmAge         = 14 * 24 * time.Hour
)

// warmName names the caches that some checks filled on the base. A check can write
// anything there, so only the same person's missions with the same commands may trust them.
func (p *Pool) warmName(planned []contracts.Check) string {
	spec := p.Spec
	return nameOf(spec.Project, p.By, spec.Base.Tree, spec.Setup, spec.Services, mission.Visible(spec.Checks), planned)
}

// warmOnBase returns the caches that this base filled, in this clone or in another. It is empty if there are none.
func (p *Pool) warmOnBase() string {
	for _, planned := range [][]contracts.Check{p.Plan().Checks, nil} {
		if kept := newestFirst(filepath.Join(p.Cache, "build", "*", p.warmName(planned))); len(kept) > 0 {
			return kept[0]
		}
	}
	return ""
}

// KeepWarm saves the build caches for later checkouts. Only a workspace that
// has run nothing but the base's code may call it.
func (w *Workspace) KeepWarm() {
	w.Quiet()
	p := w.pool
	slot, err := os.OpenRoot(w.spec.Root)
	if err != nil {
		return
	}
	defer slot.Close()
	for _, cache := range ecosystems.All().Folders.BuildCaches {
		info, err := slot.Lstat(cache.Dir)
		_, unmarked := slot.Stat(filepath.Join(cache.Dir, cache.Marker))
		if err == nil && info.IsDir() && unmarked == nil {
			_ = slot.MkdirAll(filepath.Join("warm", filepath.Dir(cache.Dir)), 0o700)
			_ = slot.Rename(cache.Dir, filepath.Join("warm", cache.Dir))
		}
	}
	if _, err := slot.Stat("warm"); err == nil && os.MkdirAll(p.own("build"), 0o700) == nil {
		_ = os.Rename(filepath.Join(w.spec.Root, "warm"), filepath.Join(p.own("build"), p.warmName(p.Plan().Checks)))
		for _, old := range p.stale("build", warmPerCheckout, warmAge) {
			_ = disk.Remove(old)
		}
	}
}

// warm copies build caches into a checkout, and lists those that lie among its
// files. A verifier gets only what this very base built; an agent, the newest.
func (p *Pool) warm(w *Workspace, now *git.Tree, anyBase bool) (supplied []string) {
	from := p.warmOnBase()
	if all := newestFirst(filepath.Join(p.own("build"), "*")); from == "" && anyBase && len(all) > 0 {
		from = all[0]
	}
	if from == "" {
		return nil
	}
	for _, cache := range ecosystems.All().Folders.BuildCaches {
		to := filepath.Join(w.spec.Root, cache.Dir)
		inWork, among := strings.CutPrefix(cache.Dir, "work/")
		if _, err := os.Lstat(to); err == nil || cache.Needs != "" && !now.Has(cache.Needs) {
			continue
		}
		if disk.Copy(from, w.spec.Root, cache.Dir) != nil {
			_ = disk.Remove(to)
		} else if among {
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
