// Package compile is the command that proves skills. Both r1 skills compile and r1-skill-compile run it.
package compile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/skill/prove"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/tools/internal/terminal"
)

// Compiler is one run of the command.
type Compiler struct {
	Env            settings.Environ
	Stdout, Stderr io.Writer
	JSON           bool

	check, showIR bool
}

// Command returns the command, with its own flags. The program's run completes the compiler, and calls Prove.
func Command(run func(ctx context.Context, c Compiler, files []string) error) *cobra.Command {
	var c Compiler
	cmd := &cobra.Command{
		Use:     "compile FILE...",
		Short:   "Prove deterministic skills, and write each one's proof beside it",
		Example: "  r1 skills compile notes.r1.hcl\n  r1 skills compile --check .r1/skills/*/skill.r1.json",
		RunE: func(cmd *cobra.Command, files []string) error {
			if len(files) == 0 {
				return fmt.Errorf("usage: %s", cmd.UseLine())
			}
			return run(cmd.Context(), c, files)
		},
	}
	cmd.Flags().BoolVar(&c.check, "check", false, "write nothing, and fail on a proof that is stale")
	cmd.Flags().BoolVar(&c.showIR, "ir", false, "write nothing, and print the canonical IR")
	return cmd
}

// AddConstitutionFlag lets a command, and those under it, name the policy on skills.
func AddConstitutionFlag(cmd *cobra.Command, env *settings.Environ) {
	const usage = "the policy `file` (default: $R1_CONSTITUTION, or your constitution.yaml)"
	cmd.PersistentFlags().Func("constitution", usage, func(path string) error {
		*env = append(*env, "R1_CONSTITUTION="+path)
		return nil
	})
}

type outcome struct {
	File        string           `json:"file"`
	OK          bool             `json:"ok"`
	Skill       string           `json:"skill_id,omitempty"`
	Hash        contracts.Digest `json:"ir_hash,omitempty"`
	Proof       string           `json:"proof,omitempty"`
	Error       string           `json:"error,omitempty"`
	Diagnostics []prove.Placed   `json:"diagnostics"`

	canonical []byte
}

// Prove compiles some files, prints the results, and reports whether all are proved.
func (c Compiler) Prove(ctx context.Context, files []string) (proved bool, err error) {
	var all []outcome
	proved = true
	for _, file := range files {
		o, err := c.compile(ctx, file)
		if err != nil {
			return false, err
		}
		c.show(o)
		all = append(all, o)
		proved = proved && o.OK
	}
	switch {
	case c.showIR || !c.JSON:
		return proved, nil
	case len(all) == 1:
		return proved, terminal.WriteJSON(c.Stdout, all[0])
	}
	return proved, terminal.WriteJSON(c.Stdout, all)
}

func (c Compiler) compile(ctx context.Context, file string) (outcome, error) {
	o := outcome{File: file, Diagnostics: []prove.Placed{}}
	shelves, err := install.Here(ctx, c.Env)
	if err != nil {
		return o, err
	}
	library := shelves.Library()
	s, err := library.AddFile(file)
	if _, unreadable := errors.AsType[*os.PathError](err); unreadable {
		return o, err
	}
	if err != nil {
		o.Error = err.Error()
		return o, nil //nolint:nilerr // A fault in the manifest is a result, like any diagnostic.
	}
	result, err := library.Compile(ctx, s)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return o, err
	}
	o.Skill, o.Hash = result.Proof.Skill, result.Proof.IR
	o.Diagnostics = append(o.Diagnostics, result.Diagnostics...)
	if result.Program == nil {
		return o, nil
	}
	o.canonical = result.Document.Canonical
	_, missing := os.Stat(s.ProofPath())
	fault := s.Manifest.Allows(result.Program)
	switch {
	case fault != nil:
	case !c.check && !c.showIR:
		o.Proof = s.ProofPath()
		if err := disk.WriteMode(o.Proof, result.Proof.Bytes(), 0o644); err != nil {
			return o, fmt.Errorf("cannot write the proof: %w", err)
		}
	case c.check && (missing == nil || s.Manifest != nil || inLibrary(file)):
		o.Proof, fault = s.ProofPath(), s.Current(result)
	case c.check:
		terminal.Warn(c.Stderr, c.Env, file+" has no proof yet, so it will not run; compile it without --check")
	}
	o.OK = fault == nil
	if fault != nil {
		o.Error = fault.Error()
	}
	return o, nil
}

func inLibrary(file string) bool {
	path, _ := filepath.Abs(file)
	return strings.Contains(path, "/.r1/skills/")
}

func (c Compiler) show(o outcome) {
	for _, d := range o.Diagnostics {
		fmt.Fprintln(c.Stderr, text.Plain(d.String()))
	}
	switch {
	case o.Error != "":
		fmt.Fprintln(c.Stderr, text.Plain(o.Error))
	case !o.OK:
		fmt.Fprintf(c.Stderr, "%s does not compile\n", text.Line(o.File, 500))
	case c.showIR:
		fmt.Fprintf(c.Stdout, "%s\n", o.canonical)
	case !c.JSON:
		fmt.Fprintln(c.Stdout, terminal.Paint(c.Stdout, c.Env, terminal.Green, "proved"), o.Skill, o.Hash)
	}
}
