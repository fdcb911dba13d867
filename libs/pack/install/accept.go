package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/pack"
)

// change installs the packs that choose picks, with what they depend on, if every one of them is accepted.
func (in *Installer) change(ctx context.Context, choose func([]Item) ([]fetched, error)) (done []Installed, err error) {
	if in.Registry != "" {
		if _, err := in.client(""); err != nil {
			return nil, err
		}
	}
	in.Warn(ask(ctx, in.Env, append(Sources(in.Shelf.Folder()), in.Registry), true)...)
	err = in.edit(ctx, func(items []Item) (c Change, err error) {
		roots, err := choose(items)
		if err != nil {
			return c, err
		}
		if c, done, err = in.plan(ctx, roots, items); err != nil {
			return c, err
		}
		return c, in.vet(ctx, items, c)
	})
	return done, err
}

// plan accepts some packs and their dependencies, and returns the change that puts them on the shelf.
func (in *Installer) plan(ctx context.Context, roots []fetched, items []Item) (c Change, done []Installed, err error) {
	all, fresh, err := in.resolve(ctx, roots, items)
	if err != nil {
		return c, nil, err
	}
	done = []Installed{}
	updating := slices.ContainsFunc(roots, func(root fetched) bool { return find(items, root.Name).Name != "" })
	for _, f := range fresh {
		put, err := in.accept(ctx, f, all)
		if err != nil {
			return c, nil, err
		}
		old := find(items, f.Name)
		if old.Err == nil && old.Locked != nil && old.Locked.Digest == put.Digest && old.Locked.Key == put.Key {
			continue
		}
		unasked := updating && !slices.Contains(roots, f)
		if err := in.replaces(old, f.Pack, &put, slices.Concat(Usable(items), all), unasked); err != nil {
			return c, nil, err
		}
		if put.Key == "" {
			if err := acceptUnsigned(in.Env, put.Pack); err != nil {
				return c, nil, err
			}
		}
		if put.Saved, err = in.saveEdits(old); err != nil {
			return c, nil, err
		}
		c.Put = append(c.Put, Put{Pack: f.Pack, Locked: &put.Locked})
		done = append(done, put)
	}
	return c, done, nil
}

// resolve returns some packs with their dependencies, and those of them that are not at hand, with their sources.
func (in *Installer) resolve(ctx context.Context, roots []fetched, atHand []Item) ([]*pack.Pack, []fetched, error) {
	var packs []*pack.Pack
	sources, home := map[*pack.Pack]string{}, ""
	for _, root := range roots {
		if _, err := in.verify(root.Pack); err != nil { // Nothing is fetched on a stranger's word.
			return nil, nil, err
		}
		packs = append(packs, root.Pack)
		sources[root.Pack] = root.source
		if strings.HasPrefix(root.source, "http") {
			home = root.source
		}
	}
	all, err := pack.Resolve(ctx, packs, func(ctx context.Context, need pack.Need) (*pack.Pack, error) {
		if have := find(atHand, need.Name); have.meets(need) {
			return have.Pack, nil
		}
		f, err := in.get(ctx, need, home)
		sources[f.Pack] = f.source
		return f.Pack, err
	})
	var fresh []fetched
	for _, p := range all {
		if sources[p] != "" {
			fresh = append(fresh, fetched{p, sources[p]})
		}
	}
	return all, fresh, err
}

func (in *Installer) verify(p *pack.Pack) (contracts.Pack, error) {
	trust, err := Trust(in.Env)
	if in.Only != nil {
		trust.Publishers = []pack.Publisher{*in.Only}
	}
	switch {
	case err != nil:
		return p.Pin(), err
	case p.Signed():
		return trust.Verify(p)
	case !in.AllowUnsigned:
		return p.Pin(), p.Unsigned("to take it on your own word, pass --allow-unsigned")
	}
	return p.Pin(), trust.Live(p.Pin(), "")
}

// accept checks a pack's signature, and makes the release checks under the operator's own policy.
func (in *Installer) accept(ctx context.Context, f fetched, all []*pack.Pack) (put Installed, err error) {
	put = Installed{Locked: Locked{Source: f.source}, Path: in.Shelf.Path(f.Name)}
	if put.Pack, err = in.verify(f.Pack); err != nil {
		return put, err
	}
	policy, err := Constitution(in.Env)
	if err != nil {
		return put, err
	}
	if err := f.RunsOn(in.R1); err != nil {
		return put, err
	}
	return put, f.Check(ctx, policy, all)
}

// replaces fills in how a pack differs from the one in its place, and gets consent if it may do more. A pack that
// is new needs consent only to displace other skills, unless it comes unasked with an update.
func (in *Installer) replaces(old Item, p *pack.Pack, put *Installed, others []*pack.Pack, unasked bool) error {
	if old.Name != "" && old.Locked == nil {
		return fmt.Errorf("r1 did not install %s, so it will not write over it; move it away first", put.Path)
	}
	was, l := old.Pack, cmp.Or(old.Locked, &Locked{})
	if l.Digest == p.Digest {
		was = p
	} else if was != nil && was.Digest != l.Digest { // What is on disk is not what was agreed to.
		was = nil
	}
	displaces := p.Displaces(others)
	if was != nil {
		agreed := was.Displaces(others)
		displaces = slices.DeleteFunc(displaces, func(clash string) bool { return slices.Contains(agreed, clash) })
	}
	put.Replaces, put.Widens = l.Version, append(append([]string{}, p.Widens(was)...), displaces...)
	if old.Name != "" && l.Key != put.Key {
		put.Widens = append(put.Widens, "another key signs it: "+signer(put.Pack)+", where it was "+signer(l.Pack))
	}
	if l.Version == p.Version && l.Digest != p.Digest && l.Key != "" {
		put.Widens = append(put.Widens, "its files are not those that this version had")
	}
	if ask := old.Name != "" || unasked || len(displaces) > 0; ask && len(put.Widens) > 0 && !in.Confirm(*put) {
		return fmt.Errorf("%w: %s may do more than %s; nothing was changed. Pass --yes to accept that",
			pack.ErrInvalid, put.Pack, put.Before())
	}
	return nil
}

// Before names what a pack is compared with.
func (i Installed) Before() string { return cmp.Or(i.Replaces, "the packs that you have") }

func signer(p contracts.Pack) string { return cmp.Or(strings.TrimSpace(p.Publisher+" "+p.Key), "none") }

// Verify makes every check of a pack that an install would. Its dependencies come from the libraries, or else the
// registry.
func (in *Installer) Verify(ctx context.Context, p *pack.Pack, atHand []Item) (contracts.Pack, error) {
	all, _, err := in.resolve(ctx, []fetched{{Pack: p}}, atHand)
	if err != nil {
		return p.Pin(), err
	}
	put, err := in.accept(ctx, fetched{Pack: p}, all)
	return put.Pack, err
}
