package host

import (
	"context"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/blob/s3"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/evidence/audit"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/result"
	"github.com/r1/r1/libs/telemetry/export"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/antitrunc"
	"github.com/r1/r1/services/critic"
	"github.com/r1/r1/services/executor"
	"github.com/r1/r1/services/gateway"
	"github.com/r1/r1/services/gateway/compose"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/ledger"
	"github.com/r1/r1/services/planner"
	"github.com/r1/r1/services/verifier"
)

// services returns those that work on a mission.
func services() map[contracts.Role]worker.Service {
	return map[contracts.Role]worker.Service{
		contracts.Planner:   planner.Service(),
		contracts.Executor:  executor.Service(),
		contracts.Antitrunc: antitrunc.Service(),
		contracts.Verifier:  verifier.Service(),
		contracts.Critic:    critic.Service(),
	}
}

// StartLedger serves the ledger until stop is called.
func (h *Home) StartLedger(conn *bus.Conn) (stop func(), err error) {
	signer := h.Keys[contracts.Ledger]
	return ledger.Start(ledger.Config{
		Bus:     conn,
		Shared:  conn.Shared,
		Blobs:   blob.Store{Backend: h.Blobs.Backend},
		Head:    h.Head,
		Signer:  signer,
		Trust:   h.Trust,
		Alone:   len(h.Keys) == 1 && !signer.Shared,
		Catalog: h.catalogFile(),
	})
}

// Ledger returns all that is stored, for an operator to read and maintain.
func (h *Home) Ledger() ledger.Store {
	all := blob.Layers{h.Blobs.Backend, h.Hidden.Blobs.Backend, h.Archives()}
	return ledger.Store{
		Bus:      h.Bus,
		Head:     h.Head,
		Trust:    h.Trust,
		Blobs:    blob.Store{Backend: all, Held: h.Blobs.Held},
		Keepers:  h.keepers,
		Operator: h.Env.Operator(),
		Signer:   h.Keys[contracts.Operator],
	}
}

// Audit checks everything that is stored.
func (h *Home) Audit(ctx context.Context) (audit.Report, error) {
	return h.Ledger().Audit(ctx, h.path("receipts"))
}

// GatewayConfig returns all that a gateway needs but its policy.
func (h *Home) GatewayConfig() gateway.Config {
	return gateway.Config{
		Bus:       h.Bus,
		Catalog:   h.catalogFile(),
		Files:     h.Files(),
		Signer:    h.Keys[contracts.Operator],
		Trust:     h.Trust,
		Tokens:    h.Tokens(),
		Composer:  h.Composer(),
		Ready:     h.Ready,
		Attended:  h.Attended,
		JaegerURL: export.Jaeger(h.Env.Get),
	}
}

// PersonalGateway returns the gateway for the missions of the person whose home this is.
func (h *Home) PersonalGateway() *gateway.Gateway {
	c := h.GatewayConfig()
	c.Policy = gateway.PersonalPolicy(h.Env, h.Prices)
	return gateway.New(c)
}

// Composer returns what composes missions for this installation.
func (h *Home) Composer() compose.Composer {
	return compose.Composer{Env: h.Env, Blobs: h.Blobs, Hidden: h.Hidden, Cache: h.path("cache"), Version: h.Version}
}

// Files returns the missions' files, which are all in one store.
func (h *Home) Files() result.Files {
	return result.Files{Dir: h.Dir, Env: h.Env, Blobs: h.Blobs, Hidden: h.Hidden}
}

// catalogFile returns where the list of missions is cached.
func (h *Home) catalogFile() string { return h.path("cache", "catalog") }

// Order appends an operator's event.
func (h *Home) Order(ctx context.Context, j *journal.Journal, p contracts.Payload) error {
	return j.Order(ctx, h.Keys[contracts.Operator], p)
}

// Tokens returns the token log.
func (h *Home) Tokens() *access.Tokens {
	return &access.Tokens{Bus: h.Bus, Trust: h.Trust, Admin: h.Env.Token(), Signer: h.Keys[contracts.Operator]}
}

// Archives returns where published packs are: in the bucket if there is one, or else with the other blobs.
func (h *Home) Archives() blob.Backend {
	if h.Bucket == nil || h.Env.Shared() {
		return h.Blobs.Backend
	}
	return blob.Layers{h.Bucket.Area(s3.Packs), h.Blobs.Backend}
}

// Prices returns the built-in price table, under the operator's own.
func (h *Home) Prices() (llm.Table, error) {
	table := llm.BuiltIn()
	files, err := h.Env.SettingsFiles("prices.tsv")
	if err != nil {
		return nil, err
	}
	for _, path := range files {
		data, err := disk.ReadInput(path)
		if err == nil {
			err = table.Read(path, text.Decode(data))
		}
		if err != nil {
			return nil, err
		}
	}
	return table, nil
}
