package ledger

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/services/ledger/head"
)

// stream stores records, and keeps the signed head up with them. Once records have been lost it stores none.
type stream struct {
	Config

	mu   sync.Mutex
	head head.Head
	loss error
	// noted is when the head was last written, and storing counts the records on their way to the stream.
	noted   time.Time
	storing atomic.Int32
}

// headLag is how long a busy ledger may leave the head to a later record.
const headLag = 20 * time.Millisecond

// check compares the stream with the head. An error means that there was no telling.
func (s *stream) check(ctx context.Context) error {
	known, err := head.Check(ctx, s.Head, s.Bus, s.Trust)
	if err != nil && !head.IsLoss(err) {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.head, s.loss = known, err
	if err == nil && known.Digest == "" {
		return head.Write(ctx, s.Head, known, s.Signer, true)
	}
	return nil
}

func (s *stream) whole() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loss != nil {
		return fmt.Errorf("%w; r1 writes nothing more until you restore a back-up, "+
			"or run r1 ledger accept-loss (r1 ledger verify shows the damage)", s.loss)
	}
	return nil
}

func (s *stream) latest() head.Head {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.head
}

// store appends to a log whose last readable record is at a position. With accepts, the record accepts all loss so far.
func (s *stream) store(ctx context.Context, log string, data []byte, last uint64, accepts bool) (bus.Record, error) {
	s.storing.Add(1)
	record, err := s.Bus.Store(ctx, log, data, last)
	others := s.storing.Add(-1)
	if conflict, ok := errors.AsType[*bus.Conflict](err); ok && s.passOver(ctx, conflict.Last, accepts) {
		record, err = s.Bus.Store(ctx, log, data, conflict.Last)
	}
	if err != nil {
		return record, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if accepts {
		extent, err := s.Bus.Extent(ctx)
		if err != nil {
			return record, err
		}
		s.head.Accepted, s.head.Lost = record.Position, extent.Last-extent.Records
		s.head.Era = uint64(time.Now().UnixNano())
		s.loss = nil
	}
	if accepts || record.Position > s.head.Position {
		s.head.Position, s.head.Digest = record.Position, contracts.DigestOf(data)
	}
	if !accepts && (s.Shared || others > 0 && time.Since(s.noted) < headLag) {
		return record, nil // tend writes it, or the next record does.
	}
	s.noted = time.Now()
	return record, head.Write(ctx, s.Head, s.head, s.Signer, accepts)
}

// passOver reports whether a log's last record cannot be read, and an operator has accepted that. If not, that is a
// loss.
func (s *stream) passOver(ctx context.Context, position uint64, accepts bool) bool {
	if position == 0 {
		return false
	}
	if _, found, err := s.Bus.At(ctx, position); found || err != nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if position > s.head.Accepted && !accepts {
		s.loss = fmt.Errorf("record %d is damaged", position)
	}
	return position <= s.head.Accepted || accepts
}

// tend is for a ledger whose bus and head lie elsewhere. Until ctx ends, and once more then, it
// writes the head each second that the log has grown, and looks for a loss, or for another replica's acceptance of one.
func (s *stream) tend(ctx context.Context) {
	for saved, tick, ending := s.latest(), time.Tick(time.Second), false; !ending; {
		select {
		case <-tick:
		case <-ctx.Done():
			ending = true
		}
		round, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		var err error
		if now := s.latest(); now != saved || s.whole() != nil {
			err = s.save(round, now)
			if err == nil {
				saved = now
			}
		}
		cancel()
		if err != nil {
			slog.WarnContext(ctx, "the signed head was not brought up to date", "error", err)
		}
	}
}

func (s *stream) save(ctx context.Context, mine head.Head) error {
	stored, err := head.Check(ctx, s.Head, s.Bus, s.Trust)
	if err != nil && !head.IsLoss(err) {
		return err
	}
	s.mu.Lock()
	if stored.Era > s.head.Era {
		s.head, mine = stored, stored
	}
	overtaken := mine.Era < s.head.Era
	if !overtaken {
		s.loss = err
	}
	s.mu.Unlock()
	if err != nil || overtaken || mine.Era == stored.Era && mine.Position <= stored.Position {
		return err
	}
	return head.Write(ctx, s.Head, mine, s.Signer, true)
}
