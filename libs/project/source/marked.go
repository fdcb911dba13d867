package source

import "slices"

// site is a place for a mark. The text open, the mark and the text joint go at start, and close goes at end.
type site struct {
	start, end int
	siteForm
}

type siteForm struct{ open, joint, close string }

var (
	// beforeStatement suits a statement in a block, and inBraces suits one that stands in place of a block.
	beforeStatement = siteForm{joint: "; "}
	inBraces        = siteForm{open: "{ ", joint: "; ", close: " }"}
)

func (o *outline) siteAround(s span, form siteForm) *site {
	return &site{o.start(s), o.end(s), form}
}

// siteAfter puts a mark after a token, such as the brace that opens a function.
func (o *outline) siteAfter(i int, form siteForm) *site {
	return &site{o.tokens[i].end, o.tokens[i].end, form}
}

// marking is a request to mark statements.
type marking struct {
	// dir ends with a slash.
	dir string
	// first is the number of the first statement.
	first int
	units []*unit
}

// Marked returns the file with marks. When Statements[i] starts to run, the copy creates the file or directory
// dir/<first+i>. dir must be absolute and must exist. Lines keep their numbers, and a mark that cannot be written is
// lost silently. Files that are marked together need ranges of numbers that do not overlap.
func (f *File) Marked(dir string, first int) []byte {
	if !slices.ContainsFunc(f.units, (*unit).markable) {
		return []byte(f.after.src)
	}
	calls, helpers := f.after.marks(f.after, marking{dir + "/", first, f.units})
	// Where edits meet at one offset, inner statements close first and outer ones open first.
	var edits []edit
	for _, u := range slices.Backward(f.units) {
		if u.markable() {
			edits = append(edits, insert(u.site.end, u.site.close))
		}
	}
	edits = append(edits, helpers...)
	for i, u := range f.units {
		if u.markable() {
			edits = append(edits, insert(u.site.start, u.site.open+calls[i]+u.site.joint))
		}
	}
	return f.after.apply(withAppendedLast(edits))
}

// withAppendedLast moves helpers that are added as new lines after a mark at the very end of the file.
func withAppendedLast(edits []edit) []edit {
	var inLine, newLines []edit
	for _, e := range edits {
		if e.text != "" && e.text[0] == '\n' {
			newLines = append(newLines, e)
		} else {
			inLine = append(inLine, e)
		}
	}
	return append(inLine, newLines...)
}
