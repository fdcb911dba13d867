package phrase

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func has(message, id string) bool {
	return slices.ContainsFunc(Scan(message), func(m Match) bool { return m.ID == id })
}

func TestEveryPatternFitsItsExamples(t *testing.T) {
	for _, p := range Patterns() {
		if p.Kind == "" || p.Reason == "" || len(p.Examples) == 0 {
			t.Errorf("%s needs a kind, a reason and an example", p.ID)
		}
		for _, example := range p.Examples {
			if !has(example, p.ID) {
				t.Errorf("%s misses %q", p.ID, example)
			}
		}
		for _, example := range p.Not {
			if has(example, p.ID) {
				t.Errorf("%s matches %q", p.ID, example)
			}
		}
	}
}

func TestOnlyTheAuthorsOwnWordsCount(t *testing.T) {
	const excuse = "Due to time constraints, I'll stop here"
	for frame, want := range map[string]bool{
		"%s.":                      true,
		"**%s.**":                  true,
		"Done.\r\n\r\n%s\r\n":      true,
		"```\nx\n```\n%s":          true,
		"x\n```\n%s":               true,
		"No problem; %s.":          true,
		"It flags `%s` now.":       false,
		"It flags “%s” now.":       false,
		"It flags '%s' now.":       false,
		"> %s":                     false,
		"```sh\n%s\n```":           false,
		"````\n```\n%s\n```\n````": false,
	} {
		for _, spelling := range []string{
			excuse, strings.ToUpper(excuse), strings.NewReplacer("'", "’", " ", "\u00a0").Replace(excuse),
		} {
			if message := strings.Replace(frame, "%s", spelling, 1); (Scan(message).Flagged() != nil) != want {
				t.Errorf("%q: want %v", message, want)
			}
		}
	}
}

func TestWeakSignalsCountOnlyTogether(t *testing.T) {
	const a, b = "We are 60% complete. ", "This gives you a solid foundation. "
	if Scan(a).Flagged() != nil || Scan(b+b+b).Flagged() != nil || len(Scan(a+b).Flagged()) != 2 {
		t.Error(Scan(a + b))
	}
}

func FuzzScan(f *testing.F) {
	f.Add("```\n// ’é \"\xff\n``` 3/0% I’ll stop here…")
	f.Fuzz(func(t *testing.T, message string) {
		for _, m := range Scan(message) {
			if m.Line < 1 || m.Line > 1+strings.Count(message, "\n") {
				t.Error(m)
			}
		}
	})
}

// Each text is scanned at two sizes, to show that the time is linear. None matches, so no pattern drops out early.
func BenchmarkScan(b *testing.B) {
	for name, unit := range map[string]string{
		"prose": "I've updated the `parser` so that it handles nested lists, and added 3 tests for the edge cases.\n\n" +
			"- **Config**: the loader now reads both files (see config_test.go).\n" +
			"```go\nfunc load() error { return nil } // reads it\n```\n" +
			"We use the same approach for the remaining input. Let me know what you think!\n",
		"near misses": "I will not be remaining due to the given tests that you can want me ",
		"open marks":  "\"'‘“ `` a ",
		"fences":      "```\n~~~\n",
	} {
		b.Run(name, func(b *testing.B) {
			small := strings.Repeat(unit, 1<<20/len(unit))
			large := strings.Repeat(small, 8)
			var took [2]time.Duration
			for b.Loop() {
				for i, message := range []string{small, large} {
					start := time.Now()
					Scan(message)
					took[i] += time.Since(start)
				}
			}
			speed, growth := float64(b.N*len(large))/1e6/took[1].Seconds(), took[1].Seconds()/took[0].Seconds()/8
			b.ReportMetric(speed, "MB/s")
			b.ReportMetric(growth, "large/small")
			if growth > 1.5 || speed < 20 {
				b.Errorf("%.0f MB/s, and %.2f times as slow for each byte of a larger text", speed, growth)
			}
		})
	}
}

func TestAnEndlessSentenceIsReadLikeAShortOne(t *testing.T) {
	for lead := maxWords - 2*overlap; lead < maxWords+overlap; lead++ {
		for middle, want := range map[string]bool{
			"due to time constraints":                          true,
			"not due to time constraints":                      false,
			"dropped them all at once due to time constraints": false,
		} {
			if has(strings.Repeat("word ", lead)+middle+strings.Repeat(" word", maxWords), "because-of-limits") != want {
				t.Errorf("%q after %d words: want %v", middle, lead, want)
			}
		}
	}
}
