package secret

import (
	"slices"
	"strings"
	"unicode"

	"github.com/r1/r1/libs/text/lazy"
)

var (
	// secretName has a part that tells of a credential wherever it stands.
	secretName = lazy.Regexp(`(?i)key|token|secret|pass|pwd|credential|auth|salt|dsn|webhook`)
	// nameWord is a word of a name such as DB_PW, dbPw or db.pw2.
	nameWord = lazy.Regexp(`[A-Z]?[a-z]+|[A-Z]+`)
	// passwordEnd is the last word of a password's name, which may be run together as in DBPW.
	passwordEnd = lazy.Regexp(`^(\w*(password|passwd|passphrase|passcode|passwort|secret|pwd?|pswd?)|(db)?pass|pword|` +
		`kennwort|senha|clave|contrasena|mdp|wachtwoord)$`)
	// tokenName ends as the name of a token does. A mere key may be a map's or a cache's.
	tokenName = lazy.Regexp(`(?i)(token|(api|access|secret|private|licen[cs]e)[ _.-]?key)$`)
	// standIn is what examples and test databases have for a password.
	standIn = lazy.Regexp(`^([a-z]{0,10}|[$<{%*].*|x+)$`)
)

// secretWords tell of a credential only as whole words.
var secretWords = []string{
	"bearer", "cookie", "cred", "creds", "hmac", "jwt", "licence", "license", "mnemonic", "otp", "pat", "pepper", "pin",
	"psk", "sig", "signature", "sk", "tok", "totp",
}

func wordsOf(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(nameWord().FindAllString(name, -1), " ")))
}

// namesPassword reports whether a setting with this name can only be a password.
func namesPassword(name string) bool {
	words := wordsOf(name)
	return len(words) > 0 && passwordEnd.MatchString(words[len(words)-1])
}

// namesSecret reports whether a setting with this name is likely to be a credential.
func namesSecret(name string) bool {
	return secretName.MatchString(name) || slices.ContainsFunc(wordsOf(name), func(word string) bool {
		return passwordEnd.MatchString(word) || slices.Contains(secretWords, word)
	})
}

var (
	// structured is a value with the form of a path, a URL, an address, a list, a reference, a date or a call.
	structured = lazy.Regexp(`^[-./~^<>=#\[]|\$[{(]|^\$|://|[\s,(]|@[\w-]+\.\w|^\d{4}-\d\d-\d\d|\.[a-z]{2,5}(:\d+)?$`)
	// longPiece is a run of letters and digits that is longer than the pieces of names such as gpt-4o-mini.
	longPiece = lazy.Regexp(`[A-Za-z0-9]{10,}`)
)

// passwordLike reports whether a value mixes kinds of characters as passwords do, and names do not.
func passwordLike(text string) bool {
	has := func(kind func(rune) bool) bool { return strings.ContainsFunc(text, kind) }
	if structured.MatchString(text) || !has(unicode.IsDigit) || !has(unicode.IsLetter) {
		return false
	}
	mixed := func(piece string) bool { return turns(piece) >= 2 }
	mixedCase := has(unicode.IsUpper) && has(unicode.IsLower)
	return strings.ContainsAny(text, "!#$%^&*?@") || mixedCase && (turns(text) >= 2 || len(text) >= 10) ||
		slices.ContainsFunc(longPiece().FindAllString(text, -1), mixed)
}

// random reports whether letters and digits take turns in a text more than they do in names.
func random(text string) bool { return turns(text) >= 4 }

func turns(text string) (n int) {
	for i := 1; i < len(text); i++ {
		a, b := rune(text[i-1]), rune(text[i])
		if unicode.IsDigit(a) && unicode.IsLetter(b) || unicode.IsLetter(a) && unicode.IsDigit(b) {
			n++
		}
	}
	return n
}
