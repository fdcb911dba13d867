package access

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/web"
)

// Guard stands before routes.
type Guard struct {
	*Tokens
	Requests *Limiter
}

// Anyone is the right that every token has.
const Anyone contracts.Right = ""

type callerKey struct{}

// CallerOf returns who made a request that a Guard let through.
func CallerOf(r *http.Request) contracts.Caller {
	c, _ := r.Context().Value(callerKey{}).(contracts.Caller)
	return c
}

// Identify returns who a request's bearer token stands for now.
func (g Guard) Identify(r *http.Request) (contracts.Caller, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		secret = ""
	}
	secret = strings.TrimSpace(secret)
	c, err := g.authenticate(r.Context(), secret)
	// An issued token is too long to guess, so guessers behind the same proxy never hold it up.
	wrong := secret != "" && errors.Is(err, errUnauthenticated) && !errors.As(err, new(ended))
	if wrong || g.isAdmin(secret) {
		if err := g.guesses.slow(r, wrong); err != nil {
			return contracts.Caller{}, err
		}
	}
	if errors.Is(err, errUnauthenticated) {
		err = web.Error{Status: http.StatusUnauthorized, Err: err}
	}
	return c, err
}

// Require admits only the requests whose token has one of the rights, and whose holder is within the limit on requests.
func (g Guard) Require(rights ...contracts.Right) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return web.Handler(func(w http.ResponseWriter, r *http.Request) error {
			c, err := g.Identify(r)
			if err != nil {
				return err
			}
			web.Name(r, c.Person)
			if !slices.ContainsFunc(rights, func(right contracts.Right) bool { return right == Anyone || Has(c, right) }) {
				return Lacks(c, rights...)
			}
			if err := g.Requests.Take(c); err != nil {
				return err
			}
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, c)))
			return nil
		})
	}
}

// Lacks is the refusal of a caller who has none of the rights.
func Lacks(c contracts.Caller, rights ...contracts.Right) error {
	var names []string
	for _, right := range rights {
		names = append(names, string(right))
	}
	const format = "this needs the role %s, and the token of %s has %v; ask an administrator for another"
	return web.Errorf(http.StatusForbidden, format, strings.Join(names, " or "), c.Person, c.Roles)
}

// Limiter allows each person so many of something in a minute, at one replica.
type Limiter struct {
	What      string
	PerMinute int

	mu       sync.Mutex
	byPerson map[string]*rate.Limiter
}

// Take counts one, or says when to come back. A nil Limiter allows all.
func (l *Limiter) Take(c contracts.Caller) error {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byPerson == nil {
		l.byPerson = map[string]*rate.Limiter{}
	}
	person := Fold(c.Person)
	if l.byPerson[person] == nil {
		l.byPerson[person] = rate.NewLimiter(rate.Limit(l.PerMinute)/60, l.PerMinute)
	}
	if l.byPerson[person].Allow() {
		return nil
	}
	wait := (time.Minute / time.Duration(l.PerMinute)).Truncate(time.Second) + time.Second
	err := fmt.Errorf("%s is over the limit of %d %s a minute; try again in %v", c.Person, l.PerMinute, l.What, wait)
	return web.Error{Status: http.StatusTooManyRequests, RetryAfter: wait, Err: err}
}
