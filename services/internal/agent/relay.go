package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
	"github.com/r1/r1/services/internal/worker"
)

// Relay stands between another agent program and its model. It holds the credential, and gives each call what
// one of r1's own gets: a reservation from the budget, retries and fallbacks, and a place in the log.
type Relay struct {
	// Key is what the program must send. It is good for nothing else.
	Key string
	// Step is given the results of the program's calls before each turn, and Abort any reason for which the program must
	// stop.
	Step  func(ctx context.Context, results []llm.Part) error
	Abort func(error)

	// mu lets one call through at a time, as the log requires.
	mu    sync.Mutex
	agent Agent
	ctx   context.Context
	// told is how many of the operators' words were in the program's prompt.
	told     int
	hasTools bool
	// open holds the calls whose results have not been seen.
	open     []string
	calls    int
	failures int
	said     string
	// cut is true while the last turn's reply is not whole.
	cut bool
}

// NewRelay returns a relay that works until ctx ends, for a program whose prompt has all that operators have said so
// far. UsesTools says that a request with none is only an errand, such as making up a title.
func NewRelay(ctx context.Context, j *worker.Job, usesTools bool) *Relay {
	s := j.State()
	r := &Relay{Key: "r1-" + rand.Text(), agent: Agent{Job: j}, ctx: ctx, told: len(s.Words), hasTools: usesTools}
	first := *s.Spec.Models.Implementer
	foreign := func(m contracts.Model) bool { return llm.Owner(m.Name) != llm.Owner(first.Name) }
	r.agent.models = slices.DeleteFunc(r.agent.chain(first), foreign)
	return r
}

// Outcome waits for any call under way. It returns how many there were, and the model's last words if they came with no
// call of a tool.
func (r *Relay) Outcome() (calls int, said string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.calls, r.said
}

// BrokeOff reports whether the program's last reply failed or reached its length limit. It is called after Outcome.
func (r *Relay) BrokeOff() bool { return r.cut }

const (
	maxRequest = 64 << 20
	// maxFailures bounds a program that goes on asking for what fails.
	maxFailures = 8
)

func refuse(w http.ResponseWriter, status int, message string) {
	quoted, _ := json.Marshal("r1: " + message) // A string encodes.
	answer(w, status, fmt.Appendf(nil, `{"type":"error","error":{"type":"invalid_request_error","message":%s}}`, quoted))
}

func answer(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body) // The program may have gone.
}

func (r *Relay) admits(header http.Header) bool {
	is := func(key string) bool { return subtle.ConstantTimeCompare([]byte(key), []byte(r.Key)) == 1 }
	return is(header.Get("X-Api-Key")) || is(strings.TrimPrefix(header.Get("Authorization"), "Bearer "))
}

func (r *Relay) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	protocol := wire.Protocol(in.URL.Path)
	if !r.admits(in.Header) {
		refuse(w, http.StatusUnauthorized, "send the key that is in your environment")
		return
	}
	if in.Method != http.MethodPost || protocol.Provider() != llm.Owner(r.agent.models[0].Name) {
		refuse(w, http.StatusNotFound, "only requests for a reply from "+r.agent.models[0].Name+" are passed on")
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, in.Body, maxRequest))
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	req, err := protocol.Parse(r.agent.Blobs.Held.Redact(body))
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if in.Context().Err() != nil || r.ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	defer context.AfterFunc(in.Context(), cancel)()
	if err := r.pass(ctx, &exchange{Request: req, w: w, header: in.Header}); err != nil && ctx.Err() == nil {
		r.Abort(err)
	}
}

// pass sees one request through.
func (r *Relay) pass(ctx context.Context, x *exchange) error {
	a := &r.agent
	r.calls++
	r.hasTools = r.hasTools || x.HasTools()
	errand := r.hasTools && !x.HasTools()
	if !errand {
		if err := r.beginTurn(x.Request); err != nil {
			return err
		}
	}
	asked := x.MaxTokens()
	reply, estimate, err := a.obtain(ctx, func() (llm.Client, llm.Request, error) {
		var err error
		x.Confine(llm.Name(a.Model.Name))
		x.upstream, err = a.Forward(a.Model.Name)
		x.usual = cmp.Or(asked, a.Model.MaxOutput)
		return x, llm.Request{System: string(x.Body()), MaxTokens: x.usual}, err
	})
	if !errand {
		r.cut = err != nil || reply.Stop == llm.StopLength
	}
	if fault, ok := errors.AsType[*llm.Error](err); ok { // The program has seen it, and may know what to do.
		r.failures++
		if r.failures < maxFailures {
			return nil
		}
		return worker.Stopf(contracts.Failed, "%s", fault.Message)
	}
	if err != nil {
		return err
	}
	ctx, r.failures = context.WithoutCancel(ctx), 0
	if errand {
		e := contracts.ModelConsulted{Model: a.Model.Name, Cost: a.cost(reply.Usage)}
		e.Message, err = a.Blobs.PutJSON(ctx, reply.Message)
		return errors.Join(err, a.Emit(ctx, e)) // Its cost is logged even if its text is lost.
	}
	r.said = reply.Message.Join(llm.Text)
	for _, call := range reply.Message.Of(llm.Call) {
		r.open, r.said = append(r.open, call.ID), ""
	}
	return a.record(ctx, reply, "", estimate)
}

// beginTurn logs what the program's tools have done, and adds to its request what operators have said since its prompt.
func (r *Relay) beginTurn(req *wire.Request) error {
	var fresh []llm.Part
	for _, result := range slices.Backward(req.Results()) { // Some servers use an ID again.
		if i := slices.Index(r.open, result.ID); i >= 0 {
			fresh, r.open = slices.Insert(fresh, 0, result), slices.Delete(r.open, i, i+1)
		}
	}
	if err := r.Step(r.ctx, fresh); err != nil {
		return err
	}
	if _, err := Tell(r.ctx, r.agent.Job); err != nil {
		return err
	}
	if words := r.agent.State().Said(r.agent.Work, r.told); words != nil {
		req.Instruct("While you have been working, the operator has said:\n" + Bullets(words))
	}
	return nil
}

// exchange is one request of the program's, as a client that answers the program as well as r1.
type exchange struct {
	*wire.Request
	w        http.ResponseWriter
	header   http.Header
	upstream wire.Upstream
	// usual is the limit on the reply when money is not short.
	usual int
}

func (x *exchange) Complete(parent context.Context, req llm.Request) (llm.Reply, error) {
	if req.MaxTokens < x.usual {
		x.Limit(req.MaxTokens)
	}
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	idle := clock.AfterFunc(wire.IdleLimit, cancel)
	defer idle.Stop()
	resp, err := x.upstream.Send(ctx, x.Protocol, x.header, x.Body()) //nolint:bodyclose // Copy closes it.
	if fault, ok := errors.AsType[*llm.Error](err); ok && fault.Objection != nil {
		answer(x.w, http.StatusBadRequest, fault.Objection)
		fault.Fault = llm.Passed
	}
	if err != nil {
		return llm.Reply{}, cmp.Or(context.Cause(parent), err)
	}
	reader := x.Reader()
	err = reader.Copy(x.w, resp, func(int) { idle.Reset(wire.IdleLimit) })
	reply := reader.Metered(req, err == nil)
	if err != nil {
		return llm.Reply{}, &llm.Error{Fault: llm.Passed, Usage: reply.Usage, Message: err.Error()}
	}
	return reply, nil
}
