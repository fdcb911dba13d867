package checklist

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
)

func parse(t *testing.T, content string) Plan {
	t.Helper()
	p, err := Parse("plan", []byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func summary(p Plan) (lines string) {
	for _, i := range p.Items {
		state := "shut"
		if i.Open() {
			state = "open"
		}
		lines += strings.TrimSpace(fmt.Sprint(i.ID, " ", state, " ", strings.Join(i.Files, " "))) + "\n"
	}
	return lines
}

const dialects = "# Plan\n\n- [ ] T001 [P] Create `src/a.go` with Node.js\n- [X] T002 Done before\n" +
	"1. [ ] Numbered, and\n   wrapped in docs/b.md.\n" +
	"* [-] Begun\n+ [~] Half\n- [ ]* 2.3 Optional tests\n- [x] Cache (deferred to v2)\n- [x] Load deferred images\n" +
	"- [ ] Verify that c.go builds\n" +
	"- [ ] 3. A group\n\t- [ ] 3.1 Its part\n\t\t- a detail\n- [link](x)\n<!--\n- [ ] commented\n-->\n````md\n```\n" +
	"- [ ] fenced\n```\n````\n"

func TestDialectsHoweverTheyAreSaved(t *testing.T) {
	const want = "T001 open src/a.go\nT002 shut\nitem-3 open docs/b.md\nitem-4 open\nitem-5 open\n2.3 shut\n" +
		"item-7 open\nitem-8 shut\nitem-9 open\n3.1 open\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(dialects)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	pasted := strings.NewReplacer(" ", "\u00a0", "\t", "\u2003\u2003", "\n", "\n\u200b").Replace(dialects)
	coloured := strings.ReplaceAll(dialects, "\n", "\x1b[0m\n\x1b[32m")
	for _, saved := range []string{
		dialects, "\uFEFF" + strings.ReplaceAll(dialects, "\n", "\r\n"), string(wide), pasted, coloured,
	} {
		p := parse(t, saved)
		last := p.Items[len(p.Items)-1]
		if summary(p) != want || fmt.Sprint(last.Group) != "[Plan 3. A group]" ||
			!strings.HasPrefix(last.Detail, "- a detail") {
			t.Errorf("%s%+v", summary(p), last)
		}
	}
}

func TestOtherFormats(t *testing.T) {
	for content, want := range map[string]string{
		`{"tasks": [{"id": "a", "description": "A", "files": ["x/"]}, ` +
			`{"id": 2, "description": "Edit y.py", "dependencies": ["a"]}]}`: "a open x/\n2 open y.py\n",
		`{"userStories": [{"id": "US-2", "title": "B", "priority": 2, "passes": true}, ` +
			`{"id": "US-1", "title": "A", "priority": 1, "passes": true, "notes": "Skipped."}]}`: "US-1 open\nUS-2 shut\n",
		"-[ ] One\n- [x]Two\n• [ ] Three\n- [x](link)\n- [x][ref]\n": "item-1 open\nitem-2 shut\nitem-3 open\n",
		"- [ ] 1. Build\n  - [ ]* 1.1 Test\n- [ ] 2. Both\n  - [ ]* 2.1 Test\n  - [ ] 2.2 Part\n": "" +
			"1 open\n1.1 shut\n2.1 shut\n2.2 open\n",
		"- [ ] One\n- Then\n  - [ ] Two\n": "item-1 open\nitem-2 open\n",
		"- [x] Warn when the account is blocked\n- [x] TODO: add retries\n- [x] Sync is blocked\n" +
			"- [x] Warn if it is skipped (deferred)\n": "item-1 shut\nitem-2 shut\nitem-3 open\nitem-4 open\n",
		"- ✅ One\n- ⏳ Two\n": "item-1 shut\nitem-2 open\n",
	} {
		if got := summary(parse(t, content)); got != want {
			t.Errorf("%s:\n%s", content, got)
		}
	}
}

func TestNoItemIsAnError(t *testing.T) {
	for content, want := range map[string]string{
		"":                                   "no item",
		"# Plan\n- do it\n```\n- [ ] x\n```": "no item",
		"{}":                                 "no item",
		"{\n\"tasks\": 1}":                   "plan:2",
		"{\n\n,":                             "plan:3",
		`{"tasks": [{}]}`:                    "no description",
	} {
		if _, err := Parse("plan", []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestEditingThePlanCompletesNothing(t *testing.T) {
	first := parse(t, "- [x] Old\n- [ ] Write a.go\n")
	for _, c := range []struct{ now, changed, want string }{
		{"- [ ] Write a.go", "src/a.go", "is not done"},
		{"- [x] Write a.go", "b.go", "nothing has changed in a.go"},
		{"- [x] Old", "a.go", "deleted"},
		{"- [x] Think about a.go", "a.go", "reworded"},
		{"- [x] Write a.go — deferred", "a.go", "put off"},
		{"- [ ]* Write a.go", "a.go", "is not done"},
		{"- [x] Write a.go\n- [ ] More", "a.go", "is not done"}, {"- [x] **Write** `a.go` (see the tests)", "src/a.go", ""},
		{"- [x] Write a.go\n  - [x] Its parser", "a.go", ""},
		{"- [x] Write a.go\n  - [ ] Its parser", "a.go", "is not done"},
		{"- [x] Write a.go (deferred)\n  - [x] Think", "a.go", "put off"},
	} {
		lapses := Lapses(first, parse(t, c.now), []string{c.changed})
		if (len(lapses) == 0) != (c.want == "") || len(lapses) > 0 && !strings.Contains(lapses[0].Why, c.want) {
			t.Errorf("%q: %+v", c.now, lapses)
		}
	}
}

func TestOneItemDoesNotStandForTwo(t *testing.T) {
	first := parse(t, "# A\n- [ ] Add login\n- [ ] Add login page\n- [ ] Run the tests\n# B\n- [ ] Run the tests\n")
	var lost []int
	for _, lapse := range Lapses(first, parse(t, "# A\n- [x] Add login page\n# B\n- [x] Run the tests\n"),
		[]string{"a.go"}) {
		lost = append(lost, lapse.Line)
	}
	if fmt.Sprint(lost) != "[2 4]" {
		t.Errorf("lost lines %v", lost)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(dialects)
	f.Add(`{"tasks": [{"id": "a", "description": "A"}, {"id": "a", "title": "B"}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		p, err := Parse("plan", []byte(content))
		ids := map[string]bool{}
		for _, item := range p.Items {
			ids[item.ID] = true
		}
		if err == nil && (len(ids) == 0 || len(ids) != len(p.Items)) {
			t.Errorf("%+v", p.Items)
		}
	})
}
