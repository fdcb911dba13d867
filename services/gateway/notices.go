package gateway

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/gateway/notify"
)

// The notice log makes a webhook outlast its gateway. A replica claims each ending there, and settles the claim once
// the webhook has answered. Any replica takes up a claim that is left open, so a notice may come twice, with the same
// ID.

const (
	// noticePatience is how long a webhook may be away.
	noticePatience = time.Hour
	// claimLasts is how long a replica leaves another's notice alone.
	claimLasts = time.Minute
	noticePoll = 250 * time.Millisecond
)

// notifier is one replica's view of the notice log.
type notifier struct {
	*Gateway
	hook    *notify.Webhook
	sending sync.WaitGroup

	// read is the position of the last record read from the notice log, and entries counts them.
	read    uint64
	entries int
	// claimed is the position up to which the transparency log has been dealt with.
	claimed uint64
	// owed holds the notices that are claimed and not settled, by their position in the transparency log.
	owed map[uint64]*owedNotice
	// caughtUp is false until the first reading, whose open claims may be those of this replica's last life.
	caughtUp bool
}

type owedNotice struct {
	// due is when this replica is to start sending it, and stop is set once it has.
	due  time.Time
	stop context.CancelFunc
}

// Notify sends a webhook for each ending of the server's missions, until ctx ends.
func (g *Gateway) Notify(ctx context.Context, hook *notify.Webhook) {
	n := &notifier{Gateway: g, hook: hook, owed: map[uint64]*owedNotice{}}
	defer n.sending.Wait()
	for ctx.Err() == nil {
		rest := noticePoll
		if err := n.catchUp(ctx); err != nil && !errors.Is(err, mission.ErrStale) && ctx.Err() == nil {
			slog.WarnContext(ctx, "notices are behind the log", "error", err)
			rest = time.Second
		}
		_ = clock.Pause(ctx, rest) // The loop ends with ctx.
	}
}

func (n *notifier) catchUp(ctx context.Context) error {
	if err := n.readClaims(ctx); err != nil {
		return err
	}
	n.caughtUp = true
	defer n.sendDue(ctx)
	if n.entries == 0 { // What ended before there was a webhook is not news.
		extent, err := n.Bus.Extent(ctx)
		if err != nil {
			return err
		}
		return n.claim(ctx, contracts.NoticeSent{Position: extent.Last})
	}
	return n.Bus.Read(ctx, contracts.ReceiptLog, n.claimed, func(r bus.Record) error {
		if _, ours := servedEnding(r); ours {
			return n.claim(ctx, contracts.NoticeSent{Position: r.Position, Open: true})
		}
		n.claimed = max(n.claimed, r.Position)
		return nil
	})
}

func servedEnding(r bus.Record) (contracts.ReceiptLogged, bool) {
	entry, _ := journal.Decode(r) // An audit reports a damaged record.
	logged, ok := entry.Payload.(contracts.ReceiptLogged)
	return logged, ok && logged.Project != ""
}

func (n *notifier) readClaims(ctx context.Context) error {
	return n.Bus.Read(ctx, contracts.NoticeLog, n.read, func(r bus.Record) error {
		entry, _ := journal.Decode(r) // An audit reports a damaged record.
		n.read, n.entries = r.Position, max(n.entries, entry.Event.Seq)
		switch p := entry.Payload.(type) {
		case contracts.NoticeSent:
			n.claimed = max(n.claimed, p.Position)
			if p.Open && n.owed[p.Position] == nil {
				n.owed[p.Position] = &owedNotice{due: n.whenToTakeOver()}
			}
		case contracts.NoticeSettled:
			if owed := n.owed[p.Position]; owed != nil && owed.stop != nil {
				owed.stop()
			}
			delete(n.owed, p.Position)
		}
		return nil
	})
}

func (n *notifier) whenToTakeOver() time.Time {
	if !n.caughtUp {
		return time.Now()
	}
	return time.Now().Add(claimLasts)
}

// claim makes an ending this replica's to tell of. It fails as stale if anything has entered the notice log meanwhile.
func (n *notifier) claim(ctx context.Context, claim contracts.NoticeSent) error {
	if err := n.readClaims(ctx); err != nil || claim.Open && claim.Position <= n.claimed {
		return err
	}
	claim.After = n.entries
	if err := journal.Post(ctx, n.Bus, n.Signer, contracts.NoticeLog, claim); err != nil {
		return err
	}
	if claim.Open {
		n.owed[claim.Position] = &owedNotice{due: time.Now()}
	}
	return nil
}

func (n *notifier) sendDue(ctx context.Context) {
	for position, owed := range n.owed {
		if owed.stop != nil || time.Now().Before(owed.due) {
			continue
		}
		sending, stop := context.WithCancel(ctx)
		owed.stop = stop
		n.sending.Go(func() {
			defer stop()
			for n.send(sending, position) != nil && clock.Pause(sending, time.Second) == nil {
				slog.WarnContext(ctx, "a notice waits for the log")
			}
		})
	}
}

// send delivers a notice or gives it up, and settles its claim. After an error the notice is still owed.
func (n *notifier) send(ctx context.Context, position uint64) error {
	record, _, err := n.Bus.At(ctx, position)
	if err != nil {
		return err
	}
	logged, _ := servedEnding(record)
	notice, err := n.noticeOf(ctx, logged)
	if err != nil {
		return err
	}
	settled := contracts.NoticeSettled{Position: position}
	if notice != nil {
		failure := n.hook.Send(ctx, logged.Receipt, *notice, noticePatience)
		if failure != nil && ctx.Err() != nil {
			return failure
		}
		if failure != nil {
			slog.WarnContext(ctx, "a notice was given up", "mission", logged.Mission, "error", failure)
		}
		settled.Delivered = failure == nil
	}
	// A gateway that is stopping still settles what it has delivered.
	brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	return journal.Post(brief, n.Bus, n.Signer, contracts.NoticeLog, settled)
}

// noticeOf describes a mission as it was sealed, which happens just after its receipt is logged. It returns nil if the
// mission went on without that seal.
func (g *Gateway) noticeOf(ctx context.Context, logged contracts.ReceiptLogged) (n *contracts.Notice, err error) {
	j, err := journal.Open(ctx, g.Bus, logged.Mission, func(e journal.Entry, s *mission.State) {
		if sealed, ok := e.Payload.(contracts.MissionSealed); ok && sealed.Receipt == logged.Receipt {
			n = new(notify.Of(g.report(s), e.Event.Time))
		}
	})
	for err == nil && j.State().Seq <= logged.Events {
		err = clock.Pause(ctx, 50*time.Millisecond)
		if err == nil {
			err = j.Sync(ctx)
		}
	}
	if err != nil && !errors.Is(err, bus.ErrUnreachable) && ctx.Err() == nil { // A damaged mission holds up no other.
		slog.WarnContext(ctx, "a notice was lost", "mission", logged.Mission, "error", err)
		return nil, nil
	}
	return n, err
}
