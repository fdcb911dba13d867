package effect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/libs/text"
)

// maxBytes limits a file, a response, or a command's output.
const maxBytes = 32 << 20

var errRedirect = errors.New("a redirect was refused")

func fetch(ctx context.Context, e run.Effect) (graph.Value, error) {
	req, err := http.NewRequestWithContext(ctx, e.Method(), e.URL, strings.NewReader(e.Text))
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "r1")
	if e.JSON {
		req.Header.Set("Content-Type", "application/json")
	}
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > 10 {
			return fmt.Errorf("%w: there were more than 10", errRedirect)
		}
		if err := e.Program.Capabilities.MayReach(next.URL.String()); err != nil {
			return fmt.Errorf("%w: %w", errRedirect, err)
		}
		return nil
	}}
	resp, err := client.Do(req)
	if errors.Is(err, errRedirect) {
		return nil, err
	}
	if err != nil {
		return nil, environment(err)
	}
	defer resp.Body.Close()
	switch body, err := io.ReadAll(io.LimitReader(resp.Body, maxBytes+1)); {
	case err != nil:
		return nil, environment(err)
	case len(body) > maxBytes:
		return nil, fmt.Errorf("the response is over the limit of %d MiB", maxBytes>>20)
	case resp.StatusCode >= 300 && !e.AllowFailure:
		return nil, fmt.Errorf("%s answered %s: %s", req.URL.Redacted(), resp.Status, text.Line(string(body), 200))
	default:
		return readable(e, req.URL.Redacted(), graph.Record{"status": resp.StatusCode, "body": string(body)})
	}
}
