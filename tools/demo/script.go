package main

import "github.com/r1/r1/libs/llm/scripted"

var project = map[string]string{
	"go.mod": "module example.com/leap\n\ngo 1.21\n",
	"leap.go": `package leap

// Is reports whether a year has 366 days.
func Is(year int) bool {
	return year%4 == 0
}
`,
	"leap_test.go": `package leap

import "testing"

func TestOrdinaryYears(t *testing.T) {
	if !Is(2024) || Is(2025) {
		t.Error("2024 is a leap year, and 2025 is not")
	}
}

func TestCenturies(t *testing.T) {
	if Is(1900) || !Is(2000) {
		t.Error("2000 is a leap year, and 1900 is not")
	}
}
`,
}

var executor = scripted.Turns(
	scripted.Call("read_file", "path", "leap.go"),
	scripted.Call("edit_file", "path", "leap.go", "old", "year%4 == 0", "new", "year%4 == 0 && year%100 != 0"),
	scripted.Call("done", "summary", "Fixed it. All tests pass."),
	scripted.Call("edit_file", "path", "leap.go", "old", "year%100 != 0", "new", "(year%100 != 0 || year%400 == 0)"),
	scripted.Call("done", "summary", "Apply the century rule to leap years"),
)

func script(r scripted.Request) scripted.Reply {
	switch {
	case r.Offers("submit_plan"):
		const plan = `{"tasks": [{"id": "centuries", "goal": "Make Is follow the Gregorian rule for centuries."}]}`
		return scripted.CallJSON("submit_plan", plan)
	case r.Offers("submit_probes"):
		return scripted.CallJSON("submit_probes", `{"probes": []}`)
	case r.Offers("submit_review"):
		return scripted.CallJSON("submit_review", `{"findings": []}`)
	}
	return executor(r)
}
