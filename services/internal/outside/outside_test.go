package outside

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func FuzzServers(f *testing.F) {
	f.Add([]byte(`{"mcpServers": {"a": {"command": "a", "env": {"A": "${B}"}}}}`))
	path := filepath.Join(f.TempDir(), "the-file")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := (Servers{}).Read(path); err != nil && !strings.Contains(err.Error(), "the-file") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
