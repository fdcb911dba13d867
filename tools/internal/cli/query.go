package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
)

// query picks events. A zero field picks all.
type query struct {
	log, address    string
	types, services []string
	period
}

func (q *query) picks(e journal.Entry) bool {
	return q.holds(e.Event.Time) && (q.services == nil || slices.Contains(q.services, string(e.Event.Role()))) &&
		mission.Types(q.types).Has(e.Event.Type) &&
		strings.HasPrefix(string(contracts.DigestOf(e.Data)), "sha256:"+strings.TrimPrefix(q.address, "sha256:"))
}

// vet catches a misspelling, which would otherwise look like an empty log.
func (q *query) vet() error {
	if err := mission.Types(q.types).Vet(); err != nil {
		return err
	}
	for _, name := range q.services {
		if !slices.Contains(contracts.Roles(), contracts.Role(name)) {
			return fmt.Errorf("%q is not a service; they are %v", name, contracts.Roles())
		}
	}
	return nil
}

func (a *app) queryCommand() *cobra.Command {
	var q query
	cmd := &cobra.Command{
		Use: "query", Short: "Print the events that match, one CloudEvent per line", Args: exactly(0),
		Example: "  r1 ledger query --type verdict --service critic --since 7d\n  r1 ledger query --mission @audit",
	}
	flags := cmd.Flags()
	flags.StringVar(&q.log, "mission", "", "a mission's `ID`, or @receipts, @audit, @skills, @tokens or @funds")
	flags.StringSliceVar(&q.types, "type", nil,
		"event `type`, or its start, such as model or r1.verdict.signed; repeatable")
	flags.StringSliceVar(&q.services, "service", nil,
		"`role` that signed the event, such as verifier or operator; repeatable")
	flags.StringVar(&q.address, "event", "", "an event's `digest`, or its start, as in a link")
	q.register(flags)
	cmd.RunE = a.withHome(func(ctx context.Context, _ []string) (err error) {
		if err := q.vet(); err != nil {
			return err
		}
		found := []json.RawMessage{}
		visit := func(e journal.Entry) error {
			if picked := q.picks(e); picked && a.json {
				found = append(found, e.Data)
			} else if picked {
				a.printEvent(e.Data)
			}
			return ctx.Err()
		}
		if err := a.eachEvent(ctx, q.log, visit); err != nil || !a.json {
			return err
		}
		return a.printJSON(found)
	})
	return cmd
}

func (a *app) eachEvent(ctx context.Context, log string, visit func(journal.Entry) error) (err error) {
	switch log {
	case "":
		unreadable, err := a.home.Ledger().Each(ctx, visit)
		if unreadable > 0 {
			a.warn(text.Count(unreadable, "record") + " could not be read; see r1 ledger verify")
		}
		return err
	case contracts.ReceiptLog, contracts.AuditLog, contracts.SkillLog,
		contracts.TokenLog, contracts.FundsLog, contracts.NoticeLog:
		// These go on after a loss, so they are not read as a chain.
		return a.eachEvent(ctx, "", func(e journal.Entry) error {
			if e.Event.Mission != log {
				return ctx.Err()
			}
			return visit(e)
		})
	default:
		if log, err = a.find(ctx, log); err != nil {
			return err
		}
	}
	_, err = a.home.Ledger().Read(ctx, log, func(e journal.Entry, _ *mission.State) {
		_ = visit(e) // Reading ends with ctx too.
	})
	return err
}
