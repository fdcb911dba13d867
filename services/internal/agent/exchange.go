package agent

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
)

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
