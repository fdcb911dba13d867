package cli

import (
	"fmt"
	"time"

	"github.com/r1/r1/libs/image"
	"github.com/r1/r1/libs/narrate"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/tools/internal/terminal"
)

// pullDisplay shows the images that are pulled before a mission starts.
type pullDisplay struct {
	progress
	started, drawn time.Time
}

func (a *app) newPullDisplay() *pullDisplay {
	return &pullDisplay{progress: progress{out: a.stderr, env: a.env}}
}

// show says that a pull has begun. On a terminal it keeps a last line up to date, from whose start the next is printed.
func (d *pullDisplay) show(name string, arrived, total int64) {
	width := terminal.Columns(d.out, d.env)
	switch {
	case arrived == 0:
		d.started = time.Now()
		d.draw([]narrate.Line{{Who: "image", Text: "pulling " + name + ", " + image.Size(total)}})
	case arrived == total:
		d.draw(nil)
	case width > 0 && time.Since(d.drawn) > redrawEvery:
		d.drawn = time.Now()
		last := fmt.Sprintf("%v · %s", time.Since(d.started).Round(time.Second), image.Share(arrived, total))
		fmt.Fprint(d.out, "\r\x1b[K", text.Line(last, width-1), "\r")
	}
}
