package bus

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
)

func TestWritesThatWaitTogetherAreEachCheckedAndFollowed(t *testing.T) {
	conn, err := Local(t.TempDir(), func(*Conn) (func(), error) { return func() {}, nil })
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	const logs = 2 * minBatch
	followed, at := make(chan Record, 2), uint64(0)
	go func() {
		_ = conn.Follow(t.Context(), "log0", func() uint64 { return at }, func(r Record) error {
			at = r.Position
			followed <- r
			return nil
		})
	}()
	last := make([]uint64, logs)
	// In the second round one write names the wrong last record, which must not cost the others theirs.
	for round, stale := range []int{-1, 3} {
		writes := make([]write, logs)
		for i := range writes {
			writes[i] = (write{fmt.Sprint("log", i), fmt.Append(nil, round, i), last[i], make(chan stored, 1)})
			if i == stale {
				writes[i].last = 0
			}
			conn.writer.join(writes[i])
		}
		conn.storeWaiting()
		for i, w := range writes {
			s := <-w.done
			if conflict, _ := errors.AsType[*Conflict](s.err); i == stale && (conflict == nil || conflict.Last != last[i]) {
				t.Errorf("a stale write gave %v", s.err)
			} else if r, _, _ := conn.Last(t.Context(), w.log); i != stale &&
				(s.err != nil || r.Position != s.position || !bytes.Equal(r.Data, w.data)) {
				t.Errorf("%s ends in %q at %d, and its writer was told %v", w.log, r.Data, r.Position, s)
			}
			last[i] = s.position
		}
		if r := <-followed; !bytes.Equal(r.Data, writes[0].data) {
			t.Errorf("the follower got %q", r.Data)
		}
	}
	if first, _ := conn.log.GetMsg(t.Context(), 1); first.Header.Get(batchHeader) == "" {
		t.Error("the first writes were not a batch")
	}
}
