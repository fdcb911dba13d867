package checklist

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

// The parts of a line with a checkbox, as people type them and editors export them.
const (
	bullet = `(?:(?:[-*+•◦▪‣·–—●○■]|\(?\d+[.)]|\d+(?:\.\d+)+\.?|\(?[a-z][.)]|#+)\s*)+`
	// A box is ticked only by an x or a tick. [-] and [~] mean begun or dropped.
	brackets = `\\?[\[［【]\s*[xX✓✔✅√~/>!?_*.oO-]?\x{FE0F}?\s*\\?[\]］】]`
	// plainBrackets need no bullet before them, since they mean nothing else.
	plainBrackets = `\\?\[(?:\s+|\s*[xX✓✔]\s*)\\?\]`
	// looseBrackets have other meanings too, so they count only among other boxes.
	looseBrackets = `\[[~/-]?\]`
	drawnBox      = `[☐☑☒⬜🔲🔳□◻▢❏❐❑❒]\x{FE0F}?`
	otherBox      = `\([ xX]\)|<input[^>]*checkbox[^>]*>|\*\*` + brackets + `\*\*`
	// itemLabel is such as "T2" or "Step 2:".
	itemLabel = `[*_]*\pL+[ -]?\d+[\d.]*[:)*_]*`
	// statusMark also marks pros and cons, so it stands for a box only where the plan is written that way.
	statusMark = `[✅✔⏳🚧❌]\x{FE0F}?`
)

// Each pattern for a line captures the box, a star that makes the item optional, and the text.
var (
	// A missing space must not lose an item, but a link such as [x](y) is none.
	afterBullet = lazy.Regexp(`^` + bullet + `(` + brackets + `|` + otherBox + `)(\*?):?` +
		`(\s+\S.*|(?:[\pL\pN"'“\x60]|\*\*\S).*)$`)
	bareBox    = lazy.Regexp(`^(` + plainBrackets + `)(\*?)(\s+[^\s=].*|\pL.*)$`)
	looseBox   = lazy.Regexp(`^(` + looseBrackets + `)()(\s+[^\s=].*)$`)
	drawn      = lazy.Regexp(`^(?:` + bullet + `)?(` + drawnBox + `)()\s*([^\s=].*)$`)
	status     = lazy.Regexp(`^(?:[-*+]|\d+[.)])\s+(` + statusMark + `)()\s*(\S.*)$`)
	boxAtEnd   = lazy.Regexp(`^` + bullet + `(\S.*)\s(\[[ xX]\]|` + drawnBox + `)$`)
	afterLabel = lazy.Regexp(`^(?:[-*+]\s+)?(` + itemLabel + `)\s+(` + plainBrackets + `)\s+(\S.*)$`)

	boxCell    = lazy.Regexp(`^(?:-\s*)?(` + plainBrackets + `|\[[~/-]\]|` + drawnBox + `)(?:\s+(.*))?$`)
	statusCell = lazy.Regexp(`^(` + statusMark + `|` + looseBrackets + `)(?:\s+(.*))?$`)
	tick       = lazy.Regexp(`[xX✓✔✅√☑☒]|\bchecked\b`)
)

// box is a line's checkbox, and the text that goes with it.
type box struct {
	text             string
	ticked, optional bool
	// drawn is true for a symbol such as ☐, beside which people tick with ✅.
	drawn bool
}

func isTicked(mark string) bool { return tick.MatchString(strings.ReplaceAll(mark, "checkbox", "")) }

func isDrawn(mark string) bool { return !strings.ContainsAny(mark, "[［【(<") }

// boxIn finds the checkbox of a trimmed line. WithStatus lets a status mark stand for one.
func boxIn(line string, withStatus bool) (box, bool) {
	if b, ok := boxInRow(line, withStatus); ok {
		return b, true
	}
	patterns := []lazy.Pattern{afterBullet, bareBox, drawn}
	if withStatus {
		patterns = append(patterns, status)
	}
	for _, pattern := range patterns {
		if m := pattern().FindStringSubmatch(line); m != nil {
			return box{text: m[3], ticked: isTicked(m[1]), optional: m[2] != "", drawn: isDrawn(m[1])}, true
		}
	}
	if m := afterLabel().FindStringSubmatch(line); m != nil {
		return box{text: m[1] + " " + m[3], ticked: isTicked(m[2])}, true
	}
	if m := boxAtEnd().FindStringSubmatch(line); m != nil {
		return box{text: m[1], ticked: isTicked(m[2]), drawn: isDrawn(m[2])}, true
	}
	return box{}, false
}

// boxInRow reads a table's row as one item, which is ticked when all its boxes are.
func boxInRow(line string, withStatus bool) (box, bool) {
	if !strings.HasPrefix(line, "|") && !strings.Contains(line, " | ") {
		return box{}, false
	}
	row := box{ticked: true}
	var marks, words []string
	for cell := range strings.SplitSeq(line, "|") {
		cell = strings.TrimSpace(cell)
		m := boxCell().FindStringSubmatch(cell)
		if m == nil && withStatus {
			m = statusCell().FindStringSubmatch(cell)
		}
		if m != nil && m[2] != "" && line[0] != '|' {
			return box{}, false // It is an ordinary item, with a pipe in its text.
		}
		if m != nil {
			marks, cell = append(marks, m[1]), m[2]
			row.ticked = row.ticked && isTicked(m[1])
		}
		if cell != "" {
			words = append(words, cell)
		}
	}
	row.text = strings.Join(words, " — ")
	row.drawn = slices.ContainsFunc(marks, isDrawn)
	return row, marks != nil && words != nil
}

// boxesIn finds the boxes among a plan's lines of text, by the line's index.
func boxesIn(lines []line) map[int]box {
	found := findBoxes(lines, func(line) bool { return false })
	if len(found) == 0 { // A table of ticks alone compares things.
		return findBoxes(lines, func(l line) bool { return l.table == 0 })
	}
	drawsBoxes, tablesOfTasks := false, map[int]bool{}
	for i, b := range found {
		drawsBoxes = drawsBoxes || b.drawn
		tablesOfTasks[lines[i].table] = true
	}
	found = findBoxes(lines, func(l line) bool {
		if l.table != 0 {
			return tablesOfTasks[l.table]
		}
		return drawsBoxes
	})
	for i, l := range lines {
		if m := looseBox().FindStringSubmatch(l.whole); m != nil && l.kind == plainText {
			found[i] = box{text: m[3]}
		}
	}
	return found
}

func findBoxes(lines []line, withStatus func(line) bool) map[int]box {
	found := map[int]box{}
	for i, l := range lines {
		if l.kind != plainText || !strings.ContainsFunc(l.bare, mayStartBox) {
			continue
		}
		if b, ok := boxIn(l.bare, withStatus(l)); ok {
			found[i] = b
		}
	}
	return found
}

// mayStartBox spares most lines the patterns.
func mayStartBox(r rune) bool { return r == '[' || r == '(' || r == '<' || r >= '⏳' }
