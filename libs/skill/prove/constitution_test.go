package prove

import (
	"strings"
	"testing"
)

func FuzzConstitution(f *testing.F) {
	f.Add([]byte("capabilities:\n  network: {allow_domains: ['*.example.com']}\n  shell: {allow_commands: [git log *]}\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := ParseConstitution("the-file", data); err != nil && !strings.Contains(err.Error(), "the-file") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
