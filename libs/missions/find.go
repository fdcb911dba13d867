package missions

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
)

// Find returns the mission that an ID, a unique prefix, a branch name or "latest" means to someone in a checkout,
// which may be "".
func Find(ctx context.Context, m Missions, name, checkout string) (string, error) {
	if name == "latest" {
		return latest(ctx, m, checkout)
	}
	prefix := strings.TrimPrefix(name, "r1/")
	if mission.ValidMissionID(prefix) {
		if _, err := m.Get(ctx, prefix); Status(err) != http.StatusNotFound {
			return prefix, nil // Whoever reads the mission next meets any fault.
		}
	}
	page, err := m.List(ctx, Filter{Filter: client.Filter{Prefix: prefix, Limit: 6}})
	if err != nil {
		return "", err
	}
	var ids []string
	for _, found := range page.Missions {
		ids = append(ids, found.Mission)
	}
	switch {
	case len(ids) == 0 || prefix == "":
		return "", fmt.Errorf("no mission that you can see has the ID %q; r1 list shows them all", name)
	case len(ids) > 1:
		return "", fmt.Errorf("%q could be %s; give more of the ID", name, text.Some(ids, 5))
	}
	return ids[0], nil
}

// latest prefers a mission on this checkout, then one of the caller's own, and then one on this repository.
func latest(ctx context.Context, m Missions, checkout string) (string, error) {
	info, err := m.Info(ctx)
	if err != nil {
		return "", err
	}
	own := Filter{Filter: client.Filter{By: info.Caller.Person}}
	preferences := []Filter{own, {}}
	if checkout != "" {
		here := Filter{Filter: client.Filter{Repository: filepath.Base(checkout)}}
		ownHere := Filter{Filter: client.Filter{By: own.By, Repository: here.Repository}}
		preferences = []Filter{{Checkout: checkout}, ownHere, own, here, {}}
	}
	for _, f := range preferences {
		f.Limit = 1
		page, err := m.List(ctx, f)
		if err != nil {
			return "", err
		}
		if len(page.Missions) > 0 {
			return page.Missions[0].Mission, nil
		}
	}
	return "", errors.New("there is no mission yet; start one with r1 run")
}
