package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
)

// Tokens is the token log, folded. It reads on before each answer, so every replica honours a revocation at once.
type Tokens struct {
	// Bus is nil where only Admin is honoured.
	Bus   *bus.Conn
	Trust attest.Trust
	// Admin is R1_TOKEN. Signer is the operator's key, which only issuing and revoking need.
	Admin string
	// AdminName is who that stands for, if not the administrator.
	AdminName string
	Signer    attest.Signer

	guesses guesses

	mu       sync.Mutex
	position uint64
	issued   map[string]*issued
}

type issued struct {
	contracts.Token
	hash contracts.Digest
}

// Errors that callers tell apart.
var (
	errUnauthenticated = errors.New("the token is missing or wrong; set R1_TOKEN to one that this server issued")
	ErrNoToken         = errors.New("names no token; r1 token list shows them")
)

const prefix = "r1_"

// shortestAdmin is the least length of R1_TOKEN for a listener.
const shortestAdmin = 16

// CheckAdmin returns an error unless a listener can take this as the administrator's token.
func CheckAdmin(token string) error {
	const advice = "set R1_TOKEN to a secret of at least %d characters, such as openssl rand -hex 24 makes"
	if token == "" {
		return fmt.Errorf("every listener authenticates; "+advice, shortestAdmin)
	}
	if len(token) < shortestAdmin {
		return fmt.Errorf("the administrator's token is short enough to guess; "+advice, shortestAdmin)
	}
	return nil
}

func (t *Tokens) isAdmin(secret string) bool {
	return t.Admin != "" && same(contracts.DigestOf([]byte(secret)), contracts.DigestOf([]byte(t.Admin)))
}

func (t *Tokens) read(ctx context.Context, use func()) error {
	t.mu.Lock()
	after := t.position
	t.mu.Unlock()
	err := t.Bus.Read(ctx, contracts.TokenLog, after, t.add)
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil {
		use()
	}
	return err
}

func (t *Tokens) add(r bus.Record) error {
	e, err := journal.Decode(r)
	if err == nil {
		err = t.Trust.VerifyEntry(e.Event)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil { // It could be a revocation, so no token is honoured but the administrator's.
		return fmt.Errorf("record %d of the token log: %w; see r1 ledger verify", r.Position, err)
	}
	if t.issued == nil {
		t.issued = map[string]*issued{}
	}
	t.position = max(t.position, r.Position)
	switch p := e.Payload.(type) {
	case contracts.TokenIssued:
		if t.issued[p.ID] == nil {
			token := contracts.Token{ID: p.ID, TokenRequest: p.TokenRequest, Issued: e.Event.Time, IssuedBy: p.By}
			t.issued[p.ID] = &issued{token, p.Hash}
		}
	case contracts.TokenRevoked:
		if token := t.issued[p.ID]; token != nil && token.RevokedBy == "" {
			token.RevokedBy = p.By
		}
	}
	return nil
}

func same(a, b contracts.Digest) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// authenticate returns who a token stands for. A refusal wraps errUnauthenticated.
func (t *Tokens) authenticate(ctx context.Context, secret string) (contracts.Caller, error) {
	hash := contracts.DigestOf([]byte(secret))
	if t.isAdmin(secret) {
		return Administrator(cmp.Or(t.AdminName, adminName)), nil
	}
	rest, ours := strings.CutPrefix(secret, prefix)
	id, _, _ := strings.Cut(rest, "_")
	var token issued
	if ours && t.Bus != nil {
		if err := t.read(ctx, func() {
			if found := t.issued[id]; found != nil {
				token = *found
			}
		}); err != nil {
			return contracts.Caller{}, err
		}
	}
	switch {
	case !same(hash, token.hash):
		return contracts.Caller{}, errUnauthenticated
	case token.RevokedBy != "":
		return contracts.Caller{}, ended("was revoked by " + token.RevokedBy)
	case !token.Expires.IsZero() && time.Now().After(token.Expires):
		return contracts.Caller{}, ended("expired on " + token.Expires.Format(time.DateOnly))
	}
	return token.Caller, nil
}

type ended string

func (e ended) Error() string { return "the token " + string(e) + "; ask an administrator for another" }
func (ended) Unwrap() error   { return errUnauthenticated }

// List returns every token, the oldest first.
func (t *Tokens) List(ctx context.Context) ([]contracts.Token, error) {
	all := []contracts.Token{}
	err := t.read(ctx, func() {
		for _, token := range t.issued {
			all = append(all, token.Token)
		}
	})
	slices.SortFunc(all, func(a, b contracts.Token) int { return a.Issued.Compare(b.Issued) })
	return all, err
}

// Issue returns a new token, with its secret. The request must have passed Check.
func (t *Tokens) Issue(ctx context.Context, by string, req contracts.TokenRequest) (contracts.Token, error) {
	token := contracts.Token{ID: journal.RandomID(6), TokenRequest: req, Issued: time.Now().UTC(), IssuedBy: by}
	token.Secret = prefix + token.ID + "_" + rand.Text()
	event := contracts.TokenIssued{By: by, ID: token.ID, TokenRequest: req, Hash: contracts.DigestOf([]byte(token.Secret))}
	return token, journal.Post(ctx, t.Bus, t.Signer, contracts.TokenLog, event)
}

// Revoke ends the token with an ID, or all of a person's, and returns them.
func (t *Tokens) Revoke(ctx context.Context, by, name string) ([]contracts.Token, error) {
	all, err := t.List(ctx)
	all = slices.DeleteFunc(all, func(token contracts.Token) bool { return token.ID != name && !Is(token.Caller, name) })
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("%.20q %w", name, ErrNoToken)
	}
	for i := range all {
		if err == nil && all[i].RevokedBy == "" {
			all[i].RevokedBy = by
			err = journal.Post(ctx, t.Bus, t.Signer, contracts.TokenLog, contracts.TokenRevoked{By: by, ID: all[i].ID})
		}
	}
	return all, err
}
