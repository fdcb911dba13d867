package project

import (
	"slices"
	"strings"
)

// Doc is the documentation of one declaration, whose examples may run as tests.
type Doc struct {
	// Key names the declaration and those around it.
	Key string
	// Start and End are the offsets of its lines. They are equal where it has none.
	Start, End int
	Indent     string
	// Examples are their words.
	Examples []string
}

// BlendExamples gives each declaration of code the documentation that it has in harness.
// A declaration that still has all those examples keeps its own.
func BlendExamples(code, harness string, docs func(source string) []Doc) string {
	if !strings.Contains(harness, ">>> ") && !strings.Contains(harness, "```") {
		return code
	}
	theirs := map[string][]Doc{}
	for _, d := range docs(harness) {
		theirs[d.Key] = append(theirs[d.Key], d)
	}
	var out strings.Builder
	at := 0
	for _, d := range docs(code) {
		if len(theirs[d.Key]) == 0 {
			continue
		}
		other := theirs[d.Key][0]
		theirs[d.Key] = theirs[d.Key][1:]
		if KeepsExamples(d.Examples, other.Examples) {
			continue
		}
		out.WriteString(code[at:d.Start] + d.Indent + strings.TrimSpace(harness[other.Start:other.End]) + "\n")
		at = d.End
	}
	return out.String() + code[at:]
}

// Examples returns the words of the examples in a text, which leaves out their layout.
func Examples(text string, example Patterns) []string {
	return strings.Fields(strings.Join(example.Regexp().FindAllString(text, -1), " "))
}

// KeepsExamples reports whether some examples begin with the old ones.
func KeepsExamples(examples, old []string) bool {
	return slices.Equal(examples[:min(len(examples), len(old))], old)
}

// Scope follows which declarations a line is indented under.
type Scope []struct{ indent, name string }

// Enter notes a declaration, and returns its key.
func (s *Scope) Enter(indent, name string) (key string) {
	for len(*s) > 0 && len((*s)[len(*s)-1].indent) >= len(indent) {
		*s = (*s)[:len(*s)-1]
	}
	*s = append(*s, struct{ indent, name string }{indent, name})
	for _, outer := range *s {
		key += "/" + outer.name
	}
	return key
}
