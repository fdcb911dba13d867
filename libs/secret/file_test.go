package secret

import (
	"strings"
	"testing"
)

func TestPasswordsAreFoundInBlocksAndInPgpass(t *testing.T) {
	for _, content := range []string{
		"db:\n  password: |\n    correct horse staple\n  host: example.com\n",
		"password: >-\r\n  correct horse staple\r\nhost: example.com\r\n",
		"example.com:5432:*:app:correct horse staple\nother:*:*:app:second-one\n",
	} {
		shown := HoldFile([]byte(content)).RedactText(content)
		if strings.Contains(shown, "horse") || !strings.Contains(shown, "example.com") {
			t.Errorf("%q is shown as %q", content, shown)
		}
	}
}
