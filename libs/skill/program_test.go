package skill

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/skill/prove"
	"github.com/r1/r1/libs/skill/run"
)

// sampleGraph returns a skill from text to text. A semicolon and a space stand for a new line.
func sampleGraph(id, body string) string {
	return strings.ReplaceAll(fmt.Sprintf(`skill_id = %q; skill_version = 1; `+
		`lineage = { kind = "human", authored_at = "2026-01-01T00:00:00Z" }; inputs = string; outputs = string; `+
		`capabilities = { skill = { allowed_callees = ["*"] }, fs = { write_paths = ["out"] } }; %s; `, id, body), "; ", "\n")
}

func calling(id string) string {
	return fmt.Sprintf(`node "skill_call" "n" {; skill = %q; input = inputs; }; return = n`, id)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// frozen returns the library that a mission would have.
func frozen(t *testing.T, l *Library, skills ...*Skill) *Library {
	var stored Library
	if err := json.Unmarshal(l.Freeze(skills), &stored); err != nil {
		t.Fatal(err)
	}
	return stored.thawed()
}

func TestAFrozenConstitutionKeepsItsEmptyLists(t *testing.T) {
	for _, list := range []string{
		"network: {allow_domains: []}",
		"network: {allow_methods: []}",
		"fs: {read_paths: []}",
		"fs: {write_paths: []}",
		"shell: {allow_commands: []}",
		"llm: {allowed_models: []}",
		"ledger: {read_node_types: []}",
		"ledger: {write_node_types: []}",
		"skill: {allowed_callees: []}",
	} {
		l := &Library{Constitution: must(prove.ParseConstitution("c.yaml", []byte("capabilities: {"+list+"}")))}
		if frozen(t, l).Constitution.Hash() != l.Constitution.Hash() {
			t.Errorf("%s was lost", list)
		}
	}
}

func TestAFrozenSkillHasAllThatItsCalleesNeed(t *testing.T) {
	files := map[string]string{
		"a/skill.r1.hcl": sampleGraph("a", calling("b")),
		"b/skill.r1.hcl": sampleGraph("b",
			`node "map" "m" {; over = [inputs]; node "skill_call" {; skill = "c"; input = item; }; }; return = inputs`),
		"c/skill.r1.hcl": sampleGraph("c",
			`return = inputs; test "golden" "t" {; fixture_input = "x"; expect_match_ref = "./want.json"; }`),
		"c/want.json": `"x"`,
	}
	l := libraryOf(files)
	files["a/skill.r1.proof.json"] = string(must(l.Compile(t.Context(), must(l.Find("a")))).Proof.Bytes())
	l = libraryOf(files)
	l = frozen(t, l, must(l.Find("a")))
	if _, err := l.Program(t.Context(), must(l.Find("a"))); err != nil {
		t.Error(err)
	}
}

func TestACalleeIsHeldToItsManifest(t *testing.T) {
	for more, want := range map[string]string{
		`"inputSchema": {"minLength": 3}`:  "inputSchema refuses it",
		`"outputSchema": {"enum": ["no"]}`: "outputSchema refuses it",
		`"behaviorFlags": {}`:              "mutatesState: false",
	} {
		l := libraryOf(map[string]string{
			"a/skill.r1.hcl": sampleGraph("a", calling("b")), "b/skill.r1.hcl": sampleGraph("b", "return = inputs"),
			"b/manifest.json": `{"name": "b", "version": "1", "description": "x", "useIR": true, "irRef": "skill.r1.hcl", ` +
				more + `}`,
		})
		r := must(l.Compile(t.Context(), must(l.Find("a"))))
		err := r.Err()
		if err == nil {
			_, err = r.Program.Run(t.Context(), "hi", nil)
		}
		if !strings.Contains(fmt.Sprint(err), want) || errors.Is(err, run.ErrInput) {
			t.Errorf("%s: got %v", more, err)
		}
	}
}

func TestASkillOfALibraryHasTheSameCalleesByItsPath(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a": sampleGraph("a", calling("b")), "b": sampleGraph("b", `return = "neighbour"`),
	} {
		if err := errors.Join(os.Mkdir(filepath.Join(dir, name), 0o755),
			os.WriteFile(filepath.Join(dir, name, "skill.r1.hcl"), []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for want, listed := range map[string]folder.Folder{"library": folder.Disk(dir, Depth), "neighbour": {}} {
		l := &Library{}
		l.Add(listed, Repository, "")
		l.Add(folder.Of("mine", map[string]string{"b/skill.r1.hcl": sampleGraph("b", `return = "library"`)}), Operator, "")
		r := must(l.Compile(t.Context(), must(l.AddFile(filepath.Join(dir, "a", "skill.r1.hcl")))))
		if got := must(r.Program.Run(t.Context(), "", nil)).Output; got != want {
			t.Errorf("the callee is the %s's, not the %s's", got, want)
		}
	}
}
