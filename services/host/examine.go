package host

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project/doctor"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/gateway/compose"
	"github.com/r1/r1/services/gateway/grants"
	"github.com/r1/r1/services/internal/workspace"
)

// Exam tries a project's commands as a mission would run them, and stores nothing but what setup made.
type Exam struct {
	*compose.Draft
	// Uncommitted lists the checkout's files that differ from HEAD, which may explain a failure.
	Uncommitted []string

	home  *Home
	repo  *git.Repository
	tree  *git.Tree
	space *workspace.Workspace
	undo  []func()
}

// Examine works out the terms that a request would have on its base, once r1.yaml is committed. The caller must Close
// the exam.
func (h *Home) Examine(ctx context.Context, req compose.Request, base *git.Tree) (*Exam, error) {
	defaults, uncommitted, err := compose.CurrentDefaults(ctx, req.Repo.Root, base)
	if err != nil {
		return nil, err
	}
	draft, err := h.Composer().Preview(ctx, req, defaults)
	if uncommitted {
		warning := defaults.Path + " is examined as it is now, but a mission reads it from HEAD; commit it"
		draft.Warnings = slices.Insert(draft.Warnings, 0, warning)
	}
	return &Exam{Draft: draft, home: h, repo: req.Repo, tree: base}, err
}

// Prepare runs setup, and returns why the exam goes on without it, if it does.
func (e *Exam) Prepare(ctx context.Context, box *sandbox.Sandbox) (notes []string, err error) {
	dir, release, err := e.home.Files().Scratch()
	if err != nil {
		return nil, err
	}
	e.undo = append(e.undo, release)
	blobs := blob.Store{Backend: blob.Dir(filepath.Join(dir, "objects")), Held: e.held()}
	if e.Spec.Base, err = e.repo.Export(ctx, blobs, e.Spec.Base, ""); err != nil {
		return nil, err
	}
	pool, err := e.home.workspaces(workspace.Config{
		Dir:      filepath.Join(dir, "pool"),
		Checkout: e.Checkout,
		Spec:     e.Spec,
		Sandbox:  box,
		Blobs:    blobs,
		By:       e.By,
		Plan:     func() contracts.Plan { return contracts.Plan{} },
	})
	if err != nil {
		return nil, err
	}
	e.undo = append(e.undo, func() { pool.Close() })

	base := e.Spec.Base
	if _, err := pool.Mirror(ctx, []contracts.Digest{base.Pack}); err != nil {
		return nil, err
	}
	if e.space, err = pool.Open(ctx, workspace.Request{Head: base, Tree: base.Tree, SetupOn: base}); err != nil {
		return nil, err
	}
	e.undo = append(e.undo, e.space.Close)
	return e.space.Notes, nil
}

func (e *Exam) held() secret.Held { return grants.Held(e.home.Env, e.Spec, e.Checkout) }

// Close deletes the exam's files.
func (e *Exam) Close() {
	for _, undo := range slices.Backward(e.undo) {
		undo()
	}
}

// Tried is how a command ended.
type Tried struct {
	Exit   int
	Output string
}

const examOutput = 256 << 10

// Inside runs a check in the sandbox, once the exam is prepared.
func (e *Exam) Inside(ctx context.Context, c contracts.Check) (Tried, error) {
	defer e.space.Quiet()
	out := text.Capture{Limit: examOutput}
	timeout := cmp.Or(time.Duration(c.Seconds*float64(time.Second)), 20*time.Minute)
	result, err := e.space.Run(ctx, sandbox.Command{Script: c.Command, Timeout: timeout, Output: &out})
	return Tried{result.Exit, out.String()}, err
}

// Outside runs a check in the user's checkout, unconfined, as they would themselves.
func (e *Exam) Outside(ctx context.Context, c contracts.Check) (Tried, error) {
	out := text.Capture{Limit: examOutput}
	shell, _ := exec.LookPath("bash")
	cmd := exec.CommandContext(ctx, cmp.Or(shell, "sh"), "-c", c.Command)
	cmd.Dir, cmd.Env = e.Checkout, e.home.Env
	cmd.Stdout, cmd.Stderr = &out, &out
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	if ctx.Err() != nil {
		return Tried{}, context.Cause(ctx)
	}
	if cmd.ProcessState == nil {
		return Tried{}, err
	}
	return Tried{cmd.ProcessState.ExitCode(), e.held().RedactText(out.String())}, nil
}

// Explain lists the ways in which the sandbox differs that may lie behind a command's output.
func (e *Exam) Explain(ctx context.Context, command, output string) []string {
	return doctor.Explain(text.Plain(output), e.outside(ctx, command))
}

// ExplainSetup is Explain for setup, which has a proxy and secrets that checks lack.
func (e *Exam) ExplainSetup(ctx context.Context, output string) []string {
	o := e.outside(ctx, strings.Join(e.Spec.Setup.Commands, "\n"))
	o.Setup = true
	return doctor.Explain(text.Plain(output), o)
}

func (e *Exam) outside(ctx context.Context, command string) doctor.Outside {
	granted := slices.Concat(e.Spec.Env, e.Spec.SetupSecrets)
	for _, registry := range e.Spec.Registries {
		granted = append(granted, registry.Token)
	}
	o := doctor.Outside{
		Mentioned: func(word string) bool {
			files, _ := e.tree.Mentioning(ctx, word)
			return strings.Contains(command, word) || slices.ContainsFunc(files, func(f string) bool {
				return !strings.HasSuffix(f, "ignore") && !strings.HasSuffix(f, ".md") && !strings.HasPrefix(f, ".github/")
			})
		},
		Program: func(name string) string { path, _ := exec.LookPath(name); return path },
		Hidden: func(path string) bool {
			_, err := os.Lstat(path)
			return err == nil && e.space != nil && !strings.HasPrefix(path, e.home.Dir) && e.fails(ctx, `test -r "$1"`, path)
		},
		Listening: func(port string) bool {
			l, err := net.Listen("tcp", "127.0.0.1:"+port)
			if err == nil {
				l.Close()
			}
			granted := func(endpoint string) bool { return strings.HasSuffix(endpoint, ":"+port) }
			return errors.Is(err, syscall.EADDRINUSE) && !slices.ContainsFunc(e.Spec.Endpoints, granted)
		},
	}
	for _, kv := range e.home.Env {
		name, _, _ := strings.Cut(kv, "=")
		inside := name == "PATH" || name == "HOME"
		if e.space != nil {
			inside = e.space.Getenv(name) != ""
		}
		if !inside && !slices.Contains(granted, name) {
			o.Variables = append(o.Variables, name)
		}
	}
	_, ignored, _ := e.repo.Ignored(ctx) // Without a list there is only less to say.
	o.Ignored = slices.DeleteFunc(ignored[:min(len(ignored), 200)], func(file string) bool {
		return slices.Contains(e.Spec.Files, file)
	})
	o.Uncommitted = e.Uncommitted
	return o
}

func (e *Exam) fails(ctx context.Context, script string, args ...string) bool {
	result, err := e.space.Run(ctx, sandbox.Command{Script: script, Args: args, Timeout: time.Minute, Output: io.Discard})
	return err == nil && result.Exit != 0
}
