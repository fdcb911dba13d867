package source

// These languages get the fallback until they have finders.
var (
	javaScriptLanguage = fallbackLanguage(".c")
	rustLanguage       = fallbackLanguage(".c")
	javaLanguage       = fallbackLanguage(".c")
	shellLanguage      = fallbackLanguage(".rb")
)

func (o *outline) holdsHeredoc(span) bool { return false }
func (o *outline) isRustImpl(*unit) bool  { return false }
