// Package secret keeps credentials out of sight. Those that r1 holds are
// redacted before anything is stored. Others can only be guessed at by their
// shape, so they are masked where text is shown and in what an operator types,
// and otherwise stored whole.
package secret

import (
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

const tokens = `(A[KS]IA[0-9A-Z]{16}` + // AWS
	`|gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,}|glpat-[\w-]{20,}` + // GitHub and GitLab
	`|sk-(ant|proj)-[\w-]{40,}|xox[bpa]-\d[\w-]{30,}|[sr]k_live_\w{24,}` + // Anthropic, OpenAI, Slack and Stripe
	`|npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,}|hf_[A-Za-z0-9]{34,}|AIza[\w-]{35}` + // npm, PyPI, Hugging Face and Google
	`|r1_[0-9a-f]{12}_[A-Z2-7]{26})\b`

// Tokens matches the formats that are nearly always a credential.
const Tokens = `\b` + tokens

const (
	// escape is a character as JSON writes it, whose last letter is no part of the word after it.
	escape = `\\(?:[nrt]|u[0-9a-f]{4})`
	// keyBreak comes between a key's lines, in a file, a diff or JSON.
	keyBreak = `(?:[\s-]|\\+[nr])+`
	base64   = `[A-Za-z0-9+/=]`
	// shortToken is too short to be sure of, and jwt is a JSON Web Token.
	shortToken = `gh[pousr]_\w{16,}|sk-((ant|proj)-[\w-]{12,}|[A-Za-z0-9]{20,})`
	jwt        = `eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]+`
)

var (
	shapes  = lazy.Regexp(`(?:` + escape + `|\b)(?:` + tokens + `|` + shortToken + `|` + jwt + `)|` + escape)
	opening = lazy.Regexp(`^` + escape)
	// privateKey captures a key's lines. A short one is its own only at the end, so that a mention of a key hides no
	// code.
	privateKey = lazy.Regexp(`(-----BEGIN [A-Z ]*PRIVATE KEY-----)((?:` + keyBreak + base64 + `{40,})*)` +
		`(?:(` + keyBreak + base64 + `+)(` + keyBreak + `\+?-*END |…?$))?`)
	keyLine = lazy.Regexp(`(\\+[nr]|[\s-])(\+?)` + base64 + `+`)
	// bearer and urlPassword capture a label, which is kept.
	bearer      = lazy.Regexp(`((?:` + escape + `|\b)[Bb]earer )[\w.~+/=-]{20,}`)
	urlPassword = lazy.Regexp(`(://[^\s:/@"\\]+:)([^\s/@"\\\[]{3,})@`)
	// starts lets most text skip the patterns.
	starts = []string{
		"KIA", "SIA", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-",
		"sk-", "xox", "k_live_", "npm_", "pypi-", "hf_", "AIza", "r1_", "eyJ",
	}
)

// shortest is the length of ://a:bcd@.
const shortest = 9

// Mask hides what looks like a credential. Given JSON, it returns JSON.
func Mask(s string) string {
	if len(s) < shortest {
		return s
	}
	s = maskShapes(s)
	if strings.Contains(s, "://") {
		s = urlPassword().ReplaceAllString(s, "$1[masked]@")
	}
	return s
}

// maskShapes hides tokens and private keys.
func maskShapes(s string) string {
	for _, start := range starts {
		if strings.Contains(s, start) {
			s = shapes().ReplaceAllStringFunc(s, maskToken)
			break
		}
	}
	if strings.Contains(s, "-----BEGIN") {
		s = privateKey().ReplaceAllStringFunc(s, maskKey)
	}
	if strings.Contains(s, "earer ") {
		s = bearer().ReplaceAllString(s, "$1[masked]")
	}
	return s
}

func maskToken(match string) string {
	before := opening().FindString(match)
	if before == match {
		return match
	}
	return before + "[masked]"
}

// maskKey keeps a key's lines, and the sign that a diff puts before each.
func maskKey(match string) string {
	m := privateKey().FindStringSubmatch(match)
	return m[1] + keyLine().ReplaceAllString(m[2]+m[3], "$1$2[masked]") + m[4]
}
