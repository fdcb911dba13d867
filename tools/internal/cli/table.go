package cli

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"
)

// table takes lines whose cells end in tabs, and lines the cells up. It is several times as quick as text/tabwriter on
// a long list.
type table struct {
	bytes.Buffer
	out io.Writer
	gap int
}

func (a *app) table() *table { return &table{out: a.stdout, gap: 2} }

// Flush writes the table out.
func (t *table) Flush() error {
	var widths []int
	each := func(visit func(column int, cell []byte, last bool)) {
		for line := range bytes.Lines(t.Bytes()) {
			for column, more := 0, true; more; column++ {
				var cell []byte
				cell, line, more = bytes.Cut(line, []byte("\t"))
				visit(column, cell, !more)
			}
		}
	}
	each(func(column int, cell []byte, last bool) {
		if column == len(widths) {
			widths = append(widths, 0)
		}
		if !last {
			widths[column] = max(widths[column], utf8.RuneCount(cell)+t.gap)
		}
	})
	out := bufio.NewWriterSize(t.out, 64<<10)
	each(func(column int, cell []byte, last bool) {
		_, _ = out.Write(cell) // Flush reports a failure.
		for n := utf8.RuneCount(cell); n < widths[column] && !last; n++ {
			_ = out.WriteByte(' ')
		}
	})
	return out.Flush()
}
