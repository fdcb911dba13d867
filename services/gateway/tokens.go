package gateway

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
)

// Tokens lists the bearer tokens, without their secrets. Like the two methods below, it is for an administrator.
func (s Session) Tokens(ctx context.Context) ([]contracts.Token, error) { return s.g.Tokens.List(ctx) }

// IssueToken returns a new token, with its secret.
func (s Session) IssueToken(ctx context.Context, req contracts.TokenRequest) (contracts.Token, error) {
	if err := access.Check(req.Caller); err != nil {
		return contracts.Token{}, badRequest("%w", err)
	}
	if !req.Expires.IsZero() && req.Expires.Before(time.Now()) {
		return contracts.Token{}, badRequest("the token would have expired already; give a later time, or none")
	}
	return s.g.Tokens.Issue(ctx, s.caller.Person, req)
}

// RevokeTokens ends the token with an ID, or all of a person's, and returns them.
func (s Session) RevokeTokens(ctx context.Context, idOrPerson string) ([]contracts.Token, error) {
	revoked, err := s.g.Tokens.Revoke(ctx, s.caller.Person, idOrPerson)
	if errors.Is(err, access.ErrNoToken) {
		err = web.Error{Status: http.StatusNotFound, Err: err}
	}
	return revoked, err
}
