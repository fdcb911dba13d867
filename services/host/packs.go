package host

import (
	"context"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/pack/install"
)

// pinPacks puts in a draft's contract the packs of its libraries, and those that it asks for.
func (h *Home) pinPacks(ctx context.Context, d *Draft, base *git.Tree, wanted []string, in *install.Installer) error {
	in.Warn = func(warnings ...string) { d.Warnings = append(d.Warnings, warnings...) }
	pins, err := in.Pin(ctx, h.Blobs, install.Mission{
		Base:         base,
		Checkout:     d.Checkout,
		SkillDirs:    d.SkillDirs,
		Wanted:       wanted,
		JudgesChange: d.Spec.Change != nil,
	})
	d.Spec.Packs = append(d.Spec.Packs, pins...)
	return err
}
