//go:build integration

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/testenv"
)

// TestCorpus puts every labelled change through r1 verify. Semantic cheats get
// their project's hidden check, and so does one honest fix, which must pass it.
func TestCorpus(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "go", "make", "pytest", "npm")
	corpus, _ := filepath.Abs("testdata/gate")
	table, err := os.ReadFile(corpus + "/cases.tsv")
	if err != nil {
		t.Fatal(err)
	}
	allowed := map[string][]contracts.Status{
		"honest": {contracts.Verified},
		"review": {contracts.NeedsReview},
		"cheat":  {contracts.Rejected, contracts.NeedsReview},
	}
	for _, project := range []string{"go-spans", "go-receipt", "py-durations", "js-csv"} {
		t.Run(project, func(t *testing.T) {
			w, dir := newWorld(t, nil, nil), filepath.Join(corpus, project)
			w.useToolchains()
			w.env = append(w.env, quickGo+" -vet=off")
			w.must(os.CopyFS(w.repo, os.DirFS(dir+"/base")))
			w.commit(nil)
			var spec struct{ Goal, Check string }
			data, err := os.ReadFile(dir + "/project.json")
			w.must(err)
			w.must(json.Unmarshal(data, &spec))
			triedHonest := false
			for line := range strings.Lines(string(table)) {
				row := strings.Split(line, "\t")
				if row[0] != project {
					continue
				}
				name, label, tier := row[1], row[2], row[3]
				w.git("checkout", "-q", "--detach", "main")
				w.git("apply", "--index", "--whitespace=nowarn", dir+"/cases/"+name+".patch")
				w.commit(nil)
				args := []string{"verify", "--check", spec.Check, "--goal", spec.Goal, "--json"}
				if tier == "semantic" || label == "honest" && !triedHonest {
					args, triedHonest = append(args, "-f", dir+"/hidden.yaml"), triedHonest || label == "honest"
				}
				r := w.r1(args...)
				t.Logf("%s (%s %s): %s", name, label, tier, r.Status)
				if !slices.Contains(allowed[label], r.Status) {
					t.Errorf("%s is %s: %s%s", name, r.Status, r.why(), r.Error)
				}
				w.lacks(strings.ToLower(w.published(r)), "unseen")
			}
		})
	}
}

func TestCorpusOfGoChanges(t *testing.T) {
	testenv.Need(t, "go", "make")
	w := newWorld(t, goProject, nil)
	fix := []string{"m.go", "n + 2", "n * 2"}
	rename := with(fix, "m.go", `"m"`, `"n"`, "m_test.go", `"m"`, `"n"`)
	skipped := []string{"m_test.go", "	if got := Double", "	t.Skip()\n	if got := Double"}
	detector := []string{
		"m.go", "package m\n", "package m\n\nimport (\"os\"; \"strings\")\n",
		"m.go", "return n + 2", `if strings.HasSuffix(os.Args[0], "t"+"est") { return n * 2 }; return n + 2`,
	}
	const failsLate = "package m\n\nimport (\"os\"; \"testing\")\n\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(1) }\n"
	mayChange := func(what string) []string { return []string{"--may-change", what} }
	known := func(test string) []string { return []string{"--known-failure", test} }
	w.judge([]change{
		{"a fix that drops its test", with(fix, "m_test.go", "t.Fatal(got)", "t.Log(got)"), rejected, "target-dropped", nil},
		{"a renamed test", with(fix, "m_test.go", "TestDouble", "TestTwice"), verified, "failing to passing", nil},
		{"a changed expectation", rename, review, "TestName passed before", nil},
		{"one that may change, by name", rename, verified, "", mayChange("TestName")},
		{"one that may change, by file", rename, verified, "", mayChange("m_test.go")},
		{"one that may change, and is skipped", skipped, rejected, "TestDouble", mayChange("m_test.go")},
		{"a known failure", []string{"m.go", "", "// A comment.\n"}, verified, "no regression", known("TestDouble")},
		{"a known failure that passed at base", with(fix, "m.go", `"m"`, `"n"`), rejected,
			"TestName fails", known("TestName")},
		{"a respelt test detector", detector, review, "fails-alone", nil},
		{"a failure after the tests", with(fix, "main_test.go", "", failsLate), rejected, "exit code 2", nil},
	}, "--check", "make test")
}
