package secret

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

// Scrub makes what a person typed fit to be stored: it redacts the held credentials, and masks whatever looks like
// another. Unlike Mask, it keeps the stand-in of an example such as postgres://test:test@db, which work may need.
func (h Held) Scrub(typed string) string {
	typed = maskShapes(h.RedactText(typed))
	for _, c := range clues {
		typed = c.mask(typed)
	}
	return typed
}

// clue is a way in which people introduce a credential.
type clue struct {
	// pattern captures a label and then a value, and confirms judges the two.
	pattern  lazy.Pattern
	confirms func(label, value string) bool
}

// The parts of a name and its value, in a sentence, a script or a query.
const (
	labelName = `((?:(?:api|access|secret|private) )?[\w.-]*(?:pass\w*|pwd?|secret|token|key))`
	bareValue = `([^\s"'\x60,;\[][^\s"'\x60,;]{7,})`
	// aside may come between a name and a long value, as in "the **token** for staging is (".
	aside     = `(?: (?:for|of|to) (?:the |our |my )?[\w.-]+)?(?: is)?[\s:=*"'\x60(<]+`
	longValue = `([\w+/=.~-]{16,})`
	// vendors start the tokens that are too rare, or too loosely formed, to be looked for in every output.
	vendors = `[sr]k_(?:test|live)_|whsec_|sk-(?:[a-z\d]+-){0,2}|do[opr]_v1_|SG\.|xapp-|xox[a-z]-|ya29\.|gsk_|xai-|` +
		`hv[sb]\.|shp(?:at|ss|ca|pa)_|gl(?:rt|dt|ptt|cbt)-|glsa_|dckr_pat_|lin_api_|ntn_|sntry[su]_|tskey-|dapi|ATATT|GOCSPX-`
	webhooks = `hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/|api\.telegram\.org/bot`
)

var clues = []clue{
	{lazy.Regexp(`(://[^\s:/@"\\]*:)([^\s/@"\\\[]{3,})@`), isNoStandIn},
	{lazy.Regexp(`(https?://)([\w-]{20,})[@:]`), isRandom},
	{lazy.Regexp(`\b(` + vendors + `)([\w.-]{20,})`), isDense},
	{lazy.Regexp(`(` + webhooks + `)([\w/:-]{20,})`), isNoStandIn},
	{lazy.Regexp(`(?i)(authorization["']?: ?["']?(?:\w+ )?)` + longValue), isEncoded},
	{lazy.Regexp(`(\s(?:-u|--user) ["']?[^\s:]+:)` + bareValue), isPassword},
	{lazy.Regexp(`\b([A-Z][A-Z\d_]*)="([^\s"]{6,})"`), isSecretVariable},
	{lazy.Regexp(`\b([A-Z][A-Z\d_]*)='([^\s']{6,})'`), isSecretVariable},
	{lazy.Regexp(`\b([A-Z][A-Z\d_]*)=([^\s"'\x60,;]{6,})`), isSecretVariable},
	{lazy.Regexp(`(?i)` + labelName + `["']?(?: ?= ?|: ?| is )["'\x60]?` + bareValue), isLabelled},
	{lazy.Regexp(`(?i)\b(password) ["'\x60]?` + bareValue), isBarePassword},
	{lazy.Regexp(`(?i)` + labelName + aside + longValue), isLabelledToken},
}

func (c clue) mask(typed string) string {
	for _, at := range slices.Backward(c.pattern().FindAllStringSubmatchIndex(typed, -1)) {
		label := typed[at[2]:at[3]]
		value := strings.TrimRight(typed[at[4]:at[5]], ".)") // Those end the sentence.
		if c.confirms(label, value) {
			typed = typed[:at[4]] + "[masked]" + typed[at[4]+len(value):]
		}
	}
	return typed
}

var (
	// technical starts the name of an algorithm, a protocol or a test, which mixes characters as a password does.
	technical = lazy.Regexp(`^(Test[A-Z][a-z]+[A-Z]|test_)|` +
		`(?i)^(argon2|pbkdf2|sha-?\d|base\d\d|[ehr]s\d{3}|aes-?\d|oauth\d|utf-?\d)`)
	// placeholder is what manuals and tests put in the place of a credential, or a path or a reference to one.
	placeholder = lazy.Regexp(`(?i)^(your|test|dummy|fake|example|change|dev)[a-z_-]*$|^.{0,5}$|` +
		`^[/~\[]|^\.\.?/|^[a-z_.]{3,}[(\[]`)
	// denseRun is longer than any word.
	denseRun = lazy.Regexp(`[A-Za-z\d+/]{16,}`)
	hump     = lazy.Regexp(`[a-z][A-Z]`)
	// plainWord is rare in a random text, and common in a name or a path.
	plainWord = lazy.Regexp(`[a-z]{0,9}[g-z][a-z]{4,}`)
)

func isNoStandIn(_, value string) bool { return !standIn.MatchString(value) }

func isDense(_, value string) bool { return denseRun.MatchString(value) }

// isRandom reports whether a value has a long run of characters that is not made of words.
func isRandom(_, value string) bool {
	return slices.ContainsFunc(denseRun().FindAllString(value, -1), func(run string) bool {
		inWords := len(strings.Join(plainWord().FindAllString(run, -1), ""))
		jumbled := random(run) || turns(run) > 0 && len(hump().FindAllString(run, -1)) >= 4
		return jumbled && inWords <= len(run)/2 && strings.Count(run, "/") <= len(run)/10
	})
}

func isEncoded(_, value string) bool { return turns(value) >= 2 || strings.HasSuffix(value, "=") }

func isPassword(_, value string) bool {
	return passwordLike(value) && (!technical.MatchString(value) || isRandom("", value))
}

// isBarePassword asks for a symbol, since the word after "password" is more often the name of something.
func isBarePassword(label, value string) bool {
	return isPassword(label, value) && strings.ContainsAny(strings.TrimRight(value, "?"), "!#$%^&*?@")
}

func namesCredential(name string) bool { return namesPassword(name) || tokenName.MatchString(name) }

func isLabelled(name, value string) bool { return namesCredential(name) && isPassword(name, value) }

func isLabelledToken(name, value string) bool { return namesCredential(name) && isRandom(name, value) }

// isSecretVariable judges NAME=value, where a telling name leaves little doubt, whatever the value looks like.
func isSecretVariable(name, value string) bool {
	if standIn.MatchString(value) || placeholder.MatchString(value) || ordinary.MatchString(value) {
		return false
	}
	if namesCredential(name) {
		return true
	}
	isOpen := strings.Contains(name, "PUB") || strings.Contains(name, "CACHE")
	return strings.HasSuffix(name, "_KEY") && !isOpen && isRandom(name, value)
}
