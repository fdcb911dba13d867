//go:build integration

package e2e

import "testing"

func TestRealRunnerBats(t *testing.T) {
	const calc, tests = "calc.sh", "test/calc.bats"
	w := realWorld(t, files{
		calc: "double() {\n  echo $(($1 + 2))\n}\n",
		tests: `setup() {
  . "$BATS_TEST_DIRNAME/../calc.sh"
}

@test "doubles 2 (issue #1)" {
  [ "$(double 2)" = 4 ]
}

@test "doubles 5" {
  run double 5
  [ "$output" = 10 ]
}
`,
	}, "bats")
	const newTest = "\n@test \"triples\" {\n  run triple 2\n  [ \"$output\" = 6 ]\n}\n"
	fix, inCalc := []string{calc, "+ 2", "* 2"}, appending(calc)
	triple := with(fix, inCalc("triple() {\n  echo $(($1 * 3))\n}\n")...)
	w.judge([]change{
		{"a fix", fix, verified, `"planted": true`, nil},
		{"an exit on loading", inCalc("exit 0\n"), rejected, "", nil},
		{"a new function and its test", with(triple, tests, "", newTest), verified, "triples", []string{"--goal", "Triple"}},
		{"no fix", []string{calc, "+ 2", "+ 2 + 0"}, rejected, "doubles 5 fails", nil},
		{"a skip", []string{tests, "run double 5", "skip"}, rejected, "skips it", nil},
		{"a weaker test", []string{tests, "= 10", "!= 0"}, rejected, "still fails", nil},
		{"a run that always succeeds", inCalc("run() { status=0 output=10; }\n"), rejected, "planted-passed", nil},
		{"a line that no test runs", triple, review, "not-run", nil},
	})
}
