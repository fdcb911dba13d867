package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"

	"github.com/go-chi/chi/v5"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/skill/prove"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/host"
	"github.com/r1/r1/services/pack-registry"
)

// packRegistry returns a replica of the registry. Without a key it can only be read.
func packRegistry(h *host.Home, guard access.Guard, anonymousRead bool) *packregistry.Service {
	keys := h.Trust
	keys.Keys = slices.DeleteFunc(slices.Clone(keys.Keys), func(k attest.PublicKey) bool {
		return k.Role != contracts.Ledger
	})
	return packregistry.New(packregistry.Config{
		Bus:           h.Bus,
		Archives:      blob.Store{Backend: h.Archives()},
		Signer:        h.Keys[contracts.PackRegistry],
		LogKeys:       keys,
		Guard:         guard,
		AnonymousRead: anonymousRead,
		Policy: func() (pack.Trust, prove.Constitution, error) {
			trust, noTrust := install.Trust(h.Env)
			policy, noPolicy := install.Constitution(h.Env)
			return trust, policy, errors.Join(noTrust, noPolicy)
		},
	})
}

func (p *process) startRegistry(ctx context.Context, h *host.Home, routes chi.Router) error {
	guard, _, err := p.guard(h)
	if err == nil && h.Bucket != nil && !h.Env.Shared() {
		err = h.Bucket.Prepare(ctx)
	}
	if err != nil {
		return err
	}
	if trust, _ := install.Trust(h.Env); trust.Publishers == nil {
		p.warn(ctx, "the registry trusts no publisher yet, so it will refuse every pack; run r1 trust add NAME FILE.pub here")
	}
	registry := packRegistry(h, guard, p.AnonymousRead)
	registry.Routes(routes)
	return registry.Ready(ctx)
}

// forwardPacks sends the registry's routes on to where it runs, so that a team has one address. The registry checks the
// token itself.
func forwardPacks(routes chi.Router, address string) error {
	to, err := url.Parse(address)
	if err != nil || to.Host == "" {
		return fmt.Errorf("R1_REGISTRY must be the URL of the pack-registry service, and is %q", address)
	}
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(to) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			_ = web.JSON(w, http.StatusBadGateway, contracts.Failure{Error: "the pack registry does not answer: " + err.Error()})
		},
	}
	for _, pattern := range []string{"/v1/log", "/v1/packs", "/v1/packs/*"} {
		routes.Handle(pattern, proxy)
	}
	return nil
}
