package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/checklist"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/agent"
)

const proseIntro = "You are the planner in r1. Turn the specification into a list of items for coding agents " +
	"that will work unattended, and call submit_items.\n" +
	"Make an item of each requirement, in an order that builds on itself, " +
	`and name the tests that will show it is met. The agents write those tests.
Every numbered sentence belongs to an item or to the background, and one that demands something cannot be background.
You can read the repository, but not change it. The mission's own checks always apply; you can only add to them.`

type itemsArgs struct {
	Items      []itemArgs `json:"items"`
	Background string     `json:"background,omitempty" jsonschema:"the sentences that ask for nothing, such as 1-3, 9"`

	Checks []string `json:"checks,omitempty" jsonschema:"commands that run all the tests, unless the mission has one"`
	Setup  []string `json:"setup,omitempty" jsonschema:"for a new project: install commands that r1 would not detect"`
}

type itemArgs struct {
	taskArgs
	Sentences string `json:"sentences,omitempty" jsonschema:"the sentences that it meets, such as 4, 12-14"`
}

// numbered reads the spec, and returns it as the planner sees it.
func (d *drafter) numbered(ctx context.Context, prose contracts.Digest) (string, error) {
	content, err := d.Blobs.Get(ctx, prose)
	d.sentences = checklist.Sentences(string(content))
	var shown strings.Builder
	for i, s := range d.sentences {
		fmt.Fprintf(&shown, "[%d] %s\n", i+1, s.Text)
	}
	return shown.String(), err
}

// submitItems makes sure that no sentence is lost. Each task quotes its own, so the planner's wording cannot shrink
// them.
func (d *drafter) submitItems(ctx context.Context, _ string, args itemsArgs) (_ agent.Output, err error) {
	d.faults = nil
	cited, drafted := map[int]bool{}, planArgs{Checks: args.Checks, Setup: args.Setup}
	cite := func(owner, list string, fits func(checklist.Sentence) bool) (quoted string) {
		numbers, err := checklist.Numbers(list, len(d.sentences))
		if err != nil {
			d.faults = append(d.faults, fmt.Errorf("%s: %w", owner, err))
		}
		for _, n := range numbers {
			if s := d.sentences[n-1]; fits(s) {
				cited[n] = true
				quoted += "> " + strings.ReplaceAll(s.Text, "\n", "\n> ") + "\n"
			}
		}
		return quoted
	}
	for _, item := range args.Items {
		if quoted := cite("item "+item.ID, item.Sentences, func(checklist.Sentence) bool { return true }); quoted != "" {
			item.Goal = strings.TrimSpace(item.Goal) + "\n\nThe specification says:\n" + quoted
		}
		drafted.Tasks = append(drafted.Tasks, item.taskArgs)
	}
	asksNothing := func(s checklist.Sentence) bool { return !s.Demands && !s.Heading }
	background := cite("background", args.Background, asksNothing)
	var lost []string
	for i, s := range d.sentences {
		if !cited[i+1] && !s.Heading {
			lost = append(lost, fmt.Sprintf("[%d] %s", i+1, text.Line(s.Text, 80)))
		}
	}
	if lost != nil {
		const fault = "these sentences belong to no item, and are not background or cannot be: "
		d.faults = append(d.faults, errors.New(fault+text.Some(lost, 40)))
	}
	runs := func(c contracts.Check) bool { return c.Command != "" && c.Kind != contracts.LintCheck }
	if len(args.Checks) == 0 && !slices.ContainsFunc(d.State().Spec.Checks, runs) {
		d.faults = append(d.faults, errors.New("nothing runs the tests; give the command under checks"))
	}
	p, err := d.plan(ctx, drafted)
	if err == nil {
		p.Background, err = d.Blobs.PutText(ctx, background)
	}
	if err != nil {
		return agent.Output{}, err
	}
	return d.freeze(ctx, p)
}
