package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/skill/prove"
	"github.com/r1/r1/libs/text"
)

type compiled struct {
	File        string           `json:"file"`
	OK          bool             `json:"ok"`
	Skill       string           `json:"skill_id,omitempty"`
	Hash        contracts.Digest `json:"ir_hash,omitempty"`
	Proof       string           `json:"proof,omitempty"`
	Error       string           `json:"error,omitempty"`
	Diagnostics []prove.Placed   `json:"diagnostics"`

	canonical []byte
}

func (a *app) compileCommand() *cobra.Command {
	var check, showIR bool
	cmd := &cobra.Command{
		Use: "compile FILE...", Short: "Prove deterministic skills, and write each one's proof beside it",
		Example: "  r1 skills compile notes.r1.hcl\n  r1 skills compile --check .r1/skills/*/skill.r1.json",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fmt.Errorf("usage: %s", cmd.UseLine())
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, and fail on a proof that is stale")
	cmd.Flags().BoolVar(&showIR, "ir", false, "write nothing, and print the canonical IR")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		var all []compiled
		for _, file := range files {
			c, err := a.compile(cmd.Context(), file, check, !check && !showIR)
			all = append(all, c)
			if err != nil {
				return err
			}
			a.showCompiled(c, showIR)
			if !c.OK {
				a.exit = exitNo
			}
		}
		switch {
		case showIR || !a.json:
			return nil
		case len(all) == 1:
			return a.printJSON(all[0])
		}
		return a.printJSON(all)
	}
	return cmd
}

func (a *app) compile(ctx context.Context, file string, check, write bool) (compiled, error) {
	c := compiled{File: file, Diagnostics: []prove.Placed{}}
	library, err := a.library(ctx)
	if err != nil {
		return c, err
	}
	s, err := library.AddFile(file)
	if _, unreadable := errors.AsType[*os.PathError](err); unreadable {
		return c, err
	}
	if err != nil {
		c.Error = err.Error()
		return c, nil //nolint:nilerr // A fault in the manifest is a result, like any diagnostic.
	}
	result, err := library.Compile(ctx, s)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return c, err
	}
	c.Skill, c.Hash, c.Diagnostics = result.Proof.Skill, result.Proof.IR, append(c.Diagnostics, result.Diagnostics...)
	if result.Program == nil {
		return c, nil
	}
	c.canonical = result.Document.Canonical
	_, missing := os.Stat(s.ProofPath())
	err = s.Manifest.Allows(result.Program)
	switch {
	case err != nil:
	case write:
		c.Proof = s.ProofPath()
		if err := errors.Join(disk.Write(c.Proof, result.Proof.Bytes()), os.Chmod(c.Proof, 0o644)); err != nil {
			return c, fmt.Errorf("cannot write the proof: %w", err)
		}
	case check && (missing == nil || s.Manifest != nil || inLibrary(file)):
		c.Proof, err = s.ProofPath(), s.Current(result)
	case check:
		a.warn(file + " has no proof yet, so it will not run; compile it without --check")
	}
	c.OK = err == nil
	if !c.OK {
		c.Error = err.Error()
	}
	return c, nil
}

func inLibrary(file string) bool {
	path, _ := filepath.Abs(file)
	return strings.Contains(path, "/.r1/skills/")
}

func (a *app) showCompiled(c compiled, showIR bool) {
	for _, d := range c.Diagnostics {
		fmt.Fprintln(a.stderr, text.Plain(d.String()))
	}
	switch {
	case c.Error != "":
		fmt.Fprintln(a.stderr, text.Plain(c.Error))
	case !c.OK:
		fmt.Fprintf(a.stderr, "%s does not compile\n", text.Line(c.File, 500))
	case showIR:
		a.printed = true
		fmt.Fprintf(a.stdout, "%s\n", c.canonical)
	case !a.json:
		fmt.Fprintf(a.stdout, "%s %s %s\n", paint(a.stdout, a.env, green, "proved"), c.Skill, c.Hash)
	}
}
