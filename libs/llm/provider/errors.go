package provider

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/text/lazy"
)

// apiError is a provider's own account of a failure. Inside a stream, its status is 200.
type apiError struct {
	status int
	header http.Header
	body   string
}

func (e *apiError) Error() string {
	var body struct {
		Message string
		Error   struct {
			Message string
			// A router puts here what the model's own provider said.
			Metadata struct{ Raw string }
		}
	}
	_ = json.Unmarshal([]byte(e.body), &body) // Proxies answer in HTML.
	text := cmp.Or(body.Error.Message, body.Message, strings.TrimSpace(e.body), http.StatusText(e.status))
	if raw := body.Error.Metadata.Raw; raw != "" {
		text += ": " + raw
	}
	if e.status == http.StatusOK {
		return fmt.Sprintf("error in the stream: %.400s", text)
	}
	return fmt.Sprintf("HTTP %d: %.400s", e.status, text)
}

// What providers say in an error's body. Each group in windowText is the size of the context window.
var (
	overflowText = lazy.Regexp(`(?i)prompt is too long|context[_ ](length|size|window|limit)|maximum context|` +
		`too many tokens|request_too_large`)
	windowText = lazy.Regexp(`(?i)> (\d+) maximum|maximum context length is (\d+)|"n_ctx": ?(\d+)|` +
		`context (?:size|limit|window)\D{1,12}(\d+) tokens`)
	noCreditText = lazy.Regexp(`(?i)insufficient_quota|credit balance|billing_error`)
)

// passingStatuses are those below 500 after which the same request may work. An error in a stream has the status 200.
var passingStatuses = []int{http.StatusOK, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}

func (c *client) classify(err error) *llm.Error {
	e := &llm.Error{Fault: llm.Transient}
	var api *apiError
	hint := ""
	switch {
	case errors.Is(err, errTooLong), errors.Is(err, bufio.ErrTooLong): // Each try would be billed.
		e.Fault, hint, err = llm.Fatal, "check that the server obeys the limit on a reply's tokens", errTooLong
	case !errors.As(err, &api):
		e.Unreachable = errors.Is(err, syscall.ECONNREFUSED)
		hint = "check the network and " + c.address
	case noCreditText.MatchString(api.body):
		e.Fault, hint = llm.Fatal, "add credit to the account"
	case api.status == http.StatusRequestEntityTooLarge,
		api.status != http.StatusTooManyRequests && overflowText.MatchString(api.body):
		e.Fault = llm.Overflow
		if m := windowText().FindStringSubmatch(strings.ReplaceAll(api.body, `\u003e`, ">")); m != nil {
			e.Window, _ = strconv.Atoi(strings.Join(m[1:], ""))
		}
	case api.status == http.StatusUnauthorized, api.status == http.StatusForbidden:
		e.Fault, hint = llm.Fatal, "check "+c.credentials
	case api.status == http.StatusNotFound:
		e.Fault, hint = llm.Fatal, "check the model's name and "+c.address
	case api.status >= 500 || slices.Contains(passingStatuses, api.status):
		e.RetryAfter = retryAfter(api.header)
	default:
		e.Fault = llm.Fatal
	}
	e.Message = c.model + ": " + err.Error()
	if hint != "" {
		e.Message += "; " + hint
	}
	if len(c.key) >= 8 {
		e.Message = strings.ReplaceAll(e.Message, c.key, "[key]")
	}
	return e
}

// cutShort is the error for a reply to a prompt that the server read only a part of.
func (c *client) cutShort(req llm.Request, used contracts.Usage) *llm.Error {
	const format = "%s: the server cut the prompt short, and read %d of about %d tokens; " +
		"give it a larger context window (for Ollama, OLLAMA_CONTEXT_LENGTH), and pass the same to --context-window"
	message := fmt.Sprintf(format, c.model, used.Prompt(), req.Tokens())
	return &llm.Error{Fault: llm.Overflow, Window: used.Prompt(), Usage: used, Message: message}
}

func retryAfter(h http.Header) time.Duration {
	if d, err := time.ParseDuration(h.Get("Retry-After-Ms") + "ms"); err == nil {
		return d
	}
	if d, err := time.ParseDuration(h.Get("Retry-After") + "s"); err == nil {
		return d
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return time.Until(at)
	}
	return 0
}
