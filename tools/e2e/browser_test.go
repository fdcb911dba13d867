//go:build integration

package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/r1/r1/libs/testenv"
)

// browser is a headless Chromium that can reach only loopback. A script's error, or a breach of the page's policy,
// fails the test.
type browser struct {
	*world
	ctx context.Context
}

func newBrowser(w *world) *browser {
	testenv.Need(w, "chromium")
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"),
		chromedp.NoSandbox,
		chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	w.Cleanup(func() { closeTab(); cancel() })
	b := &browser{w, ctx}
	b.resize(1200, 860)
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.must(chromedp.Do(b.ctx, steps...))
}

func (b *browser) keys(text string) { b.do(chromedp.KeyEvent(text)) }

func (b *browser) resize(width, height int64) { b.do(chromedp.EmulateViewport(width, height)) }

func (b *browser) open(url string) {
	b.do(chromedp.Navigate(url))
	b.eval(`window.faults = [];
		for (const type of ["error", "unhandledrejection", "securitypolicyviolation"])
			addEventListener(type, (e) => faults.push(e.message ?? e.reason ?? e.violatedDirective))`)
}

// eval returns the value of a script as text, once any promise has settled.
func (b *browser) eval(script string) string {
	b.Helper()
	settled := fmt.Sprintf("Promise.resolve((0, eval)(%q)).then(String)", script)
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](settled, chromedp.EvalAwaitPromise))
	b.must(err)
	return value
}

func (b *browser) pageText() string { return b.eval("document.body.innerText") }

const patience = 2 * time.Minute

// shows waits until the page has each text.
func (b *browser) shows(wanted ...string) {
	b.Helper()
	for _, want := range wanted {
		for start := time.Now(); !strings.Contains(b.pageText(), want); time.Sleep(50 * time.Millisecond) {
			if time.Since(start) > patience {
				b.Fatalf("the page never showed %q:\n%.3000s", want, b.pageText())
			}
		}
	}
	equal(b.world, "faults on the page", b.eval("faults"), "")
}

// reach presses Tab until the focus is on the control whose label starts with a text.
func (b *browser) reach(label string) {
	b.Helper()
	for start := time.Now(); time.Since(start) < patience; {
		b.keys(kb.Tab)
		const focused = `document.activeElement === document.body ? "" :
			document.activeElement.ariaLabel ?? document.activeElement.innerText`
		if strings.HasPrefix(b.eval(focused), label) {
			return
		}
	}
	b.Fatalf("the keyboard does not reach %q:\n%.3000s", label, b.eval("document.body.innerText"))
}

func (b *browser) press(label string) {
	b.Helper()
	b.reach(label)
	b.keys(kb.Enter)
}

func (b *browser) enter(label, text string) {
	b.Helper()
	b.reach(label)
	b.keys(text)
}

// look checks that nothing sticks out of the window, and keeps a picture if R1_SCREENSHOTS names a folder.
func (b *browser) look(name string) {
	b.Helper()
	equal(b.world, name+" fits the window", b.eval("document.documentElement.scrollWidth <= innerWidth"), "true")
	if dir := os.Getenv("R1_SCREENSHOTS"); dir != "" {
		b.eval("document.activeElement.blur()")
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		b.must(err)
		b.must(os.WriteFile(dir+"/"+name+".png", picture, 0o644))
	}
}
