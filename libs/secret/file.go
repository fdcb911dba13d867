package secret

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

var (
	// setting is a name and a value in any of dotenv, INI, YAML, TOML and JSON.
	setting = lazy.Regexp(settingName + `(?:` + doubleQuoted + `|` + singleQuoted + `|` + unquoted + `)`)
	// awkward is a dotenv value that has several lines, or starts with a bracket.
	awkward = lazy.Regexp(`(?m)^(?:export )?(\w+)=(?:"([^"]*\n[^"]*)"|'([^']*\n[^']*)'|([{\[]\S+))`)
	// element is one in XML, and netrc a password in a file of that name.
	element = lazy.Regexp(`<([A-Za-z_][\w.-]*)>([^<\n]+)</`)
	netrc   = lazy.Regexp(`(?m)(?:^\s*|\blogin\s+\S+\s+)(password)[ \t]+([^\s=:]\S*)`)
	// pgpass is a line of PostgreSQL's password file: host, port, database, user and password.
	pgpass = lazy.Regexp(`(?m)^[^\s:#]+:(?:\d+|\*):[^\s:]+:[^\s:]+:([^\r\n]+)`)
	// opensBlock is a YAML key whose value is the indented lines after it.
	opensBlock = lazy.Regexp(`^(\s*)(?:- )?([\w.-]+):\s*[|>][+\d-]*\s*$`)
	blob       = lazy.Regexp(`[\w+/-]{20,}`)
	// identifies ends the name of a setting whose value code may well repeat, however it is spelt.
	identifies = lazy.Regexp(`(?i)(id|user(name)?|name|model|version|image|tag|bucket|database|class|title|format|env)$`)
	comment    = lazy.Regexp(`\s+#.*`)
)

// HoldFile returns the credentials in a file of settings or keys. Most settings are ordinary text, which
// code repeats, so it takes those with a telling name, the passwords inside others, and whatever looks like a
// password or is random.
func HoldFile(content []byte) (h Held) {
	if len(content) >= minLength {
		h.files = [][]byte{content}
	}
	h.addFile(string(content)) // A binary file can start as a wide one does.
	if wide := wideEncoding(content); wide != nil {
		decoded, _ := wide.NewDecoder().Bytes(content) // What is not valid is replaced.
		h.addFile(string(decoded))
		h.widen(wide)
	}
	return h.With(Held{})
}

func (h *Held) addFile(content string) {
	content = strings.TrimPrefix(content, "\ufeff")
	for _, m := range setting().FindAllStringSubmatch(content, -1) {
		name, text := m[1], cmp.Or(m[2], m[3], strings.TrimSpace(comment().ReplaceAllString(m[4], "")))
		h.addSetting(name, text, passwordLike(text) && !identifies.MatchString(name))
		h.addPlainPassword(name, text, m[0])
	}
	for _, m := range awkward().FindAllStringSubmatch(content, -1) {
		if !namesPassword(m[1]) {
			continue
		}
		for line := range strings.Lines(m[2] + m[3] + m[4]) {
			h.add(m[1], strings.TrimSpace(line))
		}
	}
	elements := element().FindAllStringSubmatch(content, -1)
	for _, m := range append(elements, netrc().FindAllStringSubmatch(content, -1)...) {
		h.addSetting(m[1], strings.TrimSpace(m[2]), false)
	}
	for _, m := range pgpass().FindAllStringSubmatch(content, -1) {
		h.addSetting("password", m[1], false)
	}
	h.addBlocks(content)
	lines := strings.Fields(content)
	if len(lines) == 1 && !strings.ContainsAny(strings.TrimRight(lines[0], "="), "=:") {
		h.add("part of a granted file", lines[0])
	}
	for _, run := range blob().FindAllString(content, -1) {
		if random(run) {
			h.add("part of a granted file", run)
		}
	}
}

// addBlocks holds each line of a password that YAML writes as a block.
func (h *Held) addBlocks(content string) {
	name, inside := "", ""
	for line := range strings.Lines(content) {
		if name != "" && strings.HasPrefix(line, inside) {
			h.add(name, strings.TrimSpace(line))
			continue
		}
		name = ""
		if m := opensBlock().FindStringSubmatch(line); m != nil && namesPassword(m[2]) {
			name, inside = m[2], m[1]+" "
		}
	}
}

// usualPassword is what test databases have, and so what a project's own examples repeat.
var usualPassword = lazy.Regexp(`(?i)^(postgres|mysql|root|admin|guest|pass(word)?|secret|test(ing)?|example|` +
	`changeme|true|false|null|none|x+|[$<{%*].*)$`)

// addPlainPassword holds a password that could be any word or number together with its name, as its setting has them.
func (h *Held) addPlainPassword(name, text, setting string) {
	isHeld := slices.ContainsFunc(h.values, func(v value) bool { return string(v.text) == text })
	at := strings.Index(setting[len(name):], text) + len(name)
	if isHeld || len(text) < 4 || !namesPassword(name) || usualPassword.MatchString(text) {
		return
	}
	v := value{[]byte(setting[:at] + text), []byte(setting[:at] + "[redacted " + name + "]")}
	h.values = append(h.values, v, v.inJSON(), v.inJSON().inJSON())
}

// inJSON returns a value as it appears inside a JSON string.
func (v value) inJSON() value {
	escape := func(plain []byte) []byte {
		quoted, _ := json.Marshal(string(plain)) // A string encodes.
		return quoted[1 : len(quoted)-1]
	}
	return value{escape(v.text), escape(v.label)}
}

// literal is a variable that a script sets to a text in which nothing is worked out.
var literal = lazy.Regexp(`(?m)` + variableName + ` ?= ?` + literalValue)

const (
	// variableName captures NAME after a space, or in os.environ["NAME"].
	variableName = `(?:^|\s|\[["'])([A-Z][A-Z0-9_]*)(?:["']\])?`
	literalValue = `["']?([^\s"'$(\x60]{8,})(?:["']|\s|$)`

	settingName  = `([A-Za-z_][\w.-]*)["']?[ \t]*[=:][ \t]*`
	doubleQuoted = `"((?:[^"\\\n]|\\.)*)"`
	singleQuoted = `'([^'\n]*)'`
	unquoted     = `([^\s"'{\[][^\r\n]*)`
)

// InScript reports whether a script or a tool's settings seem to hold a credential.
func InScript(content string) bool {
	for _, m := range literal().FindAllStringSubmatch(content, -1) {
		if namesSecret(m[1]) && !describes.MatchString(m[1]) && !structured.MatchString(m[2]) {
			return true
		}
	}
	for line := range strings.Lines(content) {
		lower := strings.ToLower(line)
		hinted := slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) })
		if hinted && (Held{}).Scrub(line) != line {
			return true
		}
	}
	return maskShapes(content) != content
}

// hints let most of a script's lines skip the patterns, since every mission reads many scripts.
var hints = []string{"://", "pass", "pw", "secret", "token", "key", "authorization", " -u "}
