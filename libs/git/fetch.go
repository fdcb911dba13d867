package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// ErrLargeDownload is for a remote that sends too much.
var ErrLargeDownload = errors.New("its download is over the limit")

// Fetch gets some branches, tags or commits of a remote into an empty folder, with no history. It uses the operator's
// git configuration, for its credentials. It stops with ErrLargeDownload once more than limit bytes have arrived.
func Fetch(
	ctx context.Context, dir string, environ []string, url string, names []string, limit int64,
) (*Received, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		for ctx.Err() == nil && packedBytes(dir) <= limit {
			time.Sleep(50 * time.Millisecond)
		}
		stop(fmt.Errorf("%w of %d MiB", ErrLargeDownload, limit>>20))
	}()
	repo, err := initIn(ctx, dir, environ)
	refs := map[string]string{}
	for _, name := range names {
		if err != nil {
			return nil, err
		}
		if _, err := repo.git.run(ctx, "check-ref-format", "refs/"+name); err != nil {
			return nil, unfit("%.100q is not the name of a branch, a tag or a commit", name)
		}
		// A redirect could lead off the list of allowed repositories.
		const fetch = "-c http.followRedirects=false fetch --quiet --keep --depth=1 --no-tags --no-recurse-submodules --"
		if _, err := repo.git.run(ctx, words(fetch, url, name)...); err != nil {
			return nil, unfit("%w", err)
		}
		refs[name], err = repo.git.run(ctx, "rev-parse", "FETCH_HEAD")
	}
	return &Received{&Repository{Root: dir, git: usersGit(dir, isolated(dir))}, refs}, err
}

// packedBytes is the size of a repository's packs, with any that is still arriving.
func packedBytes(dir string) (total int64) {
	entries, _ := os.ReadDir(filepath.Join(dir, ".git", "objects", "pack")) // There may be none yet.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			total += info.Size()
		}
	}
	return total
}
