package skill

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/prove"
	"github.com/r1/r1/libs/text"
)

// Limits on the files that come with Markdown skills into a mission: on each, and on all.
const (
	maxResource  = 512 << 10
	maxResources = 32 << 20
)

// Freeze returns some skills, and all that they call, as one blob's bytes. The earlier ones have first claim on room
// for their files.
func (l *Library) Freeze(skills []*Skill) []byte {
	frozen := Library{Constitution: l.Constitution, Suggested: l.Suggested}
	seen, room := map[string]bool{}, maxResources
	for queue := slices.Clone(skills); len(queue) > 0; queue = queue[1:] {
		s := *queue[0]
		if seen[s.Name] {
			continue
		}
		seen[s.Name] = true
		s.Files = map[string]string{}
		files, callees := s.needs()
		for _, name := range callees {
			if callee, err := l.Find(name); err == nil {
				queue = append(queue, callee)
			}
		}
		for _, name := range files {
			limit := min(maxResource, room)
			if !s.Deterministic() && s.folder.Size(name) > int64(limit) {
				continue
			}
			switch data, err := s.folder.Read(name); {
			case err != nil:
			case s.Deterministic():
				s.Files[name] = text.Decode(data)
			case len(data) <= limit && utf8.Valid(data) && !bytes.Contains(data, []byte{0}):
				s.Files[name] = string(data)
				room -= len(data)
			}
		}
		frozen.Skills = append(frozen.Skills, &s)
	}
	data, _ := json.Marshal(frozen) // Its parts came from JSON.
	return data
}

// needs lists the files that a skill needs besides its text, and the skills that it calls.
func (s *Skill) needs() (files, callees []string) {
	if !s.Deterministic() {
		for _, file := range s.folder.Files {
			if !isMarkdown(file.Name) && !strings.HasPrefix(path.Base(file.Name), ".") {
				files = append(files, file.Name)
			}
		}
		return files, nil
	}
	for _, key := range s.depends() {
		if name, ok := strings.CutPrefix(key, prove.CalleePrefix); ok {
			callees = append(callees, name)
		} else {
			files = append(files, path.Join(path.Dir(s.IR), strings.TrimPrefix(key, prove.FilePrefix)))
		}
	}
	return append(files, s.IR, s.Proof), callees
}

// depends returns what a proof of the graph depends on. A stored one saves parsing, but a callee need not have one.
func (s *Skill) depends() []string {
	var proof prove.Proof
	data, _ := s.folder.Read(s.Proof)
	if text.UnmarshalJSON(data, &proof) == nil && proof.IR == s.Digest && proof.Analyzer == prove.Version {
		return graph.Names(proof.Depends)
	}
	source, _ := s.folder.Read(s.IR) // Using the skill reports one that cannot be read.
	return prove.Depends(graph.Parse(s.IR, source).Skill)
}

// Calls reports whether a deterministic skill calls any other.
func (s *Skill) Calls() bool {
	_, callees := s.needs()
	return callees != nil
}

// Thaw reads a frozen library.
func Thaw(ctx context.Context, blobs blob.Store, d contracts.Digest) (*Library, error) {
	var frozen Library
	if d != "" {
		if err := blobs.GetJSON(ctx, d, &frozen); err != nil {
			return nil, err
		}
	}
	return frozen.thawed(), nil
}

func (l *Library) thawed() *Library {
	live := &Library{Constitution: l.Constitution, Suggested: l.Suggested}
	for _, s := range l.Skills {
		s.Path, s.folder = s.Name, folder.Of(s.Name, s.Files)
		live.add(s)
	}
	return live
}

// Read returns a Markdown skill's text with a list of its other files, or else one of those.
func (s *Skill) Read(file string) (string, error) {
	var others []string
	if !s.Deterministic() {
		others, _ = s.needs()
	}
	file = path.Clean(file)
	switch {
	case (file == "." || isMarkdown(file)) && others == nil:
		return s.Text, nil
	case file == "." || isMarkdown(file):
		return s.Text + "\n\nIts other files, which can be loaded by name: " + text.Some(others, 100), nil
	case !slices.Contains(others, file):
		return "", fmt.Errorf("the skill %s has no text file %q; it has %q", s.Name, file, text.Some(others, 30))
	}
	data, err := s.folder.Read(file)
	return text.Decode(data), err
}
