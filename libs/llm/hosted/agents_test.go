package hosted

import (
	"os"
	"path/filepath"
	"testing"
)

func FuzzAgents(f *testing.F) {
	f.Add([]byte("mine:\n  command: agent \"$PROMPT\"\n"))
	path := filepath.Join(f.TempDir(), "agents.yaml")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if agent, err := Find("mine", "openai/a", []string{path}); err == nil && agent.Command == "" {
			t.Error("an agent has no command")
		}
	})
}
