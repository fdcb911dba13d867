// Package git moves git objects between the user's repository, a mission's
// private mirror and fresh checkouts. It never opens a repository that a
// sandboxed process could have written to.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// runner runs git in one directory with one environment.
type runner struct {
	dir string
	env []string
}

func (r runner) with(env ...string) runner { return runner{dir: r.dir, env: slices.Concat(r.env, env)} }

// words returns the words of a fixed command, and then arguments that stay whole whatever they hold.
func words(command string, args ...string) []string { return append(strings.Fields(command), args...) }

// stream runs git, and returns what it said on standard error if it fails.
func (r runner) stream(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env = r.dir, r.env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, &stderr
	// Ctrl-C is r1's to handle. Git's helpers must end with it, or they would hold its pipes open.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("git is not on PATH; install it")
	}
	for args[0] == "-c" {
		args = args[2:]
	}
	return fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(stderr.String()), err)
}

// raw returns git's output unchanged.
func (r runner) raw(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := r.stream(ctx, nil, &out, args...)
	return out.String(), err
}

// run returns git's output without its last newline.
func (r runner) run(ctx context.Context, args ...string) (string, error) {
	out, err := r.raw(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// list returns output whose items end in NUL.
func (r runner) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.raw(ctx, args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), err
}

func (r runner) has(ctx context.Context, object string) bool {
	return r.stream(ctx, nil, nil, "cat-file", "-e", object) == nil
}

// pack writes the objects that rev-list finds for the arguments.
func (r runner) pack(ctx context.Context, out io.Writer, revisions ...string) error {
	objects, err := r.objects(ctx, revisions...)
	if err != nil {
		return err
	}
	// Without padding, glibc gives its heap back after each object.
	padded := r.with("MALLOC_TOP_PAD_=2000000")
	// Looking for new deltas would be most of its time.
	return padded.stream(ctx, strings.NewReader(objects), out, "pack-objects", "--quiet", "--stdout", "--window=0")
}

// objects lists, one to a line, what some revisions reach.
func (r runner) objects(ctx context.Context, revisions ...string) (string, error) {
	return r.raw(ctx, append(words("rev-list --objects --no-object-names", revisions...), "--")...)
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return 0
}

// piped returns a reader of what write writes. Closing it ends write.
func piped(write func(io.Writer) error) io.ReadCloser {
	r, w := io.Pipe()
	go func() { w.CloseWithError(write(w)) }()
	return r
}
