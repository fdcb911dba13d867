package skill

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/disk/folder"
)

func libraryOf(files map[string]string) *Library {
	l := &Library{}
	l.Add(folder.Of("lib", files), Operator, "")
	return l
}

func markdown(name, description, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n%s", name, description, body)
}

func TestASkillLoadsOrSaysWhereItIsWrongAndHidesNoOther(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split(markdown("a", "Wide", ""), ""), "\x00") + "\x00"
	for _, c := range []struct{ file, text, description, warning string }{
		{
			"SKILL.md",
			markdown("a", "Use when: x", ""),
			"Use when: x",
			"lib/a/SKILL.md:3: the front matter was read line by line",
		},
		{"SKILL.md", "\uFEFF" + strings.ReplaceAll(markdown("a", ">\n  Two\n  lines", ""), "\n", "\r\n"), "Two lines", ""},
		{"SKILL.md", "---\nname: a\ndescription:\u00a0Pasted\u00a0in\n---\n", "Pasted in", "read line by line"},
		{"SKILL.md", utf16, "Wide", ""},
		{"SKILL.md", "# Title\nBody", "# Title Body", "lib/a/SKILL.md:1: it has no front matter"},
		{"SKILL.md", "---\nname: a\ndescription: Open\n", "Open", ":1: the front matter is not closed"},
		{"SKILL.md", markdown("Not Plain", "x", ""), "x", ":2: the name"},
		{"skill.md", markdown("a", "x", ""), "x", "in capitals"},
		{"SKILL.md", "---\nname: a\ndescription: x\nmetadata:\n  roles: boss\n---\n", "x", ":5: unknown role"},
		{"SKILL.md", "\x00\x01", "", ":1: left out: it is not text"},
		{"SKILL.md", strings.Repeat("x", maxBytes+1), "", "left out: it is over"},
		{"manifest.json", "{\n\"useIR\": tru}", "", "manifest.json:2: left out"},
		{
			"manifest.json",
			`{"name": "a", "version": "1", "description": "x", "useIR": true, "irRef": "../b/x.r1.json"}`,
			"x",
			"left out",
		},
		{"skill.r1.json", "{\n\n,", "", "skill.r1.json:3: left out"},
	} {
		l := libraryOf(map[string]string{"a/" + c.file: c.text, "b/SKILL.md": markdown("b", "Fine", "")})
		s, warnings := l.Skills[0], strings.Join(l.Skills[0].Warnings, "\n")
		if s.Name != "a" || s.Description != c.description || !strings.Contains(warnings, c.warning) ||
			(warnings == "") != (c.warning == "") {
			t.Errorf("%.60q gave %q, %q and %q", c.text, s.Name, s.Description, warnings)
		}
		if _, err := l.Find("b"); err != nil {
			t.Error(err)
		}
	}
}

func TestAFileMeantForASkillIsNotPassedOverInSilence(t *testing.T) {
	l := libraryOf(map[string]string{
		"flat.md": "x", "a/SKILL.md.txt": "x", "README.md": "x", "b/SKILL.md": markdown("b", "Fine", ""), "b/notes.md": "x",
	})
	got := strings.Join(l.Problems(), "\n")
	if len(l.Problems()) != 2 || !strings.Contains(got, "lib/flat.md") || !strings.Contains(got, "lib/a/SKILL.md.txt") {
		t.Errorf("got %s", got)
	}
}

func TestOnlyASkillThatLoadsTakesAnothersPlace(t *testing.T) {
	l := libraryOf(map[string]string{
		"1/a/SKILL.md": markdown("a", "First", ""), "2/a/SKILL.md": markdown("a", "Second", ""), "3/a/SKILL.md": "\x00",
	})
	s, _ := l.Find("a")
	if s.Description != "Second" || len(l.Skills) != 3 ||
		!strings.Contains(l.Skills[0].Warnings[0], "lib/2/a/SKILL.md has the same name") {
		t.Errorf("got %+v", s)
	}
}

