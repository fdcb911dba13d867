package github

import "testing"

func TestOnlyWhatAPageHidesIsLeftOut(t *testing.T) {
	for body, want := range map[string]string{
		"a<!-- b -->c\u200b":      "ac",
		"<!--\nb\n\nc\n-->\nd":    "d",
		"a\n\n<!-- b":             "a",
		"<div>`<!-- b -->`</div>": "<div>``</div>",
		"a \\`<!-- b -->`":        "a \\``",
		"Hangs on `<!--`.\nDo B.": "Hangs on `<!--`.\nDo B.",
		"```\n<!-- b -->\n```":    "```\n<!-- b -->\n```",
		"a <!-- b":                "a <!-- b",
	} {
		if got := seen(body); got != want {
			t.Errorf("%q became %q", body, got)
		}
	}
}
