package gateway

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
)

// A submission is small until it passes one of these sizes.
const (
	smallJSON     = 1 << 20
	smallBundle   = 16 << 20
	smallDownload = 256 << 20
)

// How many submissions a replica takes at once. The chart's memory and scratch space for the gateway follow from these.
const (
	maxTaken     = 64
	maxPerPerson = 16
	maxLarge     = 2
	// maxQueued counts the large ones and those that wait to be. It is below maxPerPerson, so that they never shut out a
	// small one.
	maxQueued = 8
)

// lane admits as many at once as its capacity.
type lane chan struct{}

func (l lane) enter(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return web.Errorf(http.StatusServiceUnavailable, "the server is busy with other repositories; try again")
	}
}

func (l lane) leave() { <-l }

// intake bounds the memory and the disk that submissions take once they have arrived. A submitter need not say how
// much a URL will bring, so each starts as a small one, and waits for its turn only if it outgrows that.
type intake struct {
	taken, queued, large lane
	// byPerson has a lane for each folded name.
	byPerson sync.Map
}

func newIntake() *intake {
	return &intake{taken: make(lane, maxTaken), queued: make(lane, maxQueued), large: make(lane, maxLarge)}
}

// berth is one submission's share of the intake.
type berth struct {
	intake *intake
	held   []lane
	large  bool
	// refusal says why it could not grow.
	refusal error
}

// admit waits for room for a small submission. The caller releases the berth, even after an error.
func (in *intake) admit(ctx context.Context, person string) (*berth, error) {
	own, _ := in.byPerson.LoadOrStore(access.Fold(person), make(lane, maxPerPerson))
	b := &berth{intake: in}
	if err := b.enter(ctx, own.(lane)); err != nil {
		return b, err
	}
	return b, b.enter(ctx, in.taken)
}

func (b *berth) enter(ctx context.Context, l lane) error {
	err := l.enter(ctx)
	if err == nil {
		b.held = append(b.held, l)
	}
	return err
}

func (b *berth) release() {
	for _, l := range b.held {
		l.leave()
	}
}

// grow waits for room for a large submission, unless too many wait already.
func (b *berth) grow(ctx context.Context) error {
	if b.large || b.refusal != nil {
		return b.refusal
	}
	select {
	case b.intake.queued <- struct{}{}:
		b.held = append(b.held, b.intake.queued)
		b.refusal = b.enter(ctx, b.intake.large)
	default:
		b.refusal = web.Error{Status: http.StatusTooManyRequests, RetryAfter: 10 * time.Second, Err: fmt.Errorf("the server is at its limit of %d large submissions at once; try again", maxQueued)}
	}
	b.large = b.refusal == nil
	return b.refusal
}

// meter returns a reader that grows the berth once more than small bytes have been read.
func (b *berth) meter(ctx context.Context, r io.Reader, small int64) io.Reader {
	return &metered{r, small, func() error { return b.grow(ctx) }}
}

type metered struct {
	io.Reader
	left int64
	grow func() error
}

func (m *metered) Read(p []byte) (int, error) {
	if m.left < 0 {
		if err := m.grow(); err != nil {
			return 0, err
		}
	}
	n, err := m.Reader.Read(p)
	m.left -= int64(n)
	return n, err
}
