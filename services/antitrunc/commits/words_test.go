package commits

import (
	"testing"

	"github.com/r1/r1/libs/checklist"
)

func FuzzMessage(f *testing.F) {
	f.Add("feat: complete task 2 and T003; phase 1 done\n\nAll tests pass", "specs/001-auth/tasks.md",
		"## Phase 1\n- [ ] T003 Add the login form\n- [ ] 2.1 Store sessions\n")
	f.Fuzz(func(t *testing.T, message, file, content string) {
		p, _ := checklist.Parse(file, []byte(content))
		w := wordsOf(message)
		if meant := w.items(p); len(meant) > len(p.Items) || !w.claims && (meant != nil || w.everything || w.names(file)) {
			t.Errorf("%q claims %+v", message, meant)
		}
		w.names(file)
	})
}
