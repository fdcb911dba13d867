package verifier

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/services/verifier/rules"
)

// placeHidden puts a stored check's files in the checkout, and returns the check to run.
// If the change has put something in their way, it returns a failed run instead.
func (b *bench) placeHidden(ctx context.Context, secret contracts.Digest) (contracts.Check, *rules.Run, error) {
	stored, err := hidden.Get[hidden.Check](ctx, b.Hidden, secret)
	if err != nil {
		return contracts.Check{}, nil, err
	}
	check := stored.Check
	for _, f := range stored.Files {
		if err := b.write(f.Path, f.Content, 0o755); err != nil {
			return check, &rules.Run{Exit: 1, Output: err.Error()}, nil //nolint:nilerr // That fails the check, and not r1.
		}
	}
	for _, f := range stored.Outside {
		if err := disk.WriteProgram(filepath.Join(b.space.Host.Tools, "outside", f.Path), f.Content); err != nil {
			return check, nil, err
		}
	}
	var moves []string
	for _, path := range stored.Named {
		moves = append(moves, path, filepath.Join(b.space.Inside.Tools, "outside", path))
	}
	check.Command = strings.NewReplacer(moves...).Replace(check.Command)
	return check, nil, nil
}
