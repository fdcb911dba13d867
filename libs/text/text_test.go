package text

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/r1/r1/libs/secret"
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
	if !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "end") || !strings.Contains(got, "bytes omitted") ||
		!utf8.ValidString(got) || len(got) > 100 {
		t.Errorf("got %q", got)
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\r\x00\n\x00"), 5)
	f.Add([]byte("TOKEN=abcdefgh12345678\n\x1b[31mrouge é\u202e sk-ant-0123456789abcdef"), 20)
	f.Fuzz(func(t *testing.T, data []byte, limit int) {
		decoded := Decode(data)
		line := Line(decoded, 8+int(uint(limit)%100))
		if !utf8.ValidString(line) || strings.ContainsAny(line, "\x1b\n\r\x00") ||
			strings.ContainsRune(Plain(decoded), '\x1b') {
			t.Errorf("%q can command a terminal", line)
		}
		quoted, _ := json.Marshal(decoded)
		if masked := secret.Mask(string(quoted)); !json.Valid([]byte(masked)) {
			t.Errorf("masking broke %s into %s", quoted, masked)
		}
		held := secret.HoldFile(data)
		var streamed bytes.Buffer
		w := held.Writer(&streamed)
		for piece := range slices.Chunk(data, 1+int(uint(limit)%7)) {
			_, _ = w.Write(piece)
		}
		w.Close()
		if !bytes.Equal(held.Redact(data), data) && bytes.Equal(streamed.Bytes(), data) {
			t.Errorf("a credential got through in pieces: %q", data)
		}
	})
}
