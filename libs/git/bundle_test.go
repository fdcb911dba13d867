package git

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"
)

func FuzzBundleHeader(f *testing.F) {
	base, head := strings.Repeat("a", 40), strings.Repeat("b", 40)
	f.Add("# v2 git bundle\n-" + base + " subject\n" + head + " refs/heads/main\n\nPACK")
	f.Add("# v3 git bundle\n@object-format=sha256\n" + strings.Repeat("c", 64) + " HEAD\n\nPACK\n\n")
	f.Fuzz(func(t *testing.T, bundle string) {
		in := bufio.NewReader(strings.NewReader(bundle))
		refs, _, err := readHeader(in)
		if err != nil {
			if !errors.Is(err, ErrUnfit) {
				t.Errorf("the fault is not put down to the bundle: %v", err)
			}
			return
		}
		_, want, _ := strings.Cut(bundle, "\n\n")
		if rest, _ := io.ReadAll(in); string(rest) != want {
			t.Errorf("the pack is %q", rest)
		}
		for _, id := range refs {
			if id == "" || strings.Trim(id, "0123456789abcdef") != "" {
				t.Errorf("git would be handed %q", id)
			}
		}
	})
}
