package console

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"sync"

	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
)

//go:embed page/*.js page/style.css
var page embed.FS

// document is the page around its script, its style and any data. The policy admits those two by their digests.
const document = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,">
<title>r1</title>
<style>%s</style>
</head>
<body>
<noscript>The console needs JavaScript. r1 status shows a mission without it.</noscript>
<script type="application/json" id="report">%s</script>
<script>%s</script>
</body>
</html>
`

// render returns the page, with the data of a report if there is any. A report can reach no server at all.
func render(report []byte) []byte {
	style, _ := page.ReadFile("page/style.css") // It is embedded.
	names, _ := fs.Glob(page, "page/*.js")
	script := []byte(`"use strict";` + "\n")
	for _, name := range names {
		source, _ := page.ReadFile(name)
		script = append(script, source...)
	}
	script = append(script, "start();\n"...)
	digest := func(content []byte) string {
		sum := sha256.Sum256(content)
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; " +
		"require-trusted-types-for 'script'; script-src " + digest(script) + "; style-src " + digest(style)
	if report == nil {
		policy += "; connect-src 'self'"
	}
	return fmt.Appendf(nil, document, policy, style, report, script)
}

var live = sync.OnceValue(func() []byte { return render(nil) })

// ServePage serves the console itself, which holds no data and so needs no token. No other page may frame it.
func ServePage(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
	w.Header().Set("X-Frame-Options", "DENY")
	w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
	_, _ = w.Write(live()) // The browser has gone.
}

// Encode returns JSON in which whatever looks like a credential is masked, and no text can end a script element.
func Encode(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	return []byte(secret.Mask(string(data))), err
}

// maxReported bounds the transcript in a report, in bytes. Past it, each text is cut short.
const maxReported = 24 << 20

// Report returns a mission as one HTML file.
func (m *Mission) Report(ctx context.Context, v View) ([]byte, error) {
	all := struct {
		Sections
		View View `json:"view"`
	}{View: v}
	for _, name := range sectionNames {
		if err := m.Fill(ctx, name, &all.Sections); err != nil {
			return nil, err
		}
	}
	size := 0
	for batch := m.Transcript(ctx, "", 0, 500); batch != nil; batch = m.Transcript(ctx, "", len(all.Transcript), 500) {
		for _, entry := range batch {
			for i, p := range entry.Parts {
				size += len(p.Text)
				if size > maxReported {
					entry.Parts[i].Text = text.Ends(p.Text, 400)
				}
			}
		}
		all.Transcript = append(all.Transcript, batch...)
	}
	data, err := Encode(all)
	return render(data), err
}
