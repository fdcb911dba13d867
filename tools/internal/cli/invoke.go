package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/provider"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/invoke"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/libs/skill/run/effect"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/host"
)

// registerOne gives a command that makes single calls its choice of model.
func (m *modelFlags) registerOne(flags *pflag.FlagSet) {
	flags.StringVar(&m.Model, "model", "",
		"the default model, as `PROVIDER/NAME` (default: $R1_MODEL, or chosen by which key is set)")
	flags.StringVar(&m.Price, "price", "",
		"dollars per million input and output tokens, as `IN,OUT`, for a model with no known price")
}

// opener returns a function that opens the model which a skill names. R1's skills leave out the provider.
func (a *app) opener(m modelFlags) func(context.Context, string) (effect.Model, error) {
	return func(_ context.Context, name string) (_ effect.Model, err error) {
		m := m
		switch chosen := cmp.Or(m.Model, a.env.Get("R1_MODEL")); {
		case name == effect.DefaultModel && chosen == "":
			name, err = llm.Default(a.env.Get)
		case name == effect.DefaultModel, strings.HasSuffix(chosen, "/"+name):
			name = chosen
		case strings.HasPrefix(name, "claude"):
			name = "anthropic/" + name
		case llm.ValidName(name) != nil:
			name = "openai/" + name
		}
		if err == nil {
			m.table, err = a.home.Prices()
		}
		if err != nil {
			return effect.Model{}, err
		}
		model, err := m.model(name)
		if err != nil {
			return effect.Model{}, err
		}
		client, err := provider.Open(name, a.env.Get)
		return effect.Model{Model: *model, Client: client}, err
	}
}

// runFlags are those of r1 skills run.
type runFlags struct {
	call                      invoke.Call
	at                        host.OneShot
	models                    modelFlags
	record, replay, artifacts string
	answers                   []string
	fresh, report             bool
}

func (a *app) runSkillCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use: "run FILE|NAME", Short: "Run a deterministic skill here, and print its output as JSON",
		Args: exactly(1), PreRunE: notEmpty("input", "record", "replay"),
		Example: `  r1 skills run release-notes --input '{"from": "v1.0.0"}'`,
		RunE:    func(cmd *cobra.Command, args []string) error { return a.runSkill(cmd.Context(), args[0], f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.call.Input, "input", "{}", "the input as `JSON`, or @FILE, or - for standard input")
	flags.StringArrayVar(&f.answers, "answer", nil, "the answer to a question, as `ID=VALUE`; repeatable")
	flags.StringVar(&f.record, "record", "", "write the run's effects to a `file`, for a replay or a test")
	flags.StringVar(&f.replay, "replay", "", "take every effect from a recorded `file`, and perform none")
	flags.BoolVar(&f.fresh, "fresh", false, "perform the effects even if the cache has them")
	flags.StringVar(&f.artifacts, "artifacts", "", "write the artifacts under a `folder`")
	flags.BoolVar(&f.report, "report", false, "print the cost, duration, artifacts and annotations with the output")
	flags.DurationVar(&f.call.Timeout, "timeout", invoke.DefaultTimeout, "longest time to run")
	f.models.registerOne(flags)
	sandboxFlag(cmd, &f.at.Sandbox)
	cmd.MarkFlagsMutuallyExclusive("replay", "fresh")
	return cmd
}

func findSkill(library *skill.Library, name string) (*skill.Skill, error) {
	info, err := os.Stat(name)
	if err == nil && !info.IsDir() || strings.HasSuffix(name, ".json") || strings.HasSuffix(name, ".hcl") {
		if packed := library.PackedAt(name); packed != nil { // Its path is no way round its signature.
			return packed, packed.Unusable()
		}
		return library.AddFile(name)
	}
	s, err := library.Find(name)
	if err == nil && !s.Deterministic() {
		err = fmt.Errorf("%s is a Markdown skill, which a model reads and nothing runs; "+
			"r1 skills new --from %s drafts a deterministic one", name, s.Path)
	}
	return s, err
}

func (a *app) runSkill(ctx context.Context, name string, f runFlags) (err error) {
	shelves, err := a.freshShelves(ctx)
	if err != nil {
		return err
	}
	f.call.Library = shelves.Library()
	if f.call.Skill, err = findSkill(f.call.Library, name); err != nil {
		return err
	}
	for _, other := range f.call.Library.Skills {
		if other.Broken && other.Name == name {
			a.warn(f.call.Skill.Path + " runs, since another of its name does not load: " + other.Fault())
		}
	}
	if err := a.prepareRun(&f); err != nil {
		return err
	}
	home, err := a.open(ctx)
	if err != nil {
		return err
	}
	report, err := home.Invoke(ctx, f.call, f.at)
	if err != nil {
		return err
	}
	for _, note := range report.Annotations {
		fmt.Fprintln(a.stderr, text.Line(note.String(), 2000))
	}
	switch {
	case errors.Is(report.Err, run.ErrInput) || effect.Unavailable(report.Err) || ctx.Err() != nil:
		return errors.New(report.Error)
	case report.Err != nil:
		return refusal{errors.New(report.Error)}
	}
	if err := a.keepRun(f, report); err != nil {
		return err
	}
	if f.report {
		return a.printJSON(report)
	}
	a.printed = true
	_, err = fmt.Fprintln(a.stdout, text.JSONLine(report.Output))
	return err
}

func (a *app) prepareRun(f *runFlags) (err error) {
	input := []byte(f.call.Input)
	if file, named := strings.CutPrefix(f.call.Input, "@"); named {
		input, err = disk.ReadInput(file)
	} else if f.call.Input == "-" {
		input, err = io.ReadAll(io.LimitReader(os.Stdin, graph.MaxValue))
	}
	f.call.Input = text.Decode(input)
	if err != nil {
		return fmt.Errorf("--input: %w", err)
	}
	if f.replay != "" {
		data, err := disk.ReadInput(f.replay)
		if err != nil {
			return fmt.Errorf("--replay: %w", err)
		}
		recording, err := run.ParseRecording([]byte(text.Decode(data)))
		f.call.World = recording.Player()
		if err != nil {
			return fmt.Errorf("%s: %w", f.replay, err)
		}
	}
	answers := map[string]string{}
	for _, pair := range f.answers {
		id, answer, ok := strings.Cut(pair, "=")
		answers[id] = answer
		if !ok {
			return fmt.Errorf("--answer %q: write ID=VALUE", pair)
		}
	}
	dir, err := os.Getwd()
	f.at = host.OneShot{
		Dir:     dir,
		Sandbox: f.at.Sandbox,
		Model:   a.opener(f.models),
		Answers: answers,
		Fresh:   f.fresh,
		Ask:     a.askPerson,
	}
	return err
}

func (a *app) keepRun(f runFlags, report invoke.Report) error {
	if f.record != "" {
		data, _ := json.MarshalIndent(report.Recording, "", "  ") // Its values came from JSON.
		if err := os.WriteFile(f.record, append(a.home.Blobs.Held.Redact(data), '\n'), 0o644); err != nil {
			return err
		}
	}
	for _, artifact := range report.Artifacts {
		if f.artifacts == "" {
			if !f.report {
				a.warn("the artifact " + artifact.Name + " is in the ledger; --artifacts FOLDER writes it out")
			}
		} else if err := writeUnder(f.artifacts, artifact); err != nil {
			return err
		}
	}
	return nil
}

func writeUnder(dir string, artifact run.Artifact) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return disk.WriteIn(root, artifact.Name, []byte(artifact.Content))
}
