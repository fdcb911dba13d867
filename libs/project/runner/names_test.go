package runner

import "testing"

func TestMatchesTakesEverySpelling(t *testing.T) {
	test := Test{ID: ID{"tests/test_calc.py", "Calc::test_add[1-2]"}, Parent: "Calc::test_add"}
	for pattern, want := range map[string]bool{
		"test_add": true, "Calc::test_add": true, "tests/test_calc.py::Calc::test_add[1-2]": true,
		"tests/test_calc.py": true, "tests/**": true, "test_a*": true,
		"test_ad": false, "test_add_more": false, "other/test_calc.py": false, "Calc::test_add[3-4]": false,
	} {
		if Matches([]string{pattern}, test) != want {
			t.Errorf("%s: want %v", pattern, want)
		}
	}
}
