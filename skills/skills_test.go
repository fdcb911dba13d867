package skills_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/invoke"
	"github.com/r1/r1/skills"
)

var update = flag.Bool("update", false, "write index.json")

func TestShippedSkillsLoadCleanlyAndHaveCurrentProofs(t *testing.T) {
	library, index := &skill.Library{}, map[contracts.Digest]skill.Summary{}
	library.Add(skill.Shipped(), skill.Operator, "")
	for _, s := range library.Skills {
		if s.Warnings != nil {
			t.Error(s.Warnings)
		} else if !s.Deterministic() {
			continue
		}
		p, err := library.Program(t.Context(), s)
		if err != nil || len(p.Tests) == 0 {
			t.Fatalf("%s needs tests and a current proof: %v", s.Name, err)
		}
		summary := skill.Summary{Name: p.ID, Version: p.Version, Description: p.Description, Digest: p.Hash}
		if invoke.ForWork(library, p) == nil {
			summary.Takes = p.Inputs.String()
		}
		source, _ := os.ReadFile(s.Path[strings.Index(s.Path, "/")+1:])
		index[contracts.DigestOf(source)] = summary
	}
	fresh, _ := json.MarshalIndent(index, "", "  ")
	fresh = append(fresh, '\n')
	if *update {
		if err := os.WriteFile("index.json", fresh, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if len(index) < 2 || !bytes.Equal(fresh, skills.Index) {
		t.Error("index.json is out of date; run go test ./skills -update")
	}
}
