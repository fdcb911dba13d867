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
	frozen, seen, room := Library{Constitution: l.Constitution, Suggested: l.Suggested}, map[string]bool{}, maxResources
	for skills = slices.Clone(skills); len(skills) > 0; skills = skills[1:] {
		s := *skills[0]
		if seen[s.Name] {
			continue
		}
		seen[s.Name], s.Files = true, map[string]string{}
		for _, name := range s.needs(func(callee string) {
			if found, err := l.Find(callee); err == nil {
				skills = append(skills, found)
			}
		}) {
			if !s.Deterministic() && s.folder.Size(name) > int64(min(maxResource, room)) {
				continue
			}
			if data, err := s.folder.Read(name); err == nil && s.Deterministic() {
				s.Files[name] = text.Decode(data)
			} else if err == nil && len(data) <= min(maxResource, room) && utf8.Valid(data) && !bytes.Contains(data, []byte{0}) {
				s.Files[name], room = string(data), room-len(data)
			}
		}
		frozen.Skills = append(frozen.Skills, &s)
	}
	data, _ := json.Marshal(frozen) // Its parts came from JSON.
	return data
}

// needs lists the files that a skill needs besides its text, and visits its callees.
func (s *Skill) needs(callee func(name string)) (files []string) {
	if !s.Deterministic() {
		for _, file := range s.folder.Files {
			if !isMarkdown(file.Name) && !strings.HasPrefix(path.Base(file.Name), ".") {
				files = append(files, file.Name)
			}
		}
		return files
	}
	for _, key := range s.depends() {
		if name, ok := strings.CutPrefix(key, prove.CalleePrefix); ok {
			callee(name)
		} else {
			files = append(files, path.Join(path.Dir(s.IR), strings.TrimPrefix(key, prove.FilePrefix)))
		}
	}
	return append(files, s.IR, s.Proof)
}

// depends returns what a proof of the graph depends on. A stored one saves parsing, but a callee need not have one.
func (s *Skill) depends() []string {
	var proof prove.Proof
	data, _ := s.folder.Read(s.Proof)
	if json.Unmarshal([]byte(text.Decode(data)), &proof) == nil && proof.IR == s.Digest && proof.Analyzer == prove.Version {
		return graph.Names(proof.Depends)
	}
	source, _ := s.folder.Read(s.IR) // Using the skill reports one that cannot be read.
	return prove.Depends(graph.Parse(s.IR, source).Skill)
}

// Calls reports whether a deterministic skill calls any other.
func (s *Skill) Calls() bool {
	return slices.ContainsFunc(s.depends(), func(key string) bool { return strings.HasPrefix(key, prove.CalleePrefix) })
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
		others = s.needs(nil)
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
