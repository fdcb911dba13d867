package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/worker"
)

// ReadArgs are the arguments of read_file.
type ReadArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line, from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"number of lines"`
}

// ReadDescription describes read_file.
const ReadDescription = "Read a text file. A long one comes in pages."

// Page returns the part of a file that args ask for, as far as it fits.
func Page(content string, args ReadArgs) Output {
	if strings.Contains(content[:min(len(content), 8000)], "\x00") {
		return Failure("%s is binary (%d bytes).", args.Path, len(content))
	}
	lines := strings.SplitAfter(strings.TrimSuffix(content, "\n"), "\n")
	first := max(1, args.Offset)
	if first > len(lines) {
		return Failure("%s has only %s.", args.Path, text.Count(len(lines), "line"))
	}
	var page strings.Builder
	next := first
	for ; next <= len(lines) && page.Len() < MaxOutput && (args.Limit <= 0 || next-first < args.Limit); next++ {
		page.WriteString(text.Ends(lines[next-1], MaxOutput/4))
	}
	if next <= len(lines) {
		fmt.Fprintf(&page, "[Lines %d to %d of %d. Go on with offset %d.]", first, next-1, len(lines), next)
	} else if strings.HasSuffix(content, "\n") {
		page.WriteString("\n")
	}
	out := Output{Text: cmp.Or(strings.ToValidUTF8(page.String(), string(utf8.RuneError)), "[The file is empty.]")}
	if !utf8.ValidString(page.String()) {
		out.Raw = page.String()
	}
	return out
}

type searchArgs struct {
	Pattern string `json:"pattern" jsonschema:"extended regular expression"`
	Path    string `json:"path,omitempty" jsonschema:"directory or glob to search in"`
}

type listArgs struct {
	Path string `json:"path,omitempty" jsonschema:"directory"`
}

const searchLimit = 30 * time.Second

// Tree returns a tree of the job's repository.
func Tree(ctx context.Context, j *worker.Job, id string) (*git.Tree, error) {
	mirror, err := j.Mirror(ctx)
	if err != nil {
		return nil, err
	}
	return mirror.Tree(ctx, id)
}

// Readers returns tools that read a git tree, and can neither change nor run anything.
func Readers(tree *git.Tree) []Tool {
	read := func(ctx context.Context, _ string, args ReadArgs) (Output, error) {
		content, err := tree.Read(ctx, path.Clean(args.Path))
		if err != nil {
			return Failure("%v", err), context.Cause(ctx)
		}
		return Page(content, args), nil
	}
	search := func(ctx context.Context, _ string, args searchArgs) (Output, error) {
		limited, cancel := context.WithTimeoutCause(ctx, searchLimit, errors.New("the search took too long"))
		defer cancel()
		found := text.Capture{Limit: MaxOutput}
		if err := tree.Grep(limited, &found, args.Pattern, args.Path); err != nil {
			return Failure("%v", err), context.Cause(ctx)
		}
		return Output{Text: cmp.Or(text.Plain(found.String()), "No match.")}, nil
	}
	list := func(_ context.Context, _ string, args listArgs) (Output, error) {
		return Output{Text: cmp.Or(Outline(tree.Files, args.Path, MaxOutput), "No files.")}, nil
	}
	return []Tool{
		NewTool("read_file", ReadDescription, read),
		NewTool("search", "Find the lines that match a pattern.", search),
		NewTool("list_files", "List the files under a directory.", list),
	}
}

// Outline lists the paths under a directory in about limit bytes, folding the deepest into counts.
func Outline(files git.Files, under string, limit int) (outline string) {
	prefix := strings.TrimPrefix(path.Clean("/"+under)+"/", "/")
	if prefix == "/" {
		prefix = ""
	}
	paths := files.Paths()
	for depth := 8; depth >= 1; depth-- {
		var names []string
		folded := map[string]int{}
		for _, p := range paths {
			rest, ok := strings.CutPrefix(p, prefix)
			if parts := strings.SplitAfterN(rest, "/", depth+1); ok && len(parts) <= depth {
				names = append(names, p)
			} else if dir := strings.TrimSuffix(p, parts[len(parts)-1]); ok {
				folded[dir]++
				if folded[dir] == 1 {
					names = append(names, dir)
				}
			}
		}
		for i, name := range names {
			if n := folded[name]; n > 0 {
				names[i] += " (" + text.Count(n, "file") + ")"
			}
		}
		outline = text.Plain(strings.Join(names, "\n"))
		if len(outline) <= limit {
			break
		}
	}
	return text.Ends(outline, limit)
}
