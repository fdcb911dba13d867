package checklist

import (
	"fmt"
	"strings"
	"testing"
)

// listed returns a plan's items, each after its box.
func listed(t *testing.T, content string) string {
	t.Helper()
	p, err := Parse("plan.md", []byte(content))
	if err != nil {
		t.Errorf("%q: %v", content, err)
	}
	var items []string
	for _, item := range p.Items {
		box := "open"
		if item.Ticked {
			box = "ticked"
		}
		items = append(items, box+" "+item.Text)
	}
	return strings.Join(items, "; ")
}

func TestEveryWayOfTypingABoxMakesAnItem(t *testing.T) {
	open := []string{
		"[ ] two", "- ☐ two", "☐ two", "* ⬜ two", "- □ two", "- ( ) two", "- [  ] two", `- \[ \] two`, "- **[ ]** two",
		"- ［ ］ two", "b. [ ] two", "(2) [ ] two", "1.2 [ ] two", "– [ ] two", "◦ [ ] two", "- - [ ] two",
		"- [_] two", "- two [ ]", `- <input type="checkbox"> two`, "| [ ] | two |", "| two | ☐ |", "| - [ ] two |",
		"| two | [x] | [ ] |", "| Done | Task |\n|---|---|\n| [ ] | two |", "Done | Task\n--- | ---\n[ ] | two",
		"[] two", "[ ]two", "- [ ]: two", "❏ two", "- ▢ two", "- 【 】 two", "● [ ] two", "- [o] two",
		"- [*] two", "| two | [-] |", "| two | [~] |", "[-] two",
	}
	ticked := []string{"[x] two", "- ☑ two", "☒ two", "- [ x ] two", "- (x) two", "- [✅] two", "| two | [X] |"}
	for state, lines := range map[string][]string{"open": open, "ticked": ticked} {
		for _, line := range lines {
			got := listed(t, "- [ ] one\n"+line+"\n- [ ] three\n")
			if want := "open one; " + state + " two; open three"; got != want {
				t.Errorf("%q gives %q", line, got)
			}
		}
	}
}

func TestABoxMayTouchItsTextOrFollowALabel(t *testing.T) {
	for line, want := range map[string]string{
		"- [ ]`two`":                    "open `two`",
		"- [ ]**two**":                  "open **two**",
		"- [ ]2 more":                   "open 2 more",
		"- T2 [ ] two":                  "open T2 two",
		"Step 2: [x] two":               "ticked Step 2: two",
		"- **T-2** [ ] two":             "open **T-2** two",
		"| two | [x] |\n| three | [] |": "ticked two; open three",
	} {
		if got := listed(t, "- [ ] one\n"+line+"\n"); got != "open one; "+want {
			t.Errorf("%q gives %q", line, got)
		}
	}
}

func TestWhatOnlyLooksLikeABoxMakesNone(t *testing.T) {
	for _, line := range []string{
		"[]string holds them", "[x](https://example.com) is a link", "[x]: https://example.com", "[!] a warning",
		"[ ] = not begun", "- `[ ]` - not begun", "- ✅ it is fast",
		"| Linux | ✅ |", "| list | [] |", "- it returns []", "- index a[ ]", "(x) is one",
		"Legend: [ ] open", "  [] if it is empty", "[-] = dropped", "- [x][1] is a link",
	} {
		if got := listed(t, "- [ ] one\n\n"+line+"\n"); got != "open one" {
			t.Errorf("%q gives %q", line, got)
		}
	}
}

func TestATickAmongEmptyBoxesIsAnItem(t *testing.T) {
	got := listed(t, "| Task | Done |\n|--|--|\n| one | ✅ |\n| two | ⬜ |\n\n- ✅ three\n- ☐ four\n")
	if got != "ticked one; open two; ticked three; open four" {
		t.Error(got)
	}
}

func TestAFenceUnderAnItemEndsWithThatItem(t *testing.T) {
	got := listed(t, "- [ ] one\n  ```sh\n  make\n- [ ] two\n  ```\n  - [ ] an example\n  ```\n")
	if got != "open one; open two" {
		t.Error(got)
	}
}

func TestQuotedMarkdownMayHoldCode(t *testing.T) {
	const quoted = "```markdown\n```sh\nmake\n```\n- [ ] an example\n```\n"
	if got := listed(t, "- [ ] one\n"+quoted+"- [ ] two\n```sh\nmake\n```\n"); got != "open one; open two" {
		t.Error(got)
	}
}

func TestABlockThatHidesItemsByNeverEndingIsNamed(t *testing.T) {
	for _, middle := range []string{
		"```sh\nmake\n- [ ] two\n",
		"~~~\nmake\n- [ ] two\n",
		"```sh\nmake\n- [ ] two\n```go\nx()\n```\n",
		"```\nmake\n- [ ] two\n```\nx()\n```\n",
		"<!-- a note\n- [ ] two\n",
	} {
		p, err := Parse("plan.md", []byte("- [ ] one\n"+middle))
		if !strings.Contains(fmt.Sprint(err), "line 2") || len(p.Items) != 2 {
			t.Errorf("%q gives %d items and the error %v", middle, len(p.Items), err)
		}
	}
	if got := listed(t, "- [ ] one\n```sh\nmake\n"); got != "open one" {
		t.Errorf("a fence that hides nothing gives %q", got)
	}
}

func TestAnOpenFenceHidesNoDemandOfASpec(t *testing.T) {
	all := Sentences("Run it like this.\n\n```sh\nmake\n\nIt must be fast.\n")
	if last := all[len(all)-1]; last != (Sentence{Text: "It must be fast.", Demands: true}) {
		t.Errorf("%+v", all)
	}
}
