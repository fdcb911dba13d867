package hook

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/git/diff"
	"github.com/r1/r1/libs/project/harness"
)

// Limits on reading untracked files, which may be anything.
const (
	maxUntracked      = 200
	maxUntrackedBytes = 256 << 10
)

// changes returns what differs from a commit, untracked files included. What git cannot tell is left out.
func changes(ctx context.Context, repo *git.Repository, base string) (files []diff.Change) {
	if repo == nil {
		return nil
	}
	listed := make(chan []string, 1)
	go func() { names, _ := repo.Untracked(ctx); listed <- names }()
	if base != "" {
		patch, _ := repo.Diff(ctx, base)
		files, _ = diff.Parse(patch)
	}
	read := 0
	for _, name := range <-listed {
		f, path := diff.Change{Path: name}, filepath.Join(repo.Root, name)
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			f.Patch = fmt.Sprint(info.Size())
			if harness.IsProductCode(name) && info.Size() < maxUntrackedBytes && read < maxUntracked {
				content, _ := os.ReadFile(path)
				f, read = diff.New(name, string(content)), read+1
			}
		}
		files = append(files, f)
	}
	return files
}

// agentsOwn reports whether a path holds an agent's settings, which are no work.
func agentsOwn(path string) bool {
	return strings.HasPrefix(path, ".claude/") || strings.HasPrefix(path, ".codex/")
}

// started returns the first time in a transcript, or the zero time.
func started(transcript string) time.Time {
	f, err := os.Open(transcript)
	if err != nil {
		return time.Time{}
	}
	defer f.Close()
	for lines := bufio.NewScanner(io.LimitReader(f, 1<<20)); lines.Scan(); {
		var entry struct{ Timestamp time.Time }
		if json.Unmarshal(lines.Bytes(), &entry) == nil && !entry.Timestamp.IsZero() {
			return entry.Timestamp
		}
	}
	return time.Time{}
}

// lastSaid takes the last message from the transcript, for the versions of Claude Code that do not send it.
func lastSaid(in Input) string {
	const tail = 512 << 10
	f, err := os.Open(in.Transcript)
	if err != nil {
		return ""
	}
	defer f.Close()
	if info, err := f.Stat(); in.Message != "" || err != nil {
		return ""
	} else if info.Size() > tail {
		_, _ = f.Seek(-tail, io.SeekEnd) // At worst it is read from the start.
	}
	data, _ := io.ReadAll(io.LimitReader(f, tail))
	for _, line := range slices.Backward(bytes.Split(data, []byte("\n"))) {
		var entry struct {
			Type    string
			Message struct{ Content []struct{ Text string } }
		}
		if json.Unmarshal(line, &entry) == nil && entry.Type == "assistant" {
			said := ""
			for _, part := range entry.Message.Content {
				said += part.Text + "\n"
			}
			return said
		}
	}
	return ""
}
