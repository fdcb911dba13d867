package ledger_test

import (
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/services/host/hosttest"
	"github.com/r1/r1/services/ledger"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

var (
	answerProject = map[string]string{"answer.txt": "41\n", "check.sh": "grep -qx 42 answer.txt\n"}
	fix           = scripted.Write("answer.txt", "42\n")
	done          = scripted.Done("Correct the answer file")
)

const fixAnswer = "goal: make the answer 42\nchecks: [sh check.sh]\n"

// submitted returns the log of a mission that nothing works on. Its plan is due.
func submitted(t *testing.T) (*hosttest.Host, *journal.Journal) {
	t.Parallel()
	h := hosttest.New(t, answerProject, nil)
	j, err := h.Home.Ledger().Read(t.Context(), h.Submit(fixAnswer), nil)
	h.Must(err)
	return h, j
}

func planning(epoch int) journal.Lease {
	return journal.Lease{Work: string(mission.Plan), Epoch: epoch}
}

// send hands the ledger an event as it is.
func send(h *hosttest.Host, e contracts.Event) bus.Answer {
	h.Helper()
	data, err := json.Marshal(e)
	h.Must(err)
	answer, err := h.Home.Bus.Ask(h.Context(), bus.AppendSubject, data)
	h.Must(err)
	return answer
}

// order returns an event that the operator has signed.
func order(h *hosttest.Host, log string, p contracts.Payload) contracts.Event {
	h.Helper()
	e, err := journal.NewEvent(h.Context(), h.Home.Keys[contracts.Operator], log, "", journal.Lease{}, p)
	h.Must(err)
	return e
}

func TestEachRoleMayAppendOnlyItsOwnEvents(t *testing.T) {
	h, j := submitted(t)
	keys := h.Home.Keys
	strangers, err := attest.OpenKeyring(t.TempDir())
	h.Must(err)
	disguised := keys[contracts.Executor]
	disguised.Role = contracts.Operator

	var noLease journal.Lease
	implementing := journal.Lease{Work: "implement/main", Epoch: 1}
	cancel, start := contracts.MissionCancelled{By: "dev"}, contracts.WorkStarted{}
	seal := contracts.MissionSealed{Ending: contracts.Ending{Status: contracts.Verified}}
	again := contracts.MissionSubmitted{Spec: j.State().Spec}
	for name, c := range map[string]struct {
		signer  attest.Signer
		lease   journal.Lease
		payload contracts.Payload
		says    string
	}{
		"an order by the executor":  {keys[contracts.Executor], noLease, cancel, "the executor may not emit"},
		"an order in disguise":      {disguised, noLease, cancel, "not trusted for the operator"},
		"an order by a stranger":    {strangers[contracts.Operator], noLease, cancel, "not trusted for the operator"},
		"a seal by the operator":    {keys[contracts.Operator], noLease, seal, "the operator may not emit"},
		"a seal that is not earned": {keys[contracts.Ledger], noLease, seal, "the ending that the rules give"},
		"a second submission":       {keys[contracts.Operator], noLease, again, "starts with one submission"},
		"another role's work":       {keys[contracts.Verifier], planning(1), start, "the verifier may not emit"},
		"a verdict by the planner":  {keys[contracts.Planner], planning(1), contracts.Verdict{}, "may not emit"},
		"work that is not due":      {keys[contracts.Executor], implementing, start, "has moved on"},
		"work with no lease":        {keys[contracts.Planner], planning(0), contracts.WorkFailed{}, "has moved on"},
		"another log's event":       {keys[contracts.Operator], noLease, contracts.LossAccepted{}, "may not emit"},
	} {
		err := j.Append(t.Context(), c.signer, c.lease, c.payload)
		if err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want %q", name, err, c.says)
		}
	}
	hosttest.Equal(t, "events", h.State(j.ID()).Seq, 1)
	h.Must(j.Append(t.Context(), keys[contracts.Planner], planning(1), start))
}

