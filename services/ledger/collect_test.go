package ledger_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/services/host/hosttest"
)

func old(h *hosttest.Host, before time.Time) string {
	h.Helper()
	ids, err := h.Home.Ledger().Old(h.Context(), before)
	h.Must(err)
	return strings.Join(ids, " ")
}

func TestOnlyAMissionThatWaitsForNobodyIsOld(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, answerProject, scripted.Turns(fix, done))
	began := time.Now()
	running, cancelled := h.Submit(fixAnswer), h.Submit(fixAnswer)
	h.Order(cancelled, missions.Cancel{})
	h.Ends(contracts.NeedsReview, "{goal: fix it, checks: []}")
	hosttest.Equal(t, "ended before the test", old(h, began), "")
	hosttest.Equal(t, "ended by now", old(h, time.Now()), cancelled)

	store := h.Home.Ledger()
	h.Contains(fmt.Sprint(store.Collectable(t.Context(), []string{cancelled, running})), running+" has not ended")
	for range 2 {
		h.Must(store.MarkCollected(t.Context(), []string{cancelled}))
	}
	hosttest.Equal(t, "marks", len(hosttest.Logged[contracts.MissionCollected](h, cancelled)), 1)
	hosttest.Equal(t, "once it is collected", old(h, time.Now()), "")
}

func TestCollectionDropsOnlyWhatNoOtherMissionNeeds(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, answerProject, scripted.Turns(fix, done))
	gone := h.Ends(contracts.Verified, "checks: [sh check.sh]\ngoal: "+strings.Repeat("A private goal. ", 99)).Mission
	kept := h.Ends(contracts.Verified, fixAnswer).Mission
	private := h.State(gone).Spec.Goal.Digest
	unlogged, err := h.Home.Blobs.Put(t.Context(), []byte("An event is about to name this."))
	h.Must(err)
	stored := func(d contracts.Digest) bool { return h.Home.Blobs.Check(t.Context(), d) == nil }

	planned, err := h.Home.Collect(t.Context(), []string{gone}, true)
	h.Must(err)
	hosttest.Equal(t, "the goal is there after a dry run", stored(private), true)
	dropped, err := h.Home.Collect(t.Context(), []string{gone}, false)
	h.Must(err)
	if dropped.Blobs != planned.Blobs || dropped.Bytes != planned.Bytes || dropped.Shared == 0 {
		t.Errorf("it would drop %+v, and dropped %+v", planned, dropped)
	}
	hosttest.Equal(t, "the goal is there", stored(private), false)
	hosttest.Equal(t, "a new blob is there", stored(unlogged), true)

	hosttest.Equal(t, "the receipt", h.Receipt(gone).Status, contracts.Verified)
	hosttest.Equal(t, "damage", firstDamage(h, h.Home.Ledger()), "")
	h.Replays(kept)
}
