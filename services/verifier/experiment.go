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
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
	"github.com/r1/r1/services/verifier/steps"
)

// carryOut makes the run that an experiment describes, and leaves the checkout's tracked files as they were.
func (co *checkout) carryOut(ctx context.Context, e steps.Experiment) (run *rules.Run, err error) {
	if err := co.open(ctx); err != nil {
		return nil, err
	}
	if e.Check.Kind == contracts.HiddenCheck {
		var obstacle *rules.Run
		e.Check, obstacle, err = co.placeHidden(ctx, e.Check.Secret)
		if obstacle != nil || err != nil {
			return obstacle, err
		}
	}
	if e.Limit > 0 {
		e.Check.Seconds = e.Limit.Seconds()
	}

	state := ""
	if e.Alter != nil {
		files := e.Alter.Files(co.marksInside())
		defer func() { err = errors.Join(err, co.restore(ctx, slices.Collect(maps.Keys(files)))) }()
		if e.Alter.When == steps.BeforeRunner {
			e.Options.Late = files
		} else {
			state = e.Alter.What
			co.overwrite(files)
		}
	}
	if err := co.build(ctx, e.Builds, state); err != nil {
		return nil, err
	}
	if err := co.clearMarks(); err != nil {
		return nil, err
	}
	if e.Exact {
		run, err = co.full(ctx, e.Check, e.Options)
	} else {
		run, err = co.run(ctx, e.Check, e.Options)
	}
	if err != nil {
		return nil, err
	}
	co.ranOn[e.Check.ID] = state
	run.Reached = co.readMarks()
	return run, nil
}

// build runs the checks that have not yet run on the files as they now are.
// One that fails shows in the check that needed it.
func (co *checkout) build(ctx context.Context, checks []contracts.Check, state string) error {
	for _, check := range checks {
		if last, ran := co.ranOn[check.ID]; ran && last == state {
			continue
		}
		if _, err := co.run(ctx, check, runner.Options{}); err != nil {
			return err
		}
		co.ranOn[check.ID] = state
	}
	return nil
}

func (co *checkout) marksInside() string { return filepath.Join(co.space.Inside.Tmp, co.marks) }

// clearMarks leaves an empty folder for marks.
func (co *checkout) clearMarks() error {
	tmp, err := os.OpenRoot(co.space.Host.Tmp)
	if err != nil {
		return err
	}
	defer tmp.Close()
	if err := tmp.RemoveAll(co.marks); err != nil {
		return err
	}
	return tmp.Mkdir(co.marks, 0o777)
}

// readMarks returns the numbers of the statements that have left a mark. Marks that cannot be read were not made.
func (co *checkout) readMarks() []int {
	tmp, err := os.OpenRoot(co.space.Host.Tmp)
	if err != nil {
		return nil
	}
	defer tmp.Close()
	if info, err := tmp.Lstat(co.marks); err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := fs.ReadDir(tmp.FS(), co.marks)
	var numbers []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// placeHidden puts a stored check's files in the checkout, and returns the check to run.
// If the change has put something in their way, it returns a failed run instead.
func (co *checkout) placeHidden(ctx context.Context, secret contracts.Digest) (contracts.Check, *rules.Run, error) {
	stored, err := hidden.Get[hidden.Check](ctx, co.Hidden, secret)
	if err != nil {
		return contracts.Check{}, nil, err
	}
	check := stored.Check
	for _, f := range stored.Files {
		if err := co.space.Put(f.Path, f.Content, 0o755); err != nil {
			return check, &rules.Run{Exit: 1, Output: err.Error()}, nil //nolint:nilerr // That fails the check, and not r1.
		}
	}
	for _, f := range stored.Outside {
		if err := disk.WriteProgram(filepath.Join(co.space.Host.Tools, "outside", f.Path), f.Content); err != nil {
			return check, nil, err
		}
	}
	var moves []string
	for _, path := range stored.Named {
		moves = append(moves, path, filepath.Join(co.space.Inside.Tools, "outside", path))
	}
	check.Command = strings.NewReplacer(moves...).Replace(check.Command)
	return check, nil, nil
}
