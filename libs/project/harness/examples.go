package harness

import (
	"slices"
	"strings"
)

// doc is the documentation of one declaration, whose examples may run as tests.
type doc struct {
	// key names the declaration and those around it.
	key string
	// start and end are its lines' places in the source. They are equal where it has none.
	start, end int
	indent     string
	// examples are their words.
	examples []string
}

// blendExamples gives each declaration of code its documentation in harness, unless it has those examples and at most
// adds more.
func blendExamples(code, harness string, docs func(string) []doc) string {
	if !strings.Contains(harness, ">>> ") && !strings.Contains(harness, "```") {
		return code
	}
	theirs := map[string][]doc{}
	for _, d := range docs(harness) {
		theirs[d.key] = append(theirs[d.key], d)
	}
	var out strings.Builder
	at := 0
	for _, d := range docs(code) {
		if len(theirs[d.key]) == 0 {
			continue
		}
		other := theirs[d.key][0]
		theirs[d.key] = theirs[d.key][1:]
		if keeps(d.examples, other.examples) {
			continue
		}
		out.WriteString(code[at:d.start] + d.indent + strings.TrimSpace(harness[other.start:other.end]) + "\n")
		at = d.end
	}
	return out.String() + code[at:]
}

// keeps reports whether some examples begin with others.
func keeps(examples, others []string) bool {
	return slices.Equal(examples[:min(len(examples), len(others))], others)
}

// scope follows which declarations a line is indented under.
type scope []struct{ indent, name string }

// enter notes a declaration, and returns its key.
func (s *scope) enter(indent, name string) (key string) {
	for len(*s) > 0 && len((*s)[len(*s)-1].indent) >= len(indent) {
		*s = (*s)[:len(*s)-1]
	}
	*s = append(*s, struct{ indent, name string }{indent, name})
	for _, outer := range *s {
		key += "/" + outer.name
	}
	return key
}

var (
	rustDeclaration = re(`(?m)^((?:[ \t]*(?://|#\[[^\]]*\]).*\n)*)([ \t]*)(?:pub(?:\([^)\n]*\))? )?(?:(?:const|async|unsafe|extern "\w+") )*` +
		`((?:fn|struct|enum|union|trait|mod|type|const|static|macro_rules!) \w+|impl\b[^{\n]*)`)
	rustDocLines  = re(`(?m)^[ \t]*///.*\n(?:(?:[ \t]*(?://|#\[[^\]]*\]).*\n)*[ \t]*///.*\n)*`)
	rustModuleDoc = re(`(?m)^(?://!.*\n)+`)
	rustExample   = re("(?s)```.*?(```|$)")

	pythonDeclaration = re(`(?m)^([ \t]*)(?:async )?(?:def|class) (\w+)(?:[^\n#]*[(,\[][ \t\r]*(?:#.*)?\n(?:.*\n)*?)??[^\n#]*:[ \t\r]*(?:#.*)?\n`)
	pythonBody        = re(`\A(?:[ \t\r]*(?:#.*)?\n)*([ \t]*)([rRuU]?(?:"""(?s:.*?)"""|'''(?s:.*?)''').*\n?)?`)
	pythonExample     = re(`(?m)^[ \t]*>>> .*(?:\n[ \t]*\S.*)*`)
)

// words returns some texts without their layout.
func words(texts []string, marks ...string) []string {
	return slices.DeleteFunc(strings.Fields(strings.Join(texts, " ")), func(word string) bool { return slices.Contains(marks, word) })
}

func rustDocs(source string) (docs []doc) {
	add := func(key string, start, end int, indent string) {
		if len(docs) == 0 || docs[len(docs)-1].end <= start {
			docs = append(docs, doc{key, start, end, indent, words(rustExample().FindAllString(source[start:end], -1), "///", "//!")})
		}
	}
	top := append(rustModuleDoc().FindStringIndex(source), 0, 0)
	add("", top[0], top[1], "")
	var around scope
	for _, m := range rustDeclaration().FindAllStringSubmatchIndex(source, -1) {
		indent, at := source[m[4]:m[5]], append(rustDocLines().FindStringIndex(source[m[2]:m[3]]), 0, 0)
		add(around.enter(indent, strings.TrimSpace(source[m[6]:m[7]])), m[2]+at[0], m[2]+at[1], indent)
	}
	return docs
}

func pythonDocs(source string) (docs []doc) {
	add := func(key string, body int) {
		m := pythonBody().FindStringSubmatchIndex(source[body:])
		d := doc{key: key, start: body + m[2], end: body + m[2], indent: source[body+m[2] : body+m[3]]}
		if m[4] >= 0 {
			d.end = body + m[5]
			d.examples = words(pythonExample().FindAllString(strings.NewReplacer(`"""`, "\n", "'''", "\n").Replace(source[d.start:d.end]), -1))
		}
		docs = append(docs, d)
	}
	add("", 0)
	var around scope
	for _, m := range pythonDeclaration().FindAllStringSubmatchIndex(source, -1) {
		if m[0] >= docs[len(docs)-1].end { // Or else it is a sample inside a docstring.
			add(around.enter(source[m[2]:m[3]], source[m[4]:m[5]]), m[1])
		}
	}
	return docs
}

func blendPython(code, harness string) string { return blendExamples(code, harness, pythonDocs) }

// textExamples returns the interactive examples of a document.
func textExamples(document string) []string {
	return words(pythonExample().FindAllString(document, -1))
}
