package secret

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestRedactsAcrossAnyWrites(t *testing.T) {
	held := Hold([]string{
		"API_KEY=abcdefgh12", "DB=postgres://app:hunter2222@db/x", "NODE_ENV=development", "SHORT_KEY=abc",
	})
	const in = "abcdefgh12, hunter2222, development abc postgres://app:hunter2222@db/x."
	for size := 1; size <= len(in); size++ {
		var out strings.Builder
		w := held.Writer(&out)
		for rest := in; rest != ""; rest = rest[min(size, len(rest)):] {
			_, _ = w.Write([]byte(rest[:min(size, len(rest))]))
		}
		_ = w.Close()
		got := out.String()
		if !strings.HasPrefix(got, "[redacted API_KEY], [redacted DB], development abc ") ||
			strings.Contains(got, "hunter") || !strings.HasSuffix(got, ".") {
			t.Fatalf("writes of %d: %s", size, got)
		}
	}
}

func TestJSONStaysJSON(t *testing.T) {
	awkward := `pa"ss\<word>`
	token := "ghp_" + strings.Repeat("a1", 18)
	inner, _ := json.Marshal([]string{awkward,
		token,
		"a\n" + token,
		"\t" + token,
		"\npm_" + token[4:],
		"-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("TUlJ", 16) + "\nRXZR\n-----END PRIVATE KEY-----\"",
		"https://u:pass@host", "\nBearer " + strings.Repeat("z", 30)})
	outer, _ := json.Marshal(string(inner))
	for _, data := range [][]byte{inner, outer} {
		got := Mask(string(Hold([]string{"PASSWORD=" + awkward}).Redact(data)))
		for _, gone := range []string{"word", token, "TUlJ", "RXZR", ":pass@", "zzz"} {
			if strings.Contains(got, gone) || !json.Valid([]byte(got)) {
				t.Errorf("%s is in %s, or that is not JSON", gone, got)
			}
		}
	}
}

func TestMaskingAKeyHidesNoOtherLine(t *testing.T) {
	const header, code = "+-----BEGIN RSA PRIVATE KEY-----\n", "+VERIFY = False\n+import helper\n"
	line := "+" + strings.Repeat("TUlJ", 16) + "\n"
	for diff, want := range map[string]string{
		header + code: header + code, header + line + code: header + "+[masked]\n" + code,
		header + line + "+RXZR\n+-----END RSA": header + "+[masked]\n+[masked]\n+-----END RSA",
		header + line[:20]:                     header + "+[masked]",
	} {
		if got := Mask(diff); got != want {
			t.Errorf("%q became %q", diff, got)
		}
	}
}

func TestOrdinaryTextIsNotMasked(t *testing.T) {
	const text = "task-list sk-learn https://example.com:8080/a@b high_water sha256:0123456789abcdef0123456789abcdef " +
		"Bearer token"
	if got := Mask(text); got != text {
		t.Error(got)
	}
}

func TestAFileOfSettingsKeepsItsOrdinaryValues(t *testing.T) {
	held := HoldFile([]byte("APP=shop-front\r\nexport DB_PASSWORD=correct-horse # local\n" +
		"URL=postgres://me:in-the-url-1@db/x\nAUTH_URL=http://localhost:3000\n" +
		`{"api_key": "of the json", "region": "eu-west-1"}` + "\nID=9f86d081884c7d659a2feaa0c55ad015\n"))
	got := held.RedactText("shop-front, correct-horse, in-the-url-1, http://localhost:3000, of the json, eu-west-1, " +
		"9f86d081884c7d659a2feaa0c55ad015")
	if got != "shop-front, [redacted DB_PASSWORD], [redacted URL], http://localhost:3000, [redacted api_key], "+
		"eu-west-1, [redacted part of a granted file]" {
		t.Error(got)
	}
}

func TestSettingsAreToldFromCredentials(t *testing.T) {
	for setting, secret := range map[string]string{
		"AUTH_HEADER=Authorization":                      "",
		"AUTH_REDIRECT=/dashboard":                       "",
		"ZONE=us-east-1":                                 "",
		"KEY_FILE=certs/dev-key.pem":                     "",
		"TOKEN_NAME=a1b2c3d4e5":                          "a1b2c3d4e5",
		"DB_PWD=Snowflake44":                             "Snowflake44",
		`CONN="Server=db;Password=Snowflake44;"`:         "Snowflake44",
		"DB=jdbc:postgresql://db/x?password=Snowflake44": "Snowflake44", "DB=app:Snowflake44@tcp(db:3306)/x": "Snowflake44",
		"DB=postgres://app:p%40ssw0rd-x@db/x": "p%40ssw0rd-x", "DB=mysql://app:p%40ssw0rd-y@db/x": "p@ssw0rd-y",
		"SENTRY_DSN=https://abcdef@errors.example/1": "https://abcdef@errors.example/1",
		"CHAT_WEBHOOK=https://chat.example/T/B/x":    "https://chat.example/T/B/x",
	} {
		_, value, _ := strings.Cut(setting, "=")
		for _, held := range []Held{Hold([]string{setting}), HoldFile([]byte(setting + "\n"))} {
			if secret == "" && held.RedactText(value) != value || secret != "" && held.Label(held.RedactText(secret)) == "" {
				t.Errorf("%s became %s", setting, held.RedactText(value))
			}
		}
	}
	if file := []byte("ODD=unmarked\n"); !HoldFile(file).Added(nil, file) {
		t.Error("a copy of a granted file may be kept")
	}
}
