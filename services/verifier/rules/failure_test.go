package rules

import (
	"strings"
	"testing"
)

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
		"thread 'adds' panicked at src/lib.rs:3:5:\nattempt to divide by zero\n":                 "divide by zero",
		"AssertionError [ERR_ASSERTION]: Got unwanted exception.\nActual message: \"no name\"\n": "no name",
		"org.opentest4j.AssertionFailedError: expected: <2> but was: <1>\n":                      "",
		"java.lang.NullPointerException: Cannot invoke \"String.length()\"\n\tat Calc.add(:3)\n": "NullPointerException",
	} {
		if got := Crash(output); !strings.Contains(got, want) || (got == "") != (want == "") {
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
		"    self.assertTrue(hasattr(calc, 'mul'))\nAssertionError: False":    true,
		"AssertionError [ERR_ASSERTION]: 'undefined' == 'function'":           true,
		"TypeError: calc.mul is not a function":                               true,
		"CalcTest.java:[9,5] cannot find symbol\n  symbol:   method mul(int)": true,
		"error[E0425]: cannot find function `mul` in this scope":              true,
	} {
		if MissesName(output, map[string]bool{"mul": true}) != want {
			t.Errorf("%q: want %v", output, want)
		}
	}
}

func TestSameCrashNeedsTheSameMessage(t *testing.T) {
	const child = "subprocess.CalledProcessError: Command 'calc' returned non-zero exit status 1."
	for pair, want := range map[[2]string]bool{
		{"KeyError: 'a'", "File \"a.py\", line 9\nKeyError: 'a'"}:           true,
		{"TypeError: unexpected keyword", "TypeError: unsupported operand"}: false,
		{child, child}: false,
		{"AssertionError: 1 != 2", "AssertionError: 1 != 2"}: false,
	} {
		if SameCrash(pair[0], pair[1]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}

func TestReadsFileNeedsMoreThanItsName(t *testing.T) {
	for code, want := range map[string]bool{
		"path = ROOT / 'mail.html'\nassert 'Hi' in path.read_text()\n": true,
		"assert render('mail.html') == 'Hi'\n":                         false,
		"import mail from '../mail.html'\nreadFileSync(golden)\n":      false,
	} {
		if ReadsFile(code, "templates/mail.html") != want {
			t.Errorf("%q: want %v", code, want)
		}
	}
}
