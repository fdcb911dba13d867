package secret

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func TestAWideFileIsRedactedHoweverItIsPrinted(t *testing.T) {
	const password, settings = "correct-horse-é", "APP=shop-front\r\nDB_PASSWORD=correct-horse-é\r\nLAST=1\r\n"
	for name, wide := range map[string]encoding.Encoding{
		"UTF-16LE":      unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":      unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"bare UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"bare UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-32LE":      utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
	} {
		file, _ := wide.NewEncoder().Bytes([]byte(settings))
		held := HoldFile(file)
		decoded, _ := wide.NewDecoder().Bytes(held.Redact(file))
		if want := strings.Replace(settings, password, "[redacted DB_PASSWORD]", 1); string(decoded) != want {
			t.Errorf("%s became %q", name, decoded)
		}
		quoted, _ := json.Marshal(string(file))
		if got := held.Redact(quoted); !json.Valid(got) || held.Label(string(got)) == "" {
			t.Errorf("%s in JSON became %s", name, got)
		}
		if shown := strings.ReplaceAll(string(file), "\x00", "^@"); held.RedactText(shown) == shown {
			t.Errorf("%s stayed whole with its zero bytes shown", name)
		}
		if got := held.RedactText(password); got != "[redacted DB_PASSWORD]" {
			t.Errorf("%s, once a program has read it, became %s", name, got)
		}
	}
}

func TestPasswordsAreKnownByNameOrByLook(t *testing.T) {
	for setting, hidden := range map[string]string{
		"DB_PW=correct-horse": "correct-horse", "dbPw: correct-horse": "correct-horse", "DBPW=hunter2": "hunter2",
		"SMTP_PSWD=correct-horse": "correct-horse", "GH_PAT=correct-horse": "correct-horse",
		"REDIS=Tr0ub4dor&3": "Tr0ub4dor&3", "LOGIN=Summer2024!": "Summer2024!", "X=hunter2hunter2": "hunter2hunter2",
		"<password>correct-horse</password>":          "correct-horse",
		"machine a login me password correct-horse":   "correct-horse",
		"CONN=host=db;pw=correct-horse;database=shop": "correct-horse",

		"MODEL=gpt-4o-mini": "", "STORE=shop-assets-2024": "", "DB=shop_test1": "", "AUTH_SCHEME=oauth2": "",
		"DB_PW=postgres": "", "PATTERN=^[a-z0-9]+$": "", "FROM=No1Shop@example.com": "", "SPAWN=fork-server": "",
		"SINCE=2024-01-01T00:00:00Z": "", "CLASS=Oauth2Backend": "",
	} {
		held := HoldFile([]byte("A=1\n" + setting + "\n"))
		if hidden == "" && held.RedactText(setting) != setting || hidden != "" && held.RedactText(hidden) == hidden {
			t.Errorf("%s became %s", setting, held.RedactText(setting))
		}
	}
}

func TestScrubKeepsExamplesAndHidesCredentials(t *testing.T) {
	token := "ghp_" + strings.Repeat("Ab1", 12)
	held := Hold([]string{"DB_PW=correct-horse"})
	for typed, want := range map[string]string{
		"push with " + token + ".":                  "push with [masked].",
		"log in with correct-horse":                 "log in with [redacted DB_PW]",
		"use postgres://app:Tr0ub4dor@db/x":         "use postgres://app:[masked]@db/x",
		"the password is Tr0ub4dor&3.":              "the password is [masked].",
		"GET https://a.example/?token=9f86d081884c": "GET https://a.example/?token=[masked]",
		"API key: 9f86d081884c7d65":                 "API key: [masked]",

		"parse postgres://test:test@localhost/db and redis://u:${PW}@h": "",
		"token = sha256(body); cache key: 9f86d081884c7d65":             "",
		"the password is mandatory, and token: undefined":               "",
	} {
		if want == "" {
			want = typed
		}
		if got := held.Scrub(typed); got != want {
			t.Errorf("%q became %q", typed, got)
		}
	}
}

func TestFingerprintsRecogniseWithoutHolding(t *testing.T) {
	fingerprints := Hold([]string{"DB_PW=correct-horse"}).Fingerprints("salt")
	stored, _ := json.Marshal(fingerprints)
	const typed = "try correct-horse, not correct-house"
	got := Recognise(fingerprints, "salt", typed).RedactText(typed)
	if got != "try [redacted DB_PW], not correct-house" || strings.Contains(string(stored), "horse") {
		t.Errorf("got %q from %s", got, stored)
	}
}

