package hosttest

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/receipt/envelope"
)

// State returns a mission's log, folded.
func (h *Host) State(id string) *mission.State {
	h.Helper()
	_, s, err := h.Home.Ledger().Log(h.Context(), id)
	h.Must(err)
	return s
}

// Logged returns the payloads of one type in a mission's log.
func Logged[P contracts.Payload](h *Host, id string) (found []P) {
	h.Helper()
	log, _, err := h.Home.Ledger().Log(h.Context(), id)
	h.Must(err)
	for _, e := range log {
		if p, ok := e.Payload.(P); ok {
			found = append(found, p)
		}
	}
	return found
}

// Deliver makes an ended mission's branches in the repository, where Git can read them.
func (h *Host) Deliver(m contracts.Mission) {
	h.Helper()
	h.Must(h.Home.Files().Deliver(h.Context(), h.State(m.Mission), h.Dir))
}

// File returns the exact content of a file on an ended mission's branch.
func (h *Host) File(m contracts.Mission, name string) string {
	h.Helper()
	h.Deliver(m)
	show := exec.Command("git", "show", m.Branch+":"+name)
	show.Dir, show.Env = h.Dir, h.Env
	content, err := show.Output()
	h.Must(err)
	return string(content)
}

// Changed lists the files that an ended mission changed, with spaces between them.
func (h *Host) Changed(m contracts.Mission) string {
	h.Helper()
	h.Deliver(m)
	return strings.ReplaceAll(h.Git("diff", "--name-only", "HEAD", m.Branch), "\n", " ")
}

// Blob returns a blob that must be there.
func (h *Host) Blob(d contracts.Digest) []byte {
	h.Helper()
	content, err := h.Home.Blobs.Get(h.Context(), d)
	h.Must(err)
	return content
}

// Receipt returns a mission's last receipt, which must be authentic.
func (h *Host) Receipt(id string) contracts.Receipt {
	h.Helper()
	opened, err := envelope.Open(h.Blob(h.State(id).Receipt), h.Home.Trust)
	h.Must(err)
	return opened.Predicate
}

// Replays requires a mission to come out the same when it is run again from its recorded replies.
func (h *Host) Replays(id string) {
	h.Helper()
	replay, err := h.Home.Replay(h.Context(), id, h.sandbox(), func(journal.Entry, *mission.State) {})
	h.Must(err)
	if replay.First != nil {
		h.Errorf("the replay diverges: %+v", *replay.First)
	}
	Equal(h, "the replay's tree", replay.Ending.Result.Tree, h.State(id).Sealed.Result.Tree)
}

// Why returns the reasons for a mission's ending, one a line.
func Why(m contracts.Mission) string { return strings.Join(m.Reasons, "\n") }

// Equal requires a value.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// Told returns every system prompt that the model was sent, each with the last message of its request.
func (h *Host) Told() string {
	var told strings.Builder
	for _, r := range h.Model.Requests() {
		told.WriteString(r.System + "\n" + r.Last() + "\n")
	}
	return told.String()
}

// Contains requires a text to hold some others.
func (h *Host) Contains(got string, wanted ...string) {
	h.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			h.Errorf("missing %q in:\n%.3000s", want, got)
		}
	}
}

// Lacks requires a text to hold none of some others.
func (h *Host) Lacks(got string, unwanted ...string) {
	h.Helper()
	for _, bad := range unwanted {
		if strings.Contains(got, bad) {
			h.Errorf("unexpected %q in:\n%.3000s", bad, got)
		}
	}
}
