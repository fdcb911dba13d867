package missionfile

import (
	"fmt"
	"strings"
	"testing"
)

func TestDefaultsAreToldFromOtherFilesOfTheirName(t *testing.T) {
	for _, c := range []struct {
		file, content string
		ours          bool
	}{
		{"r1.yml", "{name: x, protected: [a]}", true},
		{"r1.json", `{"checks": ["make"], "protected": ["a"]}`, true},
		{".R1.toml", `protected = ["a"]`, true},
		{"r1.json", `{"mission": "4c1", "checks": []}`, false},
		{"r1.yml", "hostname: R1\n", false},
		{"greet.r1.json", `{"protected": ["a"]}`, false},
	} {
		if got := NamesDefaults(c.file) && MeantForR1(c.file, []byte(c.content)); got != c.ours {
			t.Errorf("%s with %s: got %v", c.file, c.content, got)
		}
	}
	if _, err := ParseDefaults("r1.toml", []byte(`protected = ["a"]`)); !strings.Contains(fmt.Sprint(err), "r1.yaml") {
		t.Errorf("TOML gives the error %v", err)
	}
}
