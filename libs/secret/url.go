package secret

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/r1/r1/libs/text/lazy"
)

// Withheld stands where a URL's path had a credential.
const Withheld = "withheld-by-r1"

var (
	// address is a URL among others in a list, or in a file.
	address = lazy.Regexp(`[A-Za-z][\w+]*://(?:[^\s/@"']*:[^\s/@"']*@)?[^\s,|"']*`)
	piece   = lazy.Regexp(`[A-Za-z0-9]+`)
	uuid    = lazy.Regexp(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// selfDescribed is a part of a path that says what it is.
	selfDescribed = lazy.Regexp(`(?i)(token|secret|password|apikey)|(^|[-_])(tok|key|pat)[-_=]`)
)

// introducers come before a token in a path, as /t/ does in conda's channels.
var introducers = []string{"t", "priv", "token", "key", "auth"}

// CleanURLs takes the credentials out of each URL in a text: the user, the password, the query, the fragment, and any
// part of the path that may be a token. The host stays, since a private mirror then asks for its token, whereas
// dropping it would send private names to the public registry.
func CleanURLs(text string) string { return address().ReplaceAllStringFunc(text, cleanURL) }

func cleanURL(raw string) string {
	scheme, rest, _ := strings.Cut(raw, "://")
	if scheme == "file" {
		return raw
	}
	authority, _, _ := strings.Cut(rest, "/")
	if _, err := url.Parse("//" + authority); err != nil { // A password can hold a slash.
		rest = rest[strings.LastIndex(rest, "@")+1:]
	} else {
		rest = rest[strings.LastIndex(authority, "@")+1:]
	}
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		rest = rest[:end]
	}
	parts := strings.Split(rest, "/")
	for i := 1; i < len(parts); i++ {
		introduced := slices.Contains(introducers, parts[i-1]) && len(parts[i]) >= minLength
		beforeAccount := i == 1 && strings.HasSuffix(parts[0], ".fury.io") && len(parts) > 2 && parts[2] != ""
		if introduced || beforeAccount || mayBeToken(parts[i]) {
			parts[i] = Withheld
		}
	}
	return scheme + "://" + strings.Join(parts, "/")
}

// mayBeToken reports whether a part of a path is unlike the names that people give to folders.
func mayBeToken(part string) bool {
	if len(part) < minLength {
		return false
	}
	if Mask(part) != part || uuid.MatchString(part) || random(part) || selfDescribed.MatchString(part) {
		return true
	}
	return slices.ContainsFunc(piece().FindAllString(part, -1), func(run string) bool {
		capitals := 0
		for _, c := range run {
			if unicode.IsUpper(c) {
				capitals++
			}
		}
		jumbled := turns(run) >= 3 || capitals >= 4
		return len(run) >= 20 || len(run) >= 12 && turns(run) > 0 || len(run) >= minLength && jumbled
	})
}
