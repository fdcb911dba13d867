package client

import (
	"strings"
	"testing"
)

func FuzzMessages(f *testing.F) {
	f.Add("id: 7\ndata: {}\n\n: keep-alive\n\n: end\n")
	f.Fuzz(func(t *testing.T, stream string) {
		err := readMessages(strings.NewReader(stream), func(message) error { return nil })
		if err == nil && !strings.Contains(stream, endComment) {
			t.Error("a stream that broke off seems whole")
		}
	})
}
