// Package contracts defines what r1's services, its clients and its receipts
// exchange. Events follow CloudEvents 1.0 in structured JSON; the schemas
// directory holds a JSON Schema for each type. Fields are added, never changed.
package contracts

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// Role is a producer of events. Each role has its own key.
type Role string

// The roles.
const (
	Operator     Role = "operator"
	Planner      Role = "planner"
	Executor     Role = "executor"
	Antitrunc    Role = "antitrunc"
	Verifier     Role = "verifier"
	Critic       Role = "critic"
	Ledger       Role = "ledger"
	PackRegistry Role = "pack-registry"
)

// Roles lists every role.
func Roles() []Role {
	return []Role{Operator, Planner, Executor, Antitrunc, Verifier, Critic, Ledger, PackRegistry}
}

// Workers lists the roles that take work from a queue.
func Workers() []Role { return []Role{Planner, Executor, Antitrunc, Verifier, Critic} }

// Source returns the CloudEvents source of the role's events.
func (r Role) Source() string { return "r1/" + string(r) }

// Event is one record in a mission's log.
type Event struct {
	SpecVersion string `json:"specversion"`
	ID          string `json:"id"`
	Source      string `json:"source"`
	Type        string `json:"type"`
	// Mission is the CloudEvents subject.
	Mission     string          `json:"subject"`
	Time        time.Time       `json:"time"`
	ContentType string          `json:"datacontenttype"`
	TraceParent string          `json:"traceparent"`
	Data        json.RawMessage `json:"data"`

	// Work names the piece of work that produced the event, and Epoch the lease on it.
	Work  string `json:"work,omitempty"`
	Epoch int    `json:"epoch,omitempty"`
	// Slept is how many milliseconds since the mission's last event its machine was asleep.
	Slept int `json:"slept,omitempty"`
	// SharedKeys is true if the server's process that signed it also held another service's key.
	SharedKeys bool `json:"sharedkeys,omitempty"`

	// Signature is Ed25519, in base64, over the RFC 8785 form of the event without Signature and Entry.
	KeyID     string `json:"keyid"`
	Signature string `json:"signature,omitempty"`

	Entry
}

// Entry is what the ledger adds to an event. An event's address is the digest of its RFC 8785 form, Entry included.
type Entry struct {
	// Seq counts from 1, and Prev is the address of the previous event.
	Seq  int    `json:"seq,omitempty"`
	Prev Digest `json:"prev,omitempty"`

	// Cause is the event that this one answers, and Supersedes the one that it replaces.
	Cause      Digest `json:"cause,omitempty"`
	Supersedes Digest `json:"supersedes,omitempty"`
	// Evidence lists the events that it rests on, with spaces between, since a CloudEvents attribute cannot be a list.
	Evidence string `json:"evidence,omitempty"`

	// Inclusion is the C2SP tlog-proof of an event about a pack, in base64.
	Inclusion string `json:"inclusion,omitempty"`

	// LedgerSignature covers all the rest, so that nobody else can reorder or relink events.
	LedgerKeyID     string `json:"ledgerkeyid,omitempty"`
	LedgerSignature string `json:"ledgersignature,omitempty"`
}

// Role returns who claims to have produced the event.
func (e Event) Role() Role { return Role(strings.TrimPrefix(e.Source, "r1/")) }

// TraceID returns the ID of the trace that a traceparent belongs to, or "".
func TraceID(traceParent string) string {
	_, rest, _ := strings.Cut(traceParent, "-")
	id, _, _ := strings.Cut(rest, "-")
	return id
}

// Payload is the data of an event.
type Payload interface {
	EventType() string
}

// Payload decodes the event's data into a value of its type.
func (e Event) Payload() (Payload, error) {
	kind, known := KindOf(e.Type)
	if !known {
		return nil, fmt.Errorf("event %s has the unknown type %q; a newer r1 may have written it", e.ID, e.Type)
	}
	value := reflect.New(reflect.TypeOf(kind.Data))
	if err := json.Unmarshal(e.Data, value.Interface()); err != nil {
		return nil, fmt.Errorf("event %s of type %s: %w", e.ID, e.Type, err)
	}
	return value.Elem().Interface().(Payload), nil
}
