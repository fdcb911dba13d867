// Package scripted is a stand-in for a model, for the demo and for tests. It
// serves both providers' streaming protocols on loopback, and refuses the
// malformed conversations that the real ones refuse. It contains no model.
package scripted

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
)

// Key is the only API key that the server accepts.
const Key = "scripted-dummy-key"

// Reply is what the script says next.
type Reply struct {
	Parts []llm.Part
	// Stop defaults to the end of the turn.
	Stop llm.Stop
	// Usage defaults to an estimate from the request and the reply.
	Usage *contracts.Usage

	// Status fails the request, with Error as its message.
	Status     int
	Error      string
	RetryAfter string
	// Break sends an error, and Cut just ends the stream, half-way through the last part.
	Break, Cut bool
	// SameIndex numbers every call 0, and NoIndex numbers none.
	SameIndex, NoIndex bool
}

// Say replies with text alone.
func Say(text string) Reply { return Reply{Parts: []llm.Part{{Kind: llm.Text, Text: text}}} }

// Call replies with a call whose arguments are pairs of names and values.
func Call(name string, pairs ...string) Reply {
	args := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		args[pair[0]] = pair[1]
	}
	text, _ := json.Marshal(args)
	return CallJSON(name, string(text))
}

// CallJSON replies with a call whose arguments are sent as they are.
func CallJSON(name, args string) Reply {
	return Reply{Parts: []llm.Part{{Kind: llm.Call, Name: name, Text: args}}}
}

// And joins two replies into one turn.
func (r Reply) And(next Reply) Reply {
	r.Parts = slices.Concat(r.Parts, next.Parts)
	return r
}

// Script answers requests. It may be called concurrently.
type Script func(Request) Reply

// Turns answers by how far the conversation has got, so that a repeated
// request gets the same reply. The last reply repeats for ever.
func Turns(replies ...Reply) Script {
	return func(r Request) Reply { return replies[min(r.Turn(), len(replies)-1)] }
}

// Sequence answers the nth request with the nth reply. The last repeats for ever.
func Sequence(replies ...Reply) Script {
	var mu sync.Mutex
	n := -1
	return func(Request) Reply {
		mu.Lock()
		defer mu.Unlock()
		n++
		return replies[min(n, len(replies)-1)]
	}
}

// Server serves a script.
type Server struct {
	*httptest.Server
	// Forgetful keeps no requests, for a long run. Set it before the first.
	Forgetful bool
	script    Script
	count     int
	mu        sync.Mutex
	requests  []Request
}

// Start listens on a free loopback port.
func Start(script Script) *Server {
	s := &Server{script: script}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.handler(readAnthropic, streamAnthropic))
	mux.Handle("POST /v1/chat/completions", s.handler(readChat, streamChat))
	mux.Handle("POST /v1/responses", s.handler(readResponses, streamResponses))
	s.Server = httptest.NewServer(mux)
	return s
}

// Close stops the server, and ends any request that its script is holding back.
func (s *Server) Close() {
	s.CloseClientConnections()
	s.Server.Close()
}

// Env returns the variables that point both providers at the server.
func (s *Server) Env() []string {
	return []string{
		"ANTHROPIC_API_KEY=" + Key, "ANTHROPIC_BASE_URL=" + s.URL,
		"OPENAI_API_KEY=" + Key, "OPENAI_BASE_URL=" + s.URL + "/v1",
	}
}

// Requests returns the well-formed requests received so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) handler(read func([]byte) (Request, error), stream func(io.Writer, Reply)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if key := r.Header.Get("X-Api-Key") + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); key != Key {
			fail(w, Reply{Status: http.StatusUnauthorized, Error: "invalid API key " + key})
			return
		}
		body, _ := io.ReadAll(r.Body)
		arrived := time.Now()
		req, err := read(body)
		if err == nil {
			err = req.validate()
		}
		if err != nil {
			fail(w, Reply{Status: http.StatusBadRequest, Error: err.Error()})
			return
		}
		req.Body, req.Arrived, req.Gone = string(body), arrived, r.Context().Done()
		s.mu.Lock()
		s.count++
		if !s.Forgetful {
			s.requests = append(s.requests, req)
		}
		n := s.count
		s.mu.Unlock()

		reply := s.script(req)
		if reply.Status != 0 {
			fail(w, reply)
			return
		}
		reply.Parts = slices.Clone(reply.Parts)
		for i, p := range reply.Parts {
			if p.Kind == llm.Call && p.ID == "" {
				reply.Parts[i].ID = fmt.Sprintf("call_%d_%d", n, i)
			}
		}
		if reply.Usage == nil {
			reply.Usage = &contracts.Usage{Input: req.Tokens() * 3 / 4, Output: llm.Message{Parts: reply.Parts}.Tokens()}
		}
		if req.whole {
			w.Header().Set("Content-Type", "application/json")
			wholeChat(w, reply)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		stream(w, reply)
	}
}

func fail(w http.ResponseWriter, r Reply) {
	if r.RetryAfter != "" {
		w.Header().Set("Retry-After", r.RetryAfter)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.Status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":"api_error","message":%s}}`, quote(r.Error))
}

func quote(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}

// halves splits a text between two characters, as a stream would.
func halves(s string) [2]string {
	runes := []rune(s)
	return [2]string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}
