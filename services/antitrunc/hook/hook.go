package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/checklist"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/git/diff"
	"github.com/r1/r1/libs/phrase"
	"github.com/r1/r1/libs/text"
)

// Input is what an agent sends its Stop hook.
type Input struct {
	Session    string `json:"session_id"`
	Dir        string `json:"cwd"`
	Transcript string `json:"transcript_path"`
	// Active is true if the agent is already going on because a hook told it to.
	Active  bool   `json:"stop_hook_active"`
	Message string `json:"last_assistant_message"`
}

// Hook is the hook's settings.
type Hook struct {
	// State is a folder for what it remembers. Plan may be empty, or relative to the repository's root.
	State, Plan string
	Env         []string
}

// Answer decides on one stop. An error beside a decision means that the hook could not remember it.
func (h Hook) Answer(ctx context.Context, in Input) (Answer, error) {
	said := make(chan phrase.Matches, 1)
	go func() { said <- phrase.Scan(cmp.Or(in.Message, lastSaid(in))) }()
	dir := cmp.Or(in.Dir, ".")
	repo := git.Around(dir, h.Env) // Outside a repository there are only the words and the boxes to go by.
	if repo != nil {
		dir = repo.Root
	}
	file := h.planFile(dir, in.Dir)
	id := contracts.DigestOf(fmt.Append(nil, in.Session, "\n", dir, "\n", h.Plan))
	path := filepath.Join(h.State, id.Hex()[:32]+".json")
	s, known := load(path)
	if !known {
		s = &session{Version: 1}
	} else if !in.Active && (s.Blocks == 0 || time.Since(modified(path)) > time.Minute) {
		s.turn = turn{}
	}
	var reading sync.WaitGroup
	var files []diff.Change
	tracked := false
	reading.Go(func() {
		if !known && repo != nil {
			s.Base = repo.HeadAt(ctx, started(in.Transcript))
			reading.Go(func() { s.Plan, tracked = committed(ctx, repo, s.Base, file) })
		}
		files = changes(ctx, repo, s.Base)
	})
	current, now, unreadable := h.readPlan(file)
	reading.Wait()
	if !known && !tracked {
		s.Plan = current
	}
	first := now
	if s.Plan != current {
		first, _ = checklist.Parse(file, []byte(s.Plan))
	}
	isNoWork := func(f diff.Change) bool { return agentsOwn(f.Path) || filepath.Join(dir, f.Path) == file }
	files = slices.DeleteFunc(files, isNoWork)
	at := observe(first, now, files, current)
	at.lapses = slices.DeleteFunc(at.lapses, func(l checklist.Lapse) bool { return l.Hollow && repo == nil })
	at.said = <-said
	if len(at.lapses) == 0 {
		at.unreadable = unreadable
	}
	// Its earlier challenge may have been forgotten.
	s.Challenged = s.Challenged || in.Active && !known && len(at.lapses) == 0
	answer := s.decide(at)
	if answer.Decision != Blocked {
		s.turn = turn{}
	}
	// The user sees the plan now, and may have been the one to edit it.
	if answer.Decision == gaveUp && unreadable == nil {
		s.Plan = current
	}
	err := save(path, s)
	if !known {
		h.forgetOld()
	}
	if err != nil && in.Active { // With no memory there is no cap, so one block must do.
		answer.Decision = gaveUp
	}
	return answer, err
}

func exists(path string) bool { return !modified(path).IsZero() }

func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// planFile returns the plan's real path. A relative one starts from the root, unless only the agent's folder has it.
func (h Hook) planFile(root, cwd string) string {
	file := h.Plan
	if !filepath.IsAbs(file) {
		file = filepath.Join(root, h.Plan)
		if !exists(file) && exists(filepath.Join(cwd, h.Plan)) {
			file = filepath.Join(cwd, h.Plan)
		}
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil {
		return filepath.Join(dir, filepath.Base(file))
	}
	return file
}

func (h Hook) readPlan(file string) (content string, p checklist.Plan, err error) {
	if h.Plan == "" {
		return "", p, nil
	}
	data, err := disk.ReadInput(file)
	if err != nil {
		return "", p, fmt.Errorf("the plan cannot be read: %w", err)
	}
	p, err = checklist.Parse(h.Plan, data)
	return text.Decode(data), p, err
}

// committed returns the plan as a commit has it, and whether it does.
func committed(ctx context.Context, repo *git.Repository, commit, file string) (string, bool) {
	path := repo.Relative(file)
	if commit == "" || path == "" || path == "." {
		return "", false
	}
	content, ok := repo.Show(ctx, commit, path)
	return text.Decode([]byte(content)), ok
}

func observe(first, now checklist.Plan, files []diff.Change, state string) stop {
	for _, f := range files {
		state += string(contracts.DigestOf([]byte(f.Path + f.Patch)))
	}
	return stop{
		lapses: checklist.Lapses(first, now, diff.Paths(files)), files: contracts.DigestOf([]byte(state)),
		stubs: slices.DeleteFunc(diff.Unfinished(files), func(hit diff.Hit) bool { return hit.Weak }),
	}
}

func load(path string) (s *session, known bool) {
	data, err := os.ReadFile(path)
	known = err == nil && json.Unmarshal(data, &s) == nil && s != nil
	return s, known
}

// save does not sync: a session that is forgotten only starts its count again.
func save(path string, s *session) error {
	data, _ := json.Marshal(s) // Strings and numbers encode.
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		return fmt.Errorf("the hook cannot keep its count, so it blocks only once: %w", err)
	}
	return nil
}

// forgetOld looks at a few sessions each time, which keeps up since each time adds one.
func (h Hook) forgetOld() {
	entries, _ := os.ReadDir(h.State)
	rand.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
	for _, entry := range entries[:min(len(entries), 8)] {
		if path := filepath.Join(h.State, entry.Name()); time.Since(modified(path)) > 14*24*time.Hour {
			_ = os.Remove(path)
		}
	}
}
