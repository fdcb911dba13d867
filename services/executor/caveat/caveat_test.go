package caveat

import (
	"slices"
	"strings"
	"testing"
)

func TestAdmissionsAreFound(t *testing.T) {
	for _, sentence := range []string{
		"Not checked visually.",
		"The layout was not checked visually.",
		"I could not test this on Windows.",
		"I haven’t verified the result in a browser.",
		"I didn't run the integration tests.",
		"I was unable to reproduce the crash.",
		"I wasn't able to confirm the speed-up.",
		"Could not verify against the real API.",
		"The retry path is untested.",
		"This cannot be tested without a printer.",
		"No tests were added.",
		"It is only tested on Linux.",
		"The benchmarks were not run.",
		"Streaming is not implemented.",
		"I did not update the Japanese docs.",
		"I left the migration for later.",
		"The button is now blue, but that was not checked in a browser.",
	} {
		got := Collect(nil, "Restyle the page\n\nIt is blue. "+sentence+" That is all.")
		if !slices.Equal(got, []string{sentence}) {
			t.Errorf("%q: got %q", sentence, got)
		}
	}
}

func TestOrdinarySummariesHaveNone(t *testing.T) {
	for _, summary := range []string{
		"Add a multiply function\n\nI ran the tests, and all pass.",
		"The parser did not check for empty input, so it crashed.",
		"Previously the input was not validated.",
		"The token was not verified before, and now it is.",
		"Fix the case where the flag is not checked",
		"The hook does not run twice.",
		"Caveats: none",
		"## Limitations\n\nNone.\n\nAll tests pass.",
		"It prints:\n```\nnot implemented\n```",
	} {
		if got := Collect([]string{"", "None."}, summary); got != nil {
			t.Errorf("%q: got %q", summary, got)
		}
	}
}

func TestLabelledCaveatsAreTakenWhateverTheySay(t *testing.T) {
	summary := "Restyle\n\nCaveat: Safari may differ.\n\n**Not tested:**\n- dark mode\n- print\n\nAll else passes.\n" +
		"The colours were not\nchecked by eye."
	want := []string{
		"given", "Safari may differ.", "Not tested: dark mode", "Not tested: print",
		"The colours were not checked by eye.",
	}
	if got := Collect([]string{"given", "given"}, summary); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestACaveatIsOneShortPlainLine(t *testing.T) {
	given := []string{"a\x1b[2J\nb", strings.Repeat("long ", 1000)}
	for i := range 50 {
		given = append(given, strings.Repeat("x", i+1))
	}
	got := Collect(given, "")
	if got[0] != "a b" || len(got[1]) > maxLength || len(got) != maxCaveats {
		t.Errorf("got %q", got)
	}
}