func TestAnEventThatWasChangedAfterSigningIsRefused(t *testing.T) {
	h, j := submitted(t)
	other := h.Submit(fixAnswer)
	for name, change := range map[string]func(*contracts.Event){
		"its data":    func(e *contracts.Event) { e.Data = []byte(`{"by":"another"}`) },
		"its type":    func(e *contracts.Event) { e.Type = contracts.MissionCancelled{}.EventType() },
		"its mission": func(e *contracts.Event) { e.Mission = other },
		"its time":    func(e *contracts.Event) { e.Time = e.Time.Add(time.Second) },
	} {
		e := order(h, j.ID(), contracts.MissionPaused{By: "dev"})
		change(&e)
		if send(h, e).Error == "" {
			t.Errorf("an event was stored although %s had changed", name)
		}
	}
}

func TestARepeatedRequestIsStoredOnce(t *testing.T) {
	h, j := submitted(t)
	pause := order(h, j.ID(), contracts.MissionPaused{By: "dev"})
	first, second := send(h, pause), send(h, pause)
	hosttest.Equal(t, "refusals", first.Error+second.Error, "")
	hosttest.Equal(t, "the second answer's position", second.Record.Position, first.Record.Position)
	hosttest.Equal(t, "events", h.State(j.ID()).Seq, 2)
}

func TestOneWorkerGetsALeaseAndALaterOneFencesIt(t *testing.T) {
	h, j := submitted(t)
	emit := func(epoch int, p contracts.Payload) error {
		return j.Append(t.Context(), h.Home.Keys[contracts.Planner], planning(epoch), p)
	}
	var winners atomic.Int32
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			if err := emit(1, contracts.WorkStarted{}); err == nil {
				winners.Add(1)
			} else if !errors.Is(err, mission.ErrStale) {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	hosttest.Equal(t, "workers with the lease", winners.Load(), 1)

	h.Must(emit(2, contracts.WorkStarted{}))
	if err := emit(1, contracts.ModelRequested{}); !errors.Is(err, mission.ErrStale) {
		t.Errorf("the first worker's call: %v", err)
	}
	if err := emit(2, contracts.ModelRequested{ReserveUSD: 1e6}); !errors.Is(err, mission.ErrBudget) {
		t.Errorf("a call that the mission cannot afford: %v", err)
	}
	h.Must(emit(2, contracts.ModelRequested{}))
}

func TestANamedLogTakesOnlyWhatFollowsItsLastEvent(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, nil, nil)
	hold := func(after int) contracts.Event {
		return order(h, contracts.FundsLog, contracts.FundsHeld{By: "dev", USD: 1, After: after})
	}
	hosttest.Equal(t, "the first", send(h, hold(0)).Error, "")
	hosttest.Equal(t, "one that has not seen it", send(h, hold(0)).Code, bus.CodeStale)
	hosttest.Equal(t, "one that has", send(h, hold(1)).Error, "")

	old := hold(2)
	old.Time = old.Time.Add(-time.Hour)
	h.Must(h.Home.Keys[contracts.Operator].SignEvent(&old))
	h.Contains(send(h, old).Error, "check the clocks")
}

func TestEachEndingIsSealedAndEnteredInTheTransparencyLog(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, answerProject, scripted.Turns(scripted.Blocked("Which number?"), fix, done))
	if _, _, err := h.Home.Ledger().Checkpoint(t.Context()); !errors.Is(err, ledger.ErrNoCheckpoint) {
		t.Errorf("the checkpoint of an empty log: %v", err)
	}

	id := h.Ends(contracts.Blocked, fixAnswer).Mission
	blocked := h.State(id).Receipt
	hosttest.Equal(t, "the first ending", h.Receipt(id).Status, contracts.Blocked)
	h.EndsAfter(contracts.Verified, id, missions.Resume{})
	r := h.Receipt(id)
	hosttest.Equal(t, "the second ending", r.Status, contracts.Verified)
	hosttest.Equal(t, "the receipt before it", r.Previous, blocked)
	hosttest.Equal(t, "the events that it covers", r.Events, h.State(id).Seq-1)
	hosttest.Equal(t, "its goal", r.Goal, "make the answer 42")
	hosttest.Equal(t, "the custody of the keys", r.KeyCustody, "one process")

	cancelled := h.Submit(fixAnswer)
	h.Order(cancelled, missions.Cancel{})
	hosttest.Equal(t, "a mission that never ran", h.Receipt(cancelled).Status, contracts.Cancelled)
	hosttest.Equal(t, "entries", len(hosttest.Logged[contracts.ReceiptLogged](h, contracts.ReceiptLog)), 3)
	_, _, err := h.Home.Ledger().Checkpoint(t.Context())
	h.Must(err)
}
