package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
)

var newFixture = flag.String("fixture", "",
	"record the stored formats as testdata/formats/NAME; never replace a released one")

// recordFixture leaves missions that are verified, paused in mid-step, awaiting review, forked and collected.
func recordFixture(t *testing.T, dir string) {
	script, asked := hold(2, turns(bash("echo 7 > answer.txt; seq 100"), done, fix, done))
	w := newWorld(t, files{"answer.txt": "41\n", "check.sh": tapCheck}, withReviewer(turns(noObjection), script))
	w.env = append(w.env, "R1_OPERATOR=operator")
	w.write(files{"../m.yaml": "hidden_checks: [grep -q 42 answer.txt]\n"})
	paused := w.start(simple()...)
	<-asked
	w.must(paused.Process.Kill())
	names := "paused=" + decode[[]result](w, "list")[0].Mission
	r := w.ends(contracts.Verified, "run", "fix it", "--no-plan", "--check", "sh check.sh", "-f", "../m.yaml", "--json")
	names += " verified=" + r.Mission + " review=" + w.ends(contracts.NeedsReview, oneTask("fix it")...).Mission
	w.r1("gc", w.ends(contracts.Verified, "fork", r.Mission, "--at", "1", "--json").Mission)
	w.r1("receipt", "export", r.Mission, "-o", "../bundle.tar.gz")
	w.must(os.MkdirAll(dir, 0o755))
	w.exec("sh", "-ec", `cd ..
		rm state/keys/*.key
		cp bundle.tar.gz "$1"
		cp "$2" "$1/receipt.json"
		cp state/keys/public.json "$1/trust.json"
		echo "$3" > "$1/missions"
		printf 'version: 1\nchecks: [sh check.sh]\nfailing_to_passing: true\n' > "$1/policy.yaml"
		tar -czf "$1/home.tar.gz" --owner 0 --group 0 -C state bus/jetstream format hidden keys objects`,
		"sh", dir, r.Receipt, names)
}

func TestStoredFormatsStillOpen(t *testing.T) {
	t.Parallel()
	all, _ := filepath.Abs("testdata/formats")
	if *newFixture != "" {
		t.Run("record", func(t *testing.T) { recordFixture(t, all+"/"+*newFixture) })
		return
	}
	fixtures, _ := filepath.Glob(all + "/*")
	if len(fixtures) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, dir := range fixtures {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			w := newWorld(t, nil, func(r scripted.Request) scripted.Reply { return turns(done, done, fix, done)(r) })
			said := w.exec("sh", "-ec", `. "$1/missions"; r1=$2
				for file in receipt.json bundle.tar.gz; do
					$r1 receipt verify "$1/$file" --trust "$1/trust.json" --policy "$1/policy.yaml"
				done
				mkdir "$R1_HOME"; tar -xzf "$1/home.tar.gz" -C "$R1_HOME"
				$r1 ledger verify --since "$1/receipt.json"
				for command in status honesty cost hidden diff replay; do $r1 $command $verified; done
				# Their repository is gone, so these say that no branch was delivered.
				$r1 approve $review || $r1 status $review
				$r1 resume $paused || $r1 status $paused | grep ^verified
				$r1 ledger verify`, "sh", dir, w.program)
			w.contains(said, "dropped by r1 gc", "final tree is the same", "+42", "hidden check 1: passed")
		})
	}
}
