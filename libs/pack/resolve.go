package pack

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/mod/semver"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/skill/graph"
)

// Release is a version that a registry has published.
type Release struct {
	contracts.Pack
	// Revoked is the reason, which is never empty for one that is.
	Revoked string `json:"revoked,omitempty"`
}

// Choose returns the release that meets a need: the one that it names, the lowest from its minimum up, or
// else the latest. It takes a pre-release only by name, or when there is nothing else.
func Choose(releases []Release, need Need) (Release, error) {
	fitting := slices.DeleteFunc(slices.Clone(releases), func(r Release) bool { return !need.Takes(r.Version) })
	slices.SortFunc(fitting, func(a, b Release) int { return Compare(a.Version, b.Version) })
	if need.Version == "" {
		slices.Reverse(fitting)
	}
	for _, anyKind := range []bool{false, true} {
		for _, r := range fitting {
			if r.Revoked == "" && (anyKind || r.Version == need.Version || semver.Prerelease("v"+r.Version) == "") {
				return r, nil
			}
		}
	}
	if len(fitting) > 0 {
		return Release{}, revokedError(fitting[0].Pack, fitting[0].Revoked, "")
	}
	return Release{}, fmt.Errorf("%s %w", need, ErrNotFound)
}

// ErrNotFound is the error for a pack or a version that was never published.
var ErrNotFound = errors.New("is not in the registry")

const maxResolved = 500

// Resolve returns some packs with all that they depend on, in the order of their names. Each dependency gets the
// highest minimum that is asked of it.
func Resolve(ctx context.Context, roots []*Pack, get func(context.Context, Need) (*Pack, error)) ([]*Pack, error) {
	chosen := map[string]*Pack{}
	for _, root := range roots {
		if other := chosen[root.Name]; other != nil && other.Digest != root.Digest {
			return nil, invalid("both %s and %s were asked for; choose one", other.Pin(), root.Pin())
		}
		chosen[root.Name] = root
	}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		for _, need := range queue[0].Dependencies {
			have := chosen[need.Name]
			switch {
			case have != nil && need.Takes(have.Version):
				continue
			case slices.Contains(roots, have):
				return nil, invalid("%s needs %s, and %s was asked for", queue[0].Pin(), need, have.Pin())
			case len(chosen) > maxResolved:
				return nil, invalid("it needs more than %d packs", maxResolved)
			}
			found, err := get(ctx, need)
			if err != nil {
				return nil, fmt.Errorf("%s needs %s: %w", queue[0].Pin(), need, err)
			}
			chosen[need.Name], queue = found, append(queue, found)
		}
	}
	var all []*Pack
	for _, name := range graph.Names(chosen) {
		all = append(all, chosen[name])
	}
	return all, nil
}
