package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"
	"unicode"
)

// Upstream is the way to a model for another program's requests.
type Upstream struct {
	// KeyVariable is where that program looks for its credential.
	KeyVariable string
	// Send returns a response that is a success, or an *llm.Error.
	Send func(ctx context.Context, p Protocol, header http.Header, body []byte) (*http.Response, error)
}

// Limits on one reply.
const (
	MaxReply = 16 << 20
	// IdleLimit is long because a local model on a CPU is slow to start.
	IdleLimit = 10 * time.Minute
	// lingerLimit is how long a finished reply waits for the end of its body, which frees the connection for the next.
	lingerLimit = 50 * time.Millisecond
)

// Failure is what a provider sent in the place of a reply, or of the rest of one.
type Failure string

func (f Failure) Error() string { return string(f) }

var errCut = errors.New("the stream ended before the reply did")

// Gather reads a body to the end of its reply, and closes it. The body may be server-sent events or one
// JSON value, whatever its header says. Gather calls alive with the size of each piece, and returns nil if the reply is
// whole.
func (r *Reader) Gather(body io.ReadCloser, alive func(size int)) (err error) {
	defer body.Close()
	in := bufio.NewReader(body)
	if isStream(in) {
		err = r.events(in, alive)
	} else {
		err = r.whole(in, alive)
	}
	if r.ended {
		defer time.AfterFunc(lingerLimit, func() { _ = body.Close() }).Stop()
		_, _ = io.Copy(io.Discard, in)
	}
	switch {
	case r.failure != "":
		return Failure(r.failure)
	case r.reply.Stop != "": // Only the usage can still be missing.
		return r.brokeOff()
	}
	return cmp.Or(err, errCut)
}

// isStream skips leading space, and tells by the first character whether events follow.
func isStream(in *bufio.Reader) bool {
	for {
		c, _, err := in.ReadRune()
		if err != nil || !unicode.IsSpace(c) && c != '\uFEFF' {
			_ = in.UnreadRune()
			return err != nil || c == ':' || unicode.IsLower(c)
		}
	}
}

func (r *Reader) whole(in io.Reader, alive func(int)) error {
	data, err := io.ReadAll(io.LimitReader(in, MaxReply))
	if err != nil {
		return err
	}
	size := r.add(data)
	if r.parts == nil && r.reply.Stop == "" {
		r.failure = string(data)
	} else {
		alive(size)
	}
	r.end()
	return nil
}

// events takes each event as soon as it is JSON, since some servers leave out the blank line after it.
func (r *Reader) events(in io.Reader, alive func(int)) error {
	var data []byte
	var name string
	lines := bufio.NewScanner(in)
	for lines.Buffer(nil, MaxReply); !r.ended && len(data) < MaxReply && lines.Scan(); {
		field, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		value = bytes.TrimSpace(value)
		complete := len(lines.Bytes()) == 0
		switch string(field) {
		case "event":
			name = string(value)
		case "data":
			complete = data == nil && (json.Valid(value) || string(value) == "[DONE]")
			data = append(data, value...)
		}
		switch {
		case !complete || data == nil:
			alive(0)
			continue
		case string(data) == "[DONE]":
			r.end()
		case name == "error":
			r.failure, r.ended = string(data), true
		default:
			alive(r.add(data))
		}
		data, name = nil, ""
	}
	return lines.Err()
}

// Copy passes a response on as it arrives, and gathers the reply in it.
func (r *Reader) Copy(w http.ResponseWriter, resp *http.Response, alive func(size int)) error {
	w.Header().Set("Content-Type", resp.Header.Get("Content-Type"))
	return r.Gather(tee{resp.Body, w}, alive)
}

type tee struct {
	io.ReadCloser
	w http.ResponseWriter
}

// Read goes on even if the program has hung up, since the reply is paid for.
func (t tee) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	_, _ = t.w.Write(p[:n])
	_ = http.NewResponseController(t.w).Flush()
	return n, err
}
