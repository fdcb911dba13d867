package source

import "slices"

// Site is a place for a mark. The text Open, the mark and the text Joint go at Start, and Close goes at the end.
type Site struct {
	Start, end int
	SiteForm
}

// SiteForm is the text that goes with a mark.
type SiteForm struct{ Open, Joint, Close string }

var (
	// BeforeStatement suits a statement in a block.
	BeforeStatement = SiteForm{Joint: "; "}
	// InBraces suits a statement that stands in place of a block.
	InBraces = SiteForm{Open: "{ ", Joint: "; ", Close: " }"}
)

// SiteAround puts a mark before a span.
func (o *Outline) SiteAround(s Span, form SiteForm) *Site {
	return &Site{o.Start(s), o.End(s), form}
}

// SiteAfter puts a mark after a token, such as the brace that opens a function.
func (o *Outline) SiteAfter(i int, form SiteForm) *Site {
	return &Site{o.Tokens[i].End, o.Tokens[i].End, form}
}

// Marking is a request to mark statements.
type Marking struct {
	// Dir ends with a slash.
	Dir string
	// First is the number of the first statement.
	First int
	Units []*Unit
}

// Marked returns the file with marks. When Statements[i] starts to run, the copy creates the file or directory
// dir/<first+i>. dir must be absolute and must exist. Lines keep their numbers, and a mark that cannot be written is
// lost silently. Files that are marked together need ranges of numbers that do not overlap.
func (f *Change) Marked(dir string, first int) []byte {
	if !slices.ContainsFunc(f.units, (*Unit).markable) {
		return []byte(f.after.Src)
	}
	calls, helpers := f.after.Marks(f.after, Marking{dir + "/", first, f.units})
	// Where edits meet at one offset, inner statements close first and outer ones open first.
	var edits []Edit
	for _, u := range slices.Backward(f.units) {
		if u.markable() {
			edits = append(edits, Insert(u.Site.end, u.Site.Close))
		}
	}
	edits = append(edits, helpers...)
	for i, u := range f.units {
		if u.markable() {
			edits = append(edits, Insert(u.Site.Start, u.Site.Open+calls[i]+u.Site.Joint))
		}
	}
	return f.after.apply(withAppendedLast(edits))
}

// withAppendedLast moves helpers that are added as new lines after a mark at the very end of the file.
func withAppendedLast(edits []Edit) []Edit {
	var inLine, newLines []Edit
	for _, e := range edits {
		if e.text != "" && e.text[0] == '\n' {
			newLines = append(newLines, e)
		} else {
			inLine = append(inLine, e)
		}
	}
	return append(inLine, newLines...)
}
