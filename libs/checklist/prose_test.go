package checklist

import (
	"strings"
	"testing"
)

func TestSentences(t *testing.T) {
	var got []string
	for _, s := range Sentences("# Title\n\nIt must parse\nv1.2, e.g. From `a. B`. Is it fast? Yes.\n\n---\n" +
		"1. First. Second.\n- Third\n| a | b |\n|---|---|\n```\nx. You must\n\n```\n名前を返す。次へ。<!-- no -->") {
		marks := ""
		if s.Demands {
			marks += "!"
		}
		if s.Heading {
			marks += "H"
		}
		got = append(got, marks+s.Text)
	}
	want := "H# Title~!It must parse v1.2, e.g. From `a. B`.~Is it fast?~Yes.~1. First.~Second.~- Third~| a | b |~```\n" +
		"x. You must\n\n```~名前を返す。~次へ。"
	if strings.Join(got, "~") != want {
		t.Errorf("got %q", strings.Join(got, "~"))
	}
}

func FuzzSentences(f *testing.F) {
	f.Add("One. Two!\n- three。四")
	f.Fuzz(func(t *testing.T, content string) {
		letters := func(s string) int { return strings.Count(s, "o") }
		kept := 0
		for _, s := range Sentences(content) {
			kept += letters(s.Text)
		}
		if !strings.Contains(content, "<!--") && kept != letters(content) {
			t.Errorf("some of %q is lost", content)
		}
	})
}
