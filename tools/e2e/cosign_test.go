//go:build integration

package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/r1/r1/libs/testenv"
)

func TestRealCosignVerifiesAReceiptAsDocumented(t *testing.T) {
	testenv.Need(t, "cosign")
	w, r := twoMissions(t)
	w.git("checkout", "-q", r.Branch)
	w.write(files{"receipt.json": string(w.read(r.Receipt))})
	command := documented(w, "receipts.md", "cosign")
	w.contains(w.exec("sh", "-c", command), "Verified OK")
	for name, wrong := range map[string]string{
		"another key":  strings.Replace(command, "--pem ledger", "--pem verifier", 1),
		"another tree": strings.Replace(command, "HEAD", "main", 1),
	} {
		cmd := exec.Command("sh", "-c", wrong)
		cmd.Dir, cmd.Env = w.repo, w.env
		if cmd.Run() == nil {
			t.Errorf("cosign accepted %s", name)
		}
	}
}
