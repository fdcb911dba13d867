package text

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestLineCannotSteerATerminal(t *testing.T) {
	if got := Line("a\x1b[2J\r\nb\x1b]0;title\x07 \u202ec\u009b", 100); got != "a b c\uFFFD" {
		t.Errorf("got %q", got)
	}
}

func TestCaptureKeepsBothEndsOnCharacterBoundaries(t *testing.T) {
	c := Capture{Limit: 101}
	_, _ = c.Write([]byte("start"))
	for range 1000 {
		_, _ = c.Write([]byte("éé"))
	}
	_, _ = c.Write([]byte("end"))
	got := c.Ends(50)
	if !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "end") || !strings.Contains(got, "bytes omitted") || !utf8.ValidString(got) || len(got) > 100 {
		t.Errorf("got %q", got)
	}
}
