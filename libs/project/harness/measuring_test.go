package harness

import "testing"

func TestExecutesTellsAProgramFromAnArgument(t *testing.T) {
	for command, want := range map[string]bool{
		"python3 -O app.py | tail -1": true,
		"make && N=5 ./app.py":        true,
		"wc -c app.py":                false,
		"python3 size.py app.py":      false,
	} {
		if executes([]string{command}, "app.py") != want {
			t.Errorf("%s: want %v", command, want)
		}
	}
}

func TestOnlyProseStylesAndPicturesAreForPeople(t *testing.T) {
	for name, want := range map[string]bool{
		"README": true, "docs/a.md": true, "CHANGES.txt": true, "site.css": true,
		"newsletter.html": false, "history.json": false, "HistoryView.vue": false, "license.py": false,
	} {
		if IsForPeople(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
