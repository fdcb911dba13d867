package prove

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/text"
)

// Version changes when a proof by an earlier analyzer must no longer be believed.
const Version = "r1-analyzer/1"

// Proof binds a skill, a policy and an analyzer. It has no time or path in it, so the same inputs give the same bytes.
type Proof struct {
	Skill        string           `json:"skill_id"`
	Version      int              `json:"skill_version"`
	IR           contracts.Digest `json:"ir_hash"`
	Analyzer     string           `json:"analyzer_version"`
	Constitution contracts.Digest `json:"constitution_hash"`
	// Depends has each skill that is called, and each file that a test reads.
	Depends map[string]contracts.Digest `json:"depends_on,omitempty"`
	Checks  []Check                     `json:"checks"`
}

// The starts of the keys in Depends.
const (
	CalleePrefix = "skill:"
	FilePrefix   = "file:"
)

// Depends returns the keys that a skill's proof would have in Depends, without proving it.
func Depends(s *graph.Skill) []string {
	if s == nil {
		return nil
	}
	keys := map[string]bool{}
	for _, n := range s.Graph.Nodes {
		for ; n != nil; n = n.Config.Node {
			if n.Kind == graph.SkillCall {
				keys[CalleePrefix+n.Config.Skill] = true
			}
		}
	}
	for _, t := range s.Tests {
		for _, name := range []string{t.Recording, t.Match} {
			if filepath.IsLocal(name) {
				keys[FilePrefix+filepath.Clean(name)] = true
			}
		}
	}
	return graph.Names(keys)
}

// Check is how a stage ended.
type Check struct {
	Stage       string       `json:"stage"`
	Passed      bool         `json:"passed"`
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
}

// ProofPath returns where the proof of a skill's file belongs.
func ProofPath(source string) string {
	return strings.TrimSuffix(strings.TrimSuffix(source, ".json"), ".hcl") + ".proof.json"
}

// Bytes returns the proof's file.
func (p Proof) Bytes() []byte {
	data, _ := json.MarshalIndent(p, "", "  ") // Strings and numbers encode.
	return append(data, '\n')
}

// essence is what a caller's proof depends on, under any policy.
func (p Proof) essence() []byte { return Proof{IR: p.IR, Depends: p.Depends}.Bytes() }

// Matches returns nil if a stored proof says what this fresh one does. With anyPolicy, it may have been made under
// another constitution.
func (p Proof) Matches(stored []byte, anyPolicy bool) error {
	var old Proof
	err := text.UnmarshalJSON(stored, &old)
	switch {
	case err != nil:
		return errors.New("it cannot be read")
	case old.Analyzer != p.Analyzer:
		return fmt.Errorf("it was made by the analyzer %q, and this is %q", old.Analyzer, p.Analyzer)
	case old.IR != p.IR:
		return errors.New("the skill has changed since")
	case old.Constitution != p.Constitution && !anyPolicy:
		return errors.New("it was made under another constitution")
	case !maps.Equal(old.Depends, p.Depends):
		return errors.New("a skill that it calls, or a file that its tests read, has changed since")
	case old.Skill != p.Skill || old.Version != p.Version || !reflect.DeepEqual(old.Checks, p.Checks):
		return errors.New("it has been edited")
	}
	return nil
}
