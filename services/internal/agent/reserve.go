package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/worker"
)

const (
	// minReply is the shortest limit on a reply that is worth paying for.
	minReply = 512
	// firstCallWait is how long other calls hold back for a model's first reply,
	// which shows what its calls really cost. It is shorter for a budget above smallBudget dollars.
	firstCallWait = 5 * time.Second
	smallBudget   = 2
)

var errWait = errors.New("wait for the calls in flight")

// reserve sets money aside for a call. When little is left it waits for other
// calls to settle, then shortens the reply, and only then gives up.
func (a *Agent) reserve(ctx context.Context, req *llm.Request) error {
	share := smallBudget / max(smallBudget, a.State().Budget.USD)
	patience, cancel := context.WithTimeout(ctx, time.Duration(float64(firstCallWait)*share))
	defer cancel()
	for {
		a.Reserving.Lock()
		s, wait := a.State(), ctx
		usd, err := a.quote(s, req)
		_, known := s.LastCall[a.Model.Name]
		if err == nil && !known && usd > 0 && s.Allowance(a.Work).InFlight > 0 && patience.Err() == nil {
			err, wait = errWait, patience
		}
		if err == nil {
			err = a.Emit(ctx, contracts.ModelRequested{Model: a.Model.Name, ReserveUSD: usd})
		}
		a.Reserving.Unlock()
		if !errors.Is(err, errWait) && !errors.Is(err, mission.ErrBudget) {
			return err
		}
		if _, err := a.Journal.Wait(wait, func(now *mission.State) bool { return now.Seq > s.Seq }); ctx.Err() != nil {
			return err
		}
	}
}

// quote returns the most that a request can cost, and never less than the model's last call did.
func (a *Agent) quote(s *mission.State, req *llm.Request) (float64, error) {
	left, price := s.Allowance(a.Work), a.Model.Price
	prompt := float64(req.Tokens()) * a.thread.correction() * max(price.Input, price.CacheWrite) / 1e6
	worst := func(reply int) float64 { return max(s.LastCall[a.Model.Name], prompt+float64(reply)*price.Output/1e6) }
	switch {
	case a.Kind == mission.Implement && left.Turns < 1 && left.TurnsInFlight > 0:
		return 0, errWait
	case a.Kind == mission.Implement && left.Turns < 1:
		return 0, worker.Stopf(contracts.OverBudget, "the limit of %s is used up", text.Count(s.Budget.Turns, "turn"))
	case worst(req.MaxTokens) <= left.USD:
		return worst(req.MaxTokens), nil
	case left.InFlight > 0:
		return 0, errWait
	case worst(min(minReply, req.MaxTokens)) > left.USD:
		const format = "%s of the %s budget is spent, and the next call could cost %s with only %s free for it%s"
		return 0, worker.Stopf(contracts.OverBudget, format, text.Dollars(s.Cost.USD), text.Dollars(s.Budget.USD),
			text.Dollars(worst(min(minReply, req.MaxTokens))), text.Dollars(left.USD), lostCalls(s))
	}
	req.MaxTokens = int((left.USD - prompt) * 1e6 / price.Output)
	return worst(req.MaxTokens), nil
}

// lostCalls explains the spending that the provider's bill may not show, or returns "".
func lostCalls(s *mission.State) string {
	calls, usd := 0, 0.0
	for _, c := range s.Charges {
		if c.Lost > 0 {
			calls, usd = calls+c.Lost, usd+c.USD
		}
	}
	if calls == 0 {
		return ""
	}
	return fmt.Sprintf("; that counts %s reserved for %s cut off before a reply, which may have cost less",
		text.Dollars(usd), text.Count(calls, "call"))
}
