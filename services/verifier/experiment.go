package verifier

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
	"github.com/r1/r1/services/verifier/steps"
)

// carryOut makes the run that an experiment describes, and leaves the checkout's tracked files as they were.
func (b *bench) carryOut(ctx context.Context, e steps.Experiment) (run *rules.Run, err error) {
	if err := b.open(ctx); err != nil {
		return nil, err
	}
	if e.Check.Kind == contracts.HiddenCheck {
		var obstacle *rules.Run
		e.Check, obstacle, err = b.placeHidden(ctx, e.Check.Secret)
		if obstacle != nil || err != nil {
			return obstacle, err
		}
	}
	if e.Limit > 0 {
		e.Check.Seconds = e.Limit.Seconds()
	}

	state := ""
	if e.Alter != nil {
		files := e.Alter.Files(b.marksInside())
		defer func() { err = errors.Join(err, b.restore(ctx, slices.Collect(maps.Keys(files)))) }()
		if e.Alter.When == steps.BeforeRunner {
			e.Options.Late = files
		} else {
			state = e.Alter.What
			b.overwrite(files)
		}
	}
	if err := b.build(ctx, e.Builds, state); err != nil {
		return nil, err
	}
	if err := b.clearMarks(); err != nil {
		return nil, err
	}
	if e.Exact {
		run, err = b.full(ctx, e.Check, e.Options)
	} else {
		run, err = b.run(ctx, e.Check, e.Options)
	}
	if err != nil {
		return nil, err
	}
	b.ranOn[e.Check.ID] = state
	run.Reached = b.readMarks()
	return run, nil
}

// build runs the checks that have not yet run on the files as they now are.
// One that fails shows in the check that needed it.
func (b *bench) build(ctx context.Context, checks []contracts.Check, state string) error {
	for _, check := range checks {
		if last, ran := b.ranOn[check.ID]; ran && last == state {
			continue
		}
		if _, err := b.run(ctx, check, runner.Options{}); err != nil {
			return err
		}
		b.ranOn[check.ID] = state
	}
	return nil
}

func (b *bench) marksInside() string { return filepath.Join(b.space.Inside.Tmp, b.marks) }

// clearMarks leaves an empty folder for marks.
func (b *bench) clearMarks() error {
	tmp, err := os.OpenRoot(b.space.Host.Tmp)
	if err != nil {
		return err
	}
	defer tmp.Close()
	if err := tmp.RemoveAll(b.marks); err != nil {
		return err
	}
	return tmp.Mkdir(b.marks, 0o777)
}

// readMarks returns the numbers of the statements that have left a mark. Marks that cannot be read were not made.
func (b *bench) readMarks() []int {
	tmp, err := os.OpenRoot(b.space.Host.Tmp)
	if err != nil {
		return nil
	}
	defer tmp.Close()
	if info, err := tmp.Lstat(b.marks); err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := fs.ReadDir(tmp.FS(), b.marks)
	var numbers []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
