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
		all, sources, err := in.resolve(ctx, roots, items)
		if err != nil {
			return c, err
		}
		done = []Installed{}
		updating := slices.ContainsFunc(roots, func(root fetched) bool { return find(items, root.Name).Name != "" })
		for _, p := range all {
			old := find(items, p.Name)
			if sources[p] == "" {
				continue // It is installed, and meets a need.
			}
			put, err := in.accept(ctx, fetched{p, sources[p]}, all)
			if err != nil {
				return c, err
			}
			if old.Err == nil && old.Locked != nil && old.Locked.Digest == put.Digest && old.Locked.Key == put.Key {
				continue
			}
			asked := slices.ContainsFunc(roots, func(root fetched) bool { return root.Pack == p })
			if err := in.replaces(old, p, &put, slices.Concat(Usable(items), all), updating && !asked); err != nil {
				return c, err
			}
			if err := in.prepare(old, &put); err != nil {
				return c, err
			}
			c.Put, done = append(c.Put, Put{Pack: p, Locked: &put.Locked}), append(done, put)
		}
		if err := stillMet(items, func(name string) (string, bool) {
			if i := slices.IndexFunc(done, func(put Installed) bool { return put.Name == name }); i >= 0 {
				return done[i].Version, true
			}
			return "", false
		}); err != nil {
			return c, err
		}
		return c, in.stillProved(ctx, items, c)
	})
	return done, err
}

// resolve returns some packs with their dependencies, and the source of each that is not among those at hand.
func (in *Installer) resolve(ctx context.Context, roots []fetched, atHand []Item) ([]*pack.Pack, map[*pack.Pack]string, error) {
	var packs []*pack.Pack
	sources, home := map[*pack.Pack]string{}, ""
	for _, root := range roots {
		if _, err := in.verify(root.Pack); err != nil { // Nothing is fetched on a stranger's word.
			return nil, nil, err
		}
		packs, sources[root.Pack] = append(packs, root.Pack), root.source
		if strings.HasPrefix(root.source, "http") {
			home = root.source
		}
	}
	all, err := pack.Resolve(ctx, packs, func(ctx context.Context, need pack.Need) (*pack.Pack, error) {
		if have := find(atHand, need.Name); have.Pack != nil && have.Err == nil && need.Takes(have.Pack.Version) {
			return have.Pack, nil
		}
		f, err := in.get(ctx, need, home)
		sources[f.Pack] = f.source
		return f.Pack, err
	})
	return all, sources, err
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
		return p.Pin(), fmt.Errorf("%w: %s is not signed; to take it on your own word, pass --allow-unsigned", pack.ErrInvalid, p.Pin())
	}
	return p.Pin(), trust.Live(p.Pin(), "")
}

// accept checks a pack's signature, and makes the release checks under the operator's own policy.
func (in *Installer) accept(ctx context.Context, f fetched, all []*pack.Pack) (put Installed, err error) {
	put = Installed{Locked: Locked{Source: f.source}, Path: in.Shelf.Path(f.Name)}
	policy, unreadable := Constitution(in.Env)
	put.Pack, err = in.verify(f.Pack)
	if err = cmp.Or(err, unreadable, f.RunsOn(in.R1)); err != nil {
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
		put.Widens = append(put.Widens, fmt.Sprintf("another key signs it: %s, where it was %s", signer(put.Pack), signer(l.Pack)))
	}
	if l.Version == p.Version && l.Digest != p.Digest && l.Key != "" {
		put.Widens = append(put.Widens, "its files are not those that this version had")
	}
	if ask := old.Name != "" || unasked || len(displaces) > 0; ask && len(put.Widens) > 0 && !in.Confirm(*put) {
		return fmt.Errorf("%w: %s may do more than %s; nothing was changed. Pass --yes to accept that", pack.ErrInvalid, put.Pack, put.Before())
	}
	return nil
}

// Before names what a pack is compared with.
func (i Installed) Before() string { return cmp.Or(i.Replaces, "the packs that you have") }

// prepare records consent to a pack that is unsigned, and saves the files in its place if they have been changed.
func (in *Installer) prepare(old Item, put *Installed) (err error) {
	if put.Key == "" {
		err = acceptUnsigned(in.Env, put.Pack)
	}
	if err == nil {
		put.Saved, err = in.saveEdits(old)
	}
	return err
}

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
