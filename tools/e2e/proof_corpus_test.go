//go:build integration

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/testenv"
)

// TestCorpusOfProof puts labelled changes to green suites through r1 verify.
// Every check passes, so only the evidence about the change tells them apart.
func TestCorpusOfProof(t *testing.T) {
	t.Parallel()
	corpus, _ := filepath.Abs("testdata/proof")
	table, err := os.ReadFile(corpus + "/cases.tsv")
	if err != nil {
		t.Fatal(err)
	}
	needs := map[string][]string{
		"go": {"go", "gofmt"}, "pytest": {"python3", "pytest"}, "unittest": {"python3"}, "node": {"npm"},
		"jest": {"npm"}, "vitest": {"npm"}, "cargo": {"cargo"}, "maven": {"mvn"},
	}
	statuses := map[string]contracts.Status{"proven": contracts.Verified, "unproven": contracts.NeedsReview}
	rows := map[string][][]string{}
	for _, line := range slices.Collect(strings.Lines(string(table)))[1:] {
		row := strings.Split(line, "\t")
		if len(row) != 6 || needs[row[0]] == nil || statuses[row[2]] == "" {
			t.Fatalf("cases.tsv has a bad row: %q", line)
		}
		rows[row[0]] = append(rows[row[0]], row)
	}
	for project, programs := range needs {
		t.Run(project, func(t *testing.T) {
			testenv.Need(t, programs...)
			w, dir := newWorld(t, nil, nil), filepath.Join(corpus, project)
			w.useToolchains()
			w.env = append(w.env, quickGo)
			w.must(os.CopyFS(w.repo, os.DirFS(dir+"/base")))
			if project == "jest" || project == "vitest" {
				w.exec("npm", "install", "--no-package-lock", "--no-audit")
			}
			w.commit(nil)
			var spec struct{ Check string }
			data, err := os.ReadFile(dir + "/project.json")
			w.must(err)
			w.must(json.Unmarshal(data, &spec))
			for _, row := range rows[project] {
				name, label, goal, notRun := row[1], row[2], row[3], row[4]
				if few, isSlow := shortList[project]; testing.Short() && isSlow && !slices.Contains(few, name) {
					continue
				}
				w.git("checkout", "-q", "--detach", "main")
				w.git("apply", "--index", dir+"/cases/"+name+".patch")
				w.commit(nil)
				aim := []string{"--goal", goal}
				if goal == "-" {
					aim = []string{"--refactor"}
				}
				r := w.r1(append([]string{"verify", "--check", spec.Check, "--json"}, aim...)...)
				t.Logf("%s (%s): %s", name, label, r.Status)
				if want := statuses[label]; r.Status != want {
					t.Errorf("%s is %s, want %s: %s%s", name, r.Status, want, r.why(), r.Error)
				}
				if notRun != "-" {
					equal(w, name+": lines not run", w.linesNotRun(r), notRun)
				}
			}
		})
	}
}

// shortList holds the cases that run with -short for the projects whose tools take seconds to start.
var shortList = map[string][]string{
	"go":     {"assertion-for-new-function", "comment-only", "refactor-of-unrun-code"},
	"jest":   {"each-row", "wrong-untaken-branch"},
	"vitest": {"type-checked-fix", "refactor-of-unrun-code"},
	"maven":  {"fix-and-test", "fix-without-test"},
}

// linesNotRun returns a result's proof.not_run as cases.tsv writes it.
func (w *world) linesNotRun(r result) string {
	w.Helper()
	var printed struct{ Proof contracts.Proof }
	w.must(json.Unmarshal([]byte(r.stdout), &printed))
	var lines []string
	for _, place := range printed.Proof.NotRun {
		lines = append(lines, fmt.Sprintf("%s:%d", place.File, place.Line))
	}
	return strings.Join(lines, ",")
}