func TestSelectionFollowsTheGoalTheStackAndTheBudget(t *testing.T) {
	files := map[string]string{
		"django-migrations/SKILL.md": markdown("django-migrations", "Migrate a database schema in Python", ""),
		"rails-migrations/SKILL.md":  markdown("rails-migrations", "Migrate a database schema in Ruby", ""),
		"schema-migrations/SKILL.md": markdown("schema-migrations", "Migrate a database schema",
			strings.Repeat("long ", 1000)),
		"reviewer/SKILL.md": markdown("reviewer", "Be stern", ""),
	}
	for i := range 20 {
		files[fmt.Sprint("s", i, "/SKILL.md")] = markdown(fmt.Sprint("s", i), "Draw slides", "")
	}
	var got []string
	for _, c := range libraryOf(files).Select("Add a migration to the database", Stack([]string{"app/Gemfile"}), 500) {
		if c.Use != OnDemand {
			got = append(got, fmt.Sprint(c.Name, " ", c.Use, ": ", c.Why))
		}
	}
	if len(got) != 4 || got[0] != "reviewer in the prompt: " ||
		got[1] != "rails-migrations in the prompt: it matches migration, database, ruby" ||
		!slices.ContainsFunc(got, func(line string) bool {
			return strings.HasPrefix(line, "schema-migrations suggested") && strings.Contains(line, "tokens")
		}) {
		t.Error(strings.Join(got, "\n"))
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(markdown("a", "Use when: x", "Body"),
		`{"name": "a", "version": "1", "description": "x", "inputSchema": {"type": "object"}}`)
	f.Add("---\nname: &a [*a]\nmetadata: {roles: [planner]}\n---", "")
	f.Fuzz(func(t *testing.T, text, manifest string) {
		l := libraryOf(map[string]string{"a/SKILL.md": text, "a/manifest.json": manifest})
		if len(l.Skills) != 1 || l.Skills[0].Broken && len(l.Problems()) == 0 {
			t.Fatal("the skill vanished")
		}
	})
}

func BenchmarkSelectAmong5000(b *testing.B) {
	vocabulary := strings.Fields("Test testing database migrations React components deploy Kubernetes review security " +
		"Python Go API documents when the user asks to " +
		"write debug performance schema frontend design build pipeline cloud storage queries logging errors types use " +
		"this skill for with and")
	random, files := rand.New(rand.NewPCG(1, 1)), map[string]string{}
	for i := range 5000 {
		var description []string
		for range 40 {
			description = append(description, vocabulary[random.IntN(len(vocabulary))])
		}
		name := fmt.Sprint(strings.ToLower(description[0]), "-", i)
		files[name+"/SKILL.md"] = markdown(name, strings.Join(description, " "), strings.Repeat("Body. ", 500))
	}
	l := libraryOf(files)
	for b.Loop() {
		chosen := l.Select("Fix the failing database migration tests", []string{"go", "golang", "sql"}, DefaultBudget)
		if chosen[0].Use != InPrompt {
			b.Fatal("nothing was chosen")
		}
	}
	if ms := b.Elapsed().Seconds() * 1000 / float64(b.N); ms > 20 {
		b.Errorf("%.0f ms is over the target of 20", ms)
	}
}

func TestARoleHasTwoSpellings(t *testing.T) {
	for _, roles := range []string{"executor, critic", "implementer, reviewer"} {
		dir := t.TempDir()
		content := "---\nname: a\ndescription: x\nmetadata:\n  roles: " + roles + "\n---\nText.\n"
		if err := disk.Write(filepath.Join(dir, "a", "SKILL.md"), []byte(content)); err != nil {
			t.Fatal(err)
		}
		var library Library
		library.Add(folder.Disk(dir, Depth), Operator, "")
		got := library.Skills[0]
		if !slices.Equal(got.Roles, []contracts.Role{contracts.Executor, contracts.Critic}) || got.Warnings != nil {
			t.Errorf("%s gives the roles %v, and the warnings %q", roles, got.Roles, got.Warnings)
		}
	}
}
