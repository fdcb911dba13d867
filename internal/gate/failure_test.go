package gate

import "testing"

func TestCrashTellsACrashFromAComparison(t *testing.T) {
	for output, want := range map[string]string{
		"    def test():\n>       assert f() == 2\nE       assert 1 == 2\n":                      "",
		">       assert f() == 2\nE       KeyError: 'a'\n":                                       "KeyError",
		"E       Failed: DID NOT RAISE <class 'ValueError'>\n":                                   "",
		"Traceback (most recent call last):\nAssertionError: 1 != 2\n":                           "",
		"Traceback (most recent call last):\nZeroDivisionError: division by zero\n":              "ZeroDivisionError",
		"    calc_test.go:9: got 1, want 2\n--- FAIL: TestAdd\n":                                 "",
		"    Error Trace:\tcalc_test.go:9\n    Error:      \tNot equal\n":                        "",
		"--- FAIL: TestAdd\npanic: runtime error: index out of range\n":                          "panic",
		"AssertionError [ERR_ASSERTION]: 1 == 2\n":                                               "",
		"TypeError: Cannot read properties of undefined\n":                                       "TypeError",
		"Error: expect(received).toBe(expected)\n":                                               "",
		"thread 'adds' panicked at src/lib.rs:3:5:\nassertion `left == right` failed\n":          "",
		"thread 'adds' panicked at src/lib.rs:3:5:\nthe sum is wrong\n":                          "",
		"thread 'adds' panicked at src/lib.rs:3:5:\nattempt to divide by zero\n":                 "panicked",
		"org.opentest4j.AssertionFailedError: expected: <2> but was: <1>\n":                      "",
		"java.lang.NullPointerException: Cannot invoke \"String.length()\"\n\tat Calc.add(:3)\n": "NullPointerException",
	} {
		if got := Crash(output); got != want {
			t.Errorf("%q is %q, want %q", output, got, want)
		}
	}
}

func TestMissesNameLooksOnlyForNewNames(t *testing.T) {
	for output, want := range map[string]bool{
		"E   AttributeError: module 'calc' has no attribute 'mul'":            true,
		"E   AttributeError: 'NoneType' object has no attribute 'strip'":      false,
		">   assert calc.mul(2, 3) == 6\nE   assert 5 == 6":                   false,
		"./calc_test.go:9:2: undefined: mul":                                  true,
		"TypeError: calc.mul is not a function":                               true,
		"CalcTest.java:[9,5] cannot find symbol\n  symbol:   method mul(int)": true,
		"error[E0425]: cannot find function `mul` in this scope":              true,
	} {
		if MissesName(output, map[string]bool{"mul": true}) != want {
			t.Errorf("%q: want %v", output, want)
		}
	}
}
