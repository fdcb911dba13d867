// Package invoke runs a skill from a library, holds it to its manifest, and puts the run in the ledger.
package invoke

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/libs/text"
)

// DefaultTimeout limits a run whose caller sets no limit.
const DefaultTimeout = 10 * time.Minute

// Call is a use of a skill.
type Call struct {
	Library *skill.Library
	Skill   *skill.Skill
	// Input is JSON. For a Markdown skill it may name a file.
	Input   string
	Timeout time.Duration
	World   run.World
	// Admit, if set, can refuse a program for this use.
	Admit func(*run.Program) error

	By, Mission string
	Blobs       blob.Store
	Log         func(context.Context, contracts.Payload) error
}

// Report is how a call went.
type Report struct {
	Skill  string          `json:"skill"`
	Output json.RawMessage `json:"output,omitempty"`
	Error  string          `json:"error,omitempty"`
	Emitted
	Cost    contracts.Cost `json:"cost"`
	Seconds float64        `json:"seconds"`
	Effects int            `json:"effects"`
	Cached  int            `json:"cached"`

	// Err is why the skill did not finish.
	Err       error         `json:"-"`
	Recording run.Recording `json:"-"`
}

// Emitted is what a run hands back besides its output.
type Emitted struct {
	Artifacts   []run.Artifact   `json:"artifacts,omitempty"`
	Annotations []run.Annotation `json:"annotations,omitempty"`
}

// Run makes the call. Its error is a failure to log, and the skill's own is in the report.
func (c Call) Run(ctx context.Context) (Report, error) {
	limit, start := cmp.Or(c.Timeout, DefaultTimeout), time.Now()
	running, cancel := clock.WithTimeout(ctx, limit, fmt.Errorf("stopped after %v", limit))
	defer cancel()
	c.Input = cmp.Or(c.Input, "{}")
	out, err := c.run(running)
	r := Report{
		Skill: c.Skill.Name, Emitted: Emitted{out.Artifacts, out.Annotations}, Cost: out.Cost,
		Seconds: time.Since(start).Seconds(), Effects: len(out.Recording.Effects), Cached: out.Cached,
		Err: err, Recording: out.Recording,
	}
	if err != nil {
		r.Error = c.Blobs.Held.RedactText(err.Error())
	} else {
		r.Output = graph.Encode(out.Output)
	}
	if c.Skill.Digest == "" { // The file is not a skill at all.
		return r, nil
	}
	return r, c.record(context.WithoutCancel(ctx), r)
}

func (c Call) run(ctx context.Context) (out run.Outcome, err error) {
	input, err := graph.Decode([]byte(c.Input))
	if err != nil {
		return out, fmt.Errorf("%w: it is not JSON: %w", run.ErrInput, err)
	}
	if !c.Skill.Deterministic() {
		record, _ := input.(graph.Record)
		file, _ := record["file"].(string)
		out.Output, err = c.Skill.Read(file)
		return out, err
	}
	program, err := c.Library.Program(ctx, c.Skill)
	if err != nil {
		return out, err
	}
	if c.Admit != nil {
		if err := c.Admit(program); err != nil {
			return out, err
		}
	}
	if err := c.Skill.CheckInput(input); err != nil {
		return out, err
	}
	if out, err = program.Run(ctx, input, c.World); err != nil {
		return out, err
	}
	return out, c.Skill.Manifest.CheckOutput(out.Output)
}

func (c Call) record(ctx context.Context, r Report) (err error) {
	e := contracts.SkillInvoked{
		By: c.By, Skill: c.Skill.Skill, Version: c.version(), Deterministic: c.Skill.Deterministic(), Mission: c.Mission,
		InputBytes: len(c.Input), Error: text.Head(r.Error, 1500),
		Effects: r.Effects, Cached: r.Cached, Cost: r.Cost, Seconds: r.Seconds,
	}
	e.Skill.Roles = []contracts.Role{} // It is in nobody's prompt.
	if err := c.Skill.Store(ctx, c.Blobs); err != nil {
		return err
	}
	e.Input, err = c.Blobs.PutText(ctx, c.Input)
	if err == nil {
		e.Output, err = c.Blobs.PutText(ctx, string(r.Output))
	}
	if r.Effects > 0 && err == nil {
		e.Recording, err = c.Blobs.PutJSON(ctx, r.Recording)
	}
	if len(r.Artifacts)+len(r.Annotations) > 0 && err == nil {
		e.Emitted, err = c.Blobs.PutJSON(ctx, r.Emitted)
	}
	if err != nil {
		return err
	}
	return c.Log(ctx, e)
}

func (c Call) version() string {
	if c.Skill.Manifest != nil {
		return text.Line(c.Skill.Manifest.Version, 64)
	}
	if c.Skill.Version > 0 {
		return strconv.Itoa(c.Skill.Version)
	}
	return ""
}

// Note returns the function by which a call's ledger_write nodes append.
func (c Call) Note() func(ctx context.Context, skill, recordType, content string) error {
	return func(ctx context.Context, skill, recordType, content string) (err error) {
		note := contracts.SkillNoted{Skill: skill, Type: text.Line(recordType, 200)}
		if note.Content, err = c.Blobs.PutText(ctx, content); err != nil {
			return err
		}
		return c.Log(ctx, note)
	}
}

// Shown returns the output as a reader wants it, with any remarks after it.
func (r Report) Shown() string {
	v, _ := graph.Decode(r.Output)
	shown := cmp.Or(r.Error, graph.Show(v))
	for _, note := range r.Annotations {
		shown += "\n" + note.String()
	}
	for _, artifact := range r.Artifacts {
		shown += fmt.Sprintf("\n\nArtifact %s:\n%s", artifact.Name, artifact.Content)
	}
	return shown
}

// Passed reports whether a run satisfies a check: it ended, and neither its output nor that output's field passed or ok
// is false.
func (r Report) Passed() bool {
	v, _ := graph.Decode(r.Output)
	record, _ := v.(graph.Record)
	return r.Err == nil && v != false && record["passed"] != false && record["ok"] != false
}
