package access

import (
	"errors"
	"maps"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/web"
)

// An address gets freeGuesses wrong tokens, and then one a second. A request that would wait over longestWait is
// refused.
const (
	freeGuesses = 10
	longestWait = 3 * time.Second
	// manyAddresses is how many are remembered before those that have been quiet are forgotten.
	manyAddresses = 10_000
)

var errGuessing = web.Error{
	Status:     http.StatusTooManyRequests,
	RetryAfter: longestWait,
	Err:        errors.New("too many wrong tokens have come from this address; try again in a few seconds"),
}

// guesses slows down the addresses that send wrong tokens.
type guesses struct {
	mu        sync.Mutex
	byAddress map[netip.Prefix]*rate.Limiter
}

// slow holds a request back for as long as its address has earned. A right guess waits as long as a wrong one, so that
// its sender cannot learn which it was any sooner, but it costs nothing.
func (g *guesses) slow(r *http.Request, wrong bool) error {
	wait := g.count(addressOf(r), wrong, time.Now())
	if wait > longestWait {
		return errGuessing
	}
	if wait == 0 {
		return nil
	}
	return clock.Pause(r.Context(), wait)
}

func (g *guesses) count(address netip.Prefix, wrong bool, now time.Time) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	allowance := g.byAddress[address]
	if allowance == nil && !wrong {
		return 0
	}
	if allowance == nil {
		allowance = g.add(address, now)
	}
	turn := allowance.ReserveN(now, 1)
	wait := turn.DelayFrom(now)
	if !wrong || wait > longestWait {
		turn.CancelAt(now)
	}
	return wait
}

func (g *guesses) add(address netip.Prefix, now time.Time) *rate.Limiter {
	if g.byAddress == nil {
		g.byAddress = map[netip.Prefix]*rate.Limiter{}
	}
	if len(g.byAddress)%manyAddresses == 0 {
		maps.DeleteFunc(g.byAddress, func(_ netip.Prefix, l *rate.Limiter) bool { return l.TokensAt(now) >= freeGuesses })
	}
	g.byAddress[address] = rate.NewLimiter(1, freeGuesses)
	return g.byAddress[address]
}

// addressOf returns where a request came from. One IPv6 network counts as one address, since its owner can use any in
// it.
func addressOf(r *http.Request) netip.Prefix {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr) // All that have no address count as one.
	address := remote.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return network
}
