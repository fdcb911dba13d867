package cli

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/narrate"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/tools/internal/terminal"
)

// progress prints a line for each event worth one. On a terminal it also keeps
// a last line up to date with the task, the step and the spend.
type progress struct {
	out io.Writer
	env settings.Environ
	// replaying leaves out the models and the limits, which a replay does not have.
	replaying bool

	// after is the last event that had happened before the command began.
	after int
	// stop ends the display.
	stop func()

	mu sync.Mutex
	// step and spend make the last line, and the mission's clock read zero at origin.
	step, spend string
	origin      time.Time
	// setup is the step of setup that is under way, if any, which began at setupBegan. It takes over the last line.
	setup      contracts.SetupProgressed
	setupBegan time.Time
}

const redrawEvery = 250 * time.Millisecond

// startProgress shows the events that follow one, until stop is called.
func (a *app) startProgress(after int) *progress {
	p := &progress{out: a.stderr, env: a.env, after: after}
	ctx, cancel := context.WithCancel(context.Background())
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for clock.Pause(ctx, redrawEvery) == nil {
			p.mu.Lock()
			p.draw(nil)
			p.mu.Unlock()
		}
	})
	p.stop = func() {
		cancel()
		ticking.Wait()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.after, p.spend = math.MaxInt, ""
		p.draw(nil)
		fmt.Fprintln(p.out)
	}
	return p
}

func (p *progress) saw(e journal.Entry, s *mission.State) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.Event.Seq <= p.after {
		return
	}
	p.origin = s.Last.Add(-s.Elapsed)
	p.spend = fmt.Sprintf("%s of %s · turn %d of %d",
		text.Dollars(s.Cost.USD), text.Dollars(s.Budget.USD), s.Turns, s.Budget.Turns)
	lines := narrate.Event(e, s)
	if p.replaying {
		p.spend = fmt.Sprint("replaying turn ", s.Turns)
		lines = slices.DeleteFunc(lines, func(l narrate.Line) bool {
			return e.Event.Work == "" && (l.Who == "model" || l.Who == "limits")
		})
	}
	if step := narrate.Step(e, s); step != "" {
		p.step = step
	}
	switch step := e.Payload.(type) {
	case contracts.SetupProgressed:
		p.setup = step
		p.setupBegan = e.Event.Time.Add(-time.Duration(step.Seconds * float64(time.Second)))
	case contracts.WorkFailed, contracts.WorkStopped, contracts.MissionResumed:
		p.setup.Ended = true
	}
	p.draw(lines)
}

func (p *progress) lastLine() string {
	if p.setup.Step == "" || p.setup.Ended {
		return fmt.Sprintf("%v · %s · %s", time.Since(p.origin).Round(time.Second), p.spend, p.step)
	}
	last := fmt.Sprintf("%v · setup: %s", time.Since(p.setupBegan).Round(time.Second), text.Line(p.setup.Step, 40))
	if p.setup.Line != "" {
		last += " · " + p.setup.Line
	}
	return last
}

// draw prints lines above the last line.
func (p *progress) draw(lines []narrate.Line) {
	paint := func(c terminal.Colour, s string) string { return terminal.Paint(p.out, p.env, c, s) }
	width, screen := terminal.Columns(p.out, p.env), ""
	if width > 0 {
		screen = "\r\x1b[K"
	}
	for _, l := range lines {
		who := paint(terminal.Dim, fmt.Sprintf("%-9s", text.Line(l.Who, 64)))
		screen += who + " " + paint(tones[l.Tone], text.Line(l.Text, 1000)) + "\n"
	}
	if width > 0 && p.spend != "" {
		// No character is narrower in bytes than in columns.
		screen += paint(terminal.Dim, text.Line(p.lastLine(), width-1))
	}
	if screen != "" {
		fmt.Fprint(p.out, screen)
	}
}

var tones = map[narrate.Tone]terminal.Colour{
	narrate.Quiet: terminal.Dim,
	narrate.Good:  terminal.Green,
	narrate.Warn:  terminal.Yellow,
	narrate.Bad:   terminal.Red,
}
