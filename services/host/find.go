package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/libs/journal/catalog"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
)

// CatalogFile returns where the list of missions is cached.
func (h *Home) CatalogFile() string { return h.path("cache", "catalog") }

// Missions returns every mission, the newest first.
func (h *Home) Missions(ctx context.Context) ([]catalog.Entry, error) {
	return catalog.New(h.Bus, h.CatalogFile()).All(ctx)
}

func (h *Home) latest(ctx context.Context, checkout string) (string, error) {
	all, err := h.Missions(ctx)
	if err != nil || len(all) == 0 {
		return "", cmp.Or(err, errors.New("there is no mission yet; start one with r1 run"))
	}
	here := mission.CheckoutID(checkout)
	return all[max(0, slices.IndexFunc(all, func(m catalog.Entry) bool { return m.Checkout == here && here != "" }))].Mission, nil
}

// Find returns the mission that an ID, a unique prefix, a branch name or
// "latest" means. The latest is that of the given checkout, if it has any.
func (h *Home) Find(ctx context.Context, name, checkout string) (string, error) {
	prefix := strings.TrimPrefix(name, "r1/")
	if name == "latest" {
		return h.latest(ctx, checkout)
	}
	if mission.ValidMissionID(prefix) {
		if _, found, err := h.Bus.Last(ctx, prefix); found || err != nil {
			return prefix, err
		}
	}
	ids, err := h.Bus.Missions(ctx)
	ids = slices.DeleteFunc(ids, func(id string) bool { return prefix == "" || !strings.HasPrefix(id, prefix) })
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0:
		return "", fmt.Errorf("no mission in %s has the ID %q; r1 list shows them all", h.Dir, name)
	case len(ids) > 1:
		return "", fmt.Errorf("%q could be %s; give more of the ID", name, text.Some(ids, 5))
	}
	return ids[0], nil
}
