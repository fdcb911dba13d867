package effect

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/libs/text"
)

// Exited is how a command ended.
type Exited struct {
	Code           int
	Stdout, Stderr string
}

// notFound is the exit code of a shell that lacks a program.
const notFound = 127

func (h Host) command(ctx context.Context, e run.Effect) (graph.Value, error) {
	may := e.Program.Capabilities
	end, err := h.Stage.Run(ctx, may, e.Args)
	if err != nil {
		return nil, err
	}
	if end.Code == 0 || e.AllowFailure {
		return readable(e, e.Args[0], graph.Record{"exit_code": end.Code, "stdout": end.Stdout, "stderr": end.Stderr})
	}
	said := strings.TrimSpace(text.Plain(cmp.Or(end.Stderr, end.Stdout)))
	err = fmt.Errorf("%s exited with code %d: %s", e.Args[0], end.Code, text.Ends(said, 2000))
	if len(may.FS.Read) == 0 {
		err = fmt.Errorf("%w (a command sees only the files under fs.read_paths, and there are none)", err)
	}
	if i := slices.IndexFunc(may.FS.Write, filepath.IsAbs); i >= 0 {
		err = fmt.Errorf("%w (only fs_write can write to an absolute path such as %s)", err, may.FS.Write[i])
	}
	if end.Code == notFound {
		return nil, environment(err)
	}
	return nil, err
}

// execScript is all that the shell reads. Its first argument is the folder to run in.
const execScript = `cd "$1" && shift && exec "$@" 2>"$TMPDIR/r1-stderr"`

// execute runs a program in a folder of a sandbox, whose temporary folder the host sees at tmp.
func execute(ctx context.Context, in *sandbox.Session, tmp, dir string, args []string) (Exited, error) {
	out := &limited{}
	result, err := in.Run(ctx, sandbox.Command{Script: execScript, Args: append([]string{dir}, args...), Output: out})
	if out.full {
		return Exited{}, fmt.Errorf("the output of %s is over the limit of %d MiB", args[0], maxBytes>>20)
	}
	if err != nil {
		return Exited{}, environment(err)
	}
	root, err := os.OpenRoot(tmp)
	if err != nil {
		return Exited{}, err
	}
	defer root.Close()
	stderr, _ := disk.ReadFile(root, "r1-stderr", maxBytes) // The command may have removed it.
	return Exited{result.Exit, out.String(), string(stderr)}, nil
}

type limited struct {
	strings.Builder
	full bool
}

func (l *limited) Write(p []byte) (int, error) {
	l.full = l.Len()+len(p) > maxBytes
	if l.full {
		return 0, graph.ErrTooLarge
	}
	return l.Builder.Write(p)
}
