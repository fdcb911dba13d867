package host

import (
	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk/cache"
)

// cacheLimit returns how many bytes the cache may hold. For a bad setting it returns the default, and an error.
func (h *Home) cacheLimit() (int64, error) { return cache.Limit(h.Dir, h.Env.Get(cache.Variable)) }

// trimCache is for the end of any work that adds to the cache.
func (h *Home) trimCache() {
	limit, _ := h.cacheLimit() // Opening the home has warned of that.
	cache.Trim(h.path("cache"), limit)
}

// packMemo returns the file that remembers the packs of the last base from a checkout or a project.
func (h *Home) packMemo(source string) string {
	return h.path("cache", "packs", contracts.DigestOf([]byte(source)).Hex()[:32])
}