func TestURLsLoseOnlyTheirCredentials(t *testing.T) {
	for given, want := range map[string]string{
		"https://dl.example/aB3dE5fG7h/org/repo/simple/":             "https://dl.example/*/org/repo/simple/",
		"https://pypi.fury.io/plainword/acme/":                       "https://pypi.fury.io/*/acme/",
		"https://a.example/s3cr3t-t0ken/simple":                      "https://a.example/*/simple",
		"https://conda.example/t/ab-cd-ef-gh/main":                   "https://conda.example/t/*/main",
		"https://a.example/0b5e7c1a-1111-2222-3333-444455556666/npm": "https://a.example/*/npm",
		"https://me:pa/ss@a.example/x#frag https://b.example?k=v":    "https://a.example/x https://b.example",
		"https://me:pa,ss@a.example,https://tok@b.example|direct":    "https://a.example,https://b.example|direct",

		"https://a.example/artifactory/api/pypi/pypi-virtual/simple":        "",
		"https://a.example:8443/whl/nightly/rocm6.2.4/cu118/+simple/@scope": "",
		"https://a.example/MyCompany/_packaging/2024-01-01/python311/":      "",
	} {
		if want == "" {
			want = given
		}
		if got := strings.ReplaceAll(CleanURLs(given), Withheld, "*"); got != want {
			t.Errorf("%s became %s", given, got)
		}
	}
}

func TestScrubFindsACredentialHoweverItIsIntroduced(t *testing.T) {
	const mixed, hex = "Zq8Lw3Nv7Xc1Rt5Yb9Km2Hd6Fs4Gp0Ja", "9f86d081884c7d659a2feaa0c55ad015"
	for value, sentences := range map[string][]string{
		mixed: {
			"use sk_test_%s", "use whsec_%s", "use hvs.%s", "curl --token %s", "my api key for staging is %s.",
			"STRIPE_KEY=%s", "token:\n  %s", "the token (%s)", "**Token**: `%s`", "curl -u me:%s x", "redis://:%s@h",
			"Authorization: Basic %s==", "post to https://hooks.slack.com/services/T01/B01/%s",
		},
		hex: {"use sk-or-v1-%s", "use the token %s here", "Authorization: token %s", "clone https://%s@git.example/x"},

		"550e8400-e29b-41d4-a716-446655440000": {"HEROKU_API_KEY=%s"},
		"correct-horse-battery":                {"run it with DB_PASSWORD=%s make test"},
		"a(b3$Kd9,xx#Lm2":                      {"SECRET_KEY='%s'"},
		"hunter2!x":                            {"log in with password %s"},
	} {
		for _, sentence := range sentences {
			got := Held{}.Scrub(fmt.Sprintf(sentence, value))
			if strings.Contains(got, value[3:]) || !strings.Contains(got, "[masked]") {
				t.Errorf("%q became %q", sentence, got)
			}
		}
	}
	for _, typed := range []string{
		"fix the token bug in " + hex, "the token broke at " + hex, "cache key " + hex, "sha256-" + mixed,
		"make the tests pass: TestParseV2Header", "the token is Base64URL-encoded", "password: Argon2idHasher",
		"fix the token OAuth2TokenProvider", "set DB_PASSWORD=postgres or DB_PASSWORD=$PW", "clone ssh://git@h/x",
		"the reset token is 550e8400-e29b-41d4-a716-446655440000", "docker run -u 1000:1000 x", "PWD=/srv/app",
		"the secret internal/s3/v4/sign2.go", "API_TOKEN=your-token-here",
	} {
		if got := (Held{}).Scrub(typed); got != typed {
			t.Errorf("%q became %q", typed, got)
		}
	}
}

func TestAPasswordIsHiddenInItsFileWhateverItLooksLike(t *testing.T) {
	for setting, hidden := range map[string]string{
		"DB_PW=letmein": "letmein", `DB_PW="swordfish"`: "swordfish", "DB_PW=482133": "482133",
		"DB_PW={abc}-def-ghi": "def-ghi", "DB_PW=\"line-one-abc\nline-two-def\"": "line-",
	} {
		file := "A=1\n" + setting + "\n"
		held := HoldFile([]byte(file))
		quoted, _ := json.Marshal(file)
		inJSON := held.Redact(quoted)
		if got := held.RedactText(file) + string(inJSON); strings.Contains(got, hidden) || !json.Valid(inJSON) {
			t.Errorf("%q became %q", setting, got)
		}
	}
	const prose = "a swordfish is a fish"
	if got := HoldFile([]byte("A=1\nDB_PW=swordfish\n")).RedactText(prose); got != prose {
		t.Errorf("got %q", got)
	}
}
