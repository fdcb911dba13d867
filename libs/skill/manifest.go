package skill

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/prove"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/libs/text"
)

const manifestFile = "manifest.json"

// Manifest is what a skill says of itself, and is held to.
type Manifest struct {
	Name         string          `json:"name"`
	Version      string          `json:"version"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	WhenToUse    []string        `json:"whenToUse,omitempty"`
	WhenNotToUse []string        `json:"whenNotToUse,omitempty"`
	Flags        *struct {
		MutatesState    bool `json:"mutatesState"`
		RequiresNetwork bool `json:"requiresNetwork"`
	} `json:"behaviorFlags,omitempty"`
	RecommendedFor []string `json:"recommendedFor,omitempty"`
	UseIR          bool     `json:"useIR,omitempty"`
	IR             string   `json:"irRef,omitempty"`
	Proof          string   `json:"compileProofRef,omitempty"`
}

// describesSkill tells a skill's manifest from the many other files of that name.
func describesSkill(f folder.Folder) bool {
	data, _ := f.Read(manifestFile)
	source := text.Decode(data)
	has := func(key string) bool { return strings.Contains(source, `"`+key+`"`) }
	return has("inputSchema") || has("whenToUse") || has("useIR")
}

func (s *Skill) readManifest() {
	data, err := s.folder.Read(manifestFile)
	m := &Manifest{}
	data = []byte(text.Decode(data))
	if err == nil {
		err = json.Unmarshal(data, m)
	}
	if err == nil {
		err = m.vet()
	}
	if err != nil {
		offset := int64(0)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = syntax.Offset
		} else if shape, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			offset = shape.Offset
		}
		s.fail(manifestFile, 1+bytes.Count(data[:offset], []byte("\n")), "%v", err)
		return
	}
	s.Manifest, s.Name, s.Description = m, m.Name, cmp.Or(m.Description, s.Description)
	s.Keywords = strings.Join(m.RecommendedFor, " ") + " " + strings.Join(m.WhenToUse, " ")
	if m.UseIR {
		file := path.Clean(cmp.Or(m.IR, "skill.r1.json"))
		s.readGraph(file, path.Clean(cmp.Or(m.Proof, prove.ProofPath(file))))
		if !s.Broken && s.Name != m.Name {
			s.fail(manifestFile, 1, "the manifest names %s, and the IR %s", m.Name, s.Name)
		}
	} else if s.Text == "" && !s.Broken {
		s.Roles = []contracts.Role{contracts.Executor}
		s.take(manifestFile, []byte(m.Description+"\n\nUse it when:\n- "+strings.Join(m.WhenToUse, "\n- ")+"\n"), nil)
	}
}

func (m *Manifest) vet() error {
	if m.Name == "" || m.Version == "" || m.Description == "" {
		return errors.New("a manifest needs a name, a version and a description")
	}
	_, badInput := compileSchema("inputSchema", m.InputSchema)
	_, badOutput := compileSchema("outputSchema", m.OutputSchema)
	return cmp.Or(badInput, badOutput)
}

func compileSchema(key string, source json.RawMessage) (resolved *jsonschema.Resolved, err error) {
	var schema jsonschema.Schema
	if source != nil {
		err = json.Unmarshal(source, &schema)
	}
	if err == nil {
		resolved, err = schema.Resolve(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a usable JSON Schema: %w", key, err)
	}
	return resolved, nil
}

func validate(key string, source json.RawMessage, v graph.Value) error {
	schema, err := compileSchema(key, source)
	if err == nil {
		err = schema.Validate(v)
	}
	if err != nil {
		return fmt.Errorf("the manifest's %s refuses it: %w", key, err)
	}
	return nil
}

// CheckInput holds an input to the manifest. A skill may have none.
func (m *Manifest) CheckInput(v graph.Value) error {
	if m == nil {
		return nil
	}
	return validate("inputSchema", m.InputSchema, v)
}

// CheckOutput holds an output to the manifest. A skill may have none.
func (m *Manifest) CheckOutput(v graph.Value) error {
	if m == nil {
		return nil
	}
	return validate("outputSchema", m.OutputSchema, v)
}

// CheckInput holds the input of a whole run to the skill's manifest.
func (s *Skill) CheckInput(v graph.Value) error {
	if err := s.Manifest.CheckInput(v); err != nil {
		return fmt.Errorf("%w: %w", run.ErrInput, err)
	}
	return nil
}

// Mutates reports whether a program can change anything outside itself.
func Mutates(p *run.Program) bool {
	return p.Uses[graph.HTTPPost] || p.Uses[graph.LedgerWrite] || len(p.Capabilities.FS.Write) > 0
}

// Networked reports whether a program makes HTTP requests.
func Networked(p *run.Program) bool { return p.Uses[graph.HTTPGet] || p.Uses[graph.HTTPPost] }

// Allows returns nil if a program does no more than the flags say. A skill may have no manifest.
func (m *Manifest) Allows(p *run.Program) error {
	switch {
	case m == nil || m.Flags == nil:
	case Mutates(p) && !m.Flags.MutatesState:
		return errors.New("it writes or posts, and its manifest says mutatesState: false")
	case Networked(p) && !m.Flags.RequiresNetwork:
		return errors.New("it uses the network, and its manifest says requiresNetwork: false")
	}
	return nil
}
