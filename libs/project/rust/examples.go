package rust

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

const (
	// remark matches a line that holds a comment or an attribute.
	remark     = `[ \t]*(?://|#\[[^\]]*\]).*\n`
	docLine    = `[ \t]*///.*\n`
	qualifiers = `(?:pub(?:\([^)\n]*\))? )?(?:(?:const|async|unsafe|extern "\w+") )*`
	itemName   = `(?:fn|struct|enum|union|trait|mod|type|const|static|macro_rules!) \w+|impl\b[^{\n]*`
)

var (
	// declaration captures the remarks before an item, its indent and its name.
	declaration = lazy.Regexp(`(?m)^((?:` + remark + `)*)([ \t]*)` + qualifiers + `(` + itemName + `)`)
	itemDoc     = lazy.Regexp(`(?m)^` + docLine + `(?:(?:` + remark + `)*` + docLine + `)*`)
	moduleDoc   = lazy.Regexp(`(?m)^(?://!.*\n)+`)
)

func docs(code string) (all []project.Doc) {
	// add notes the documentation that a pattern finds between two offsets.
	add := func(key, indent string, doc lazy.Pattern, from, to int) {
		d := project.Doc{Key: key, Start: from, End: from, Indent: indent}
		if at := doc().FindStringIndex(code[from:to]); at != nil {
			d.Start, d.End = from+at[0], from+at[1]
		}
		words := project.Examples(code[d.Start:d.End], project.Patterns{"(?s)```.*?(```|\\z)"})
		d.Examples = slices.DeleteFunc(words, source.Words("/// //!").Has)
		if len(all) == 0 || all[len(all)-1].End <= d.Start {
			all = append(all, d)
		}
	}
	add("", "", moduleDoc, 0, len(code))
	var around project.Scope
	for _, m := range declaration().FindAllStringSubmatchIndex(code, -1) {
		indent, name := code[m[4]:m[5]], strings.TrimSpace(code[m[6]:m[7]])
		add(around.Enter(indent, name), indent, itemDoc, m[2], m[3])
	}
	return all
}
