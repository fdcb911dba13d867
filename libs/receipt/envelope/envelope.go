// Package envelope writes and checks the file that holds a receipt: a DSSE
// envelope with one more field, the proof that it is in the transparency log.
package envelope

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/evidence/canonical"
	"github.com/r1/r1/libs/evidence/tlog"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
)

// File is a receipt as it is stored.
type File struct {
	attest.Envelope
	Proof string `json:"tlogProof"`
}

// Leaf returns what the transparency log holds for the receipt.
func (f File) Leaf() string { return "receipt " + string(contracts.DigestOf(f.Payload)) }

// Receipt is a receipt, read.
type Receipt struct {
	contracts.Statement
	File File
}

// Subjects returns what a receipt for a commit is about. The second is the tree's
// ID as git rev-parse prints it, for tools such as cosign that match only SHA-256.
func Subjects(repository string, of contracts.Snapshot) []contracts.Subject {
	return []contracts.Subject{
		{Name: repository, Digest: map[string]string{"gitTree": of.Tree, "gitCommit": of.Commit}},
		{Name: "tree-id", Digest: map[string]string{"sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(of.Tree+"\n")))}},
	}
}

// Tree returns the tree that the receipt is about.
func (r Receipt) Tree() string { return r.Subject[0].Digest["gitTree"] }

// Commit returns the commit that the receipt is about.
func (r Receipt) Commit() string { return r.Subject[0].Digest["gitCommit"] }

// Verdict returns a role's verdict on the receipt's tree.
func (r Receipt) Verdict(role contracts.Role) (v contracts.Verdict) {
	for _, e := range r.Predicate.Proof {
		if payload, _ := e.Payload(); e.Role() == role && e.Type == v.EventType() {
			v, _ = payload.(contracts.Verdict)
			break
		}
	}
	return v
}

// Read decodes a receipt, and checks no signature.
func Read(data []byte) (r Receipt, err error) {
	data = []byte(text.Decode(data))
	if err := json.Unmarshal(data, &r.File); err != nil {
		return r, fmt.Errorf("not a DSSE envelope: %w", err)
	}
	given, _ := canonical.Form(data) // Go's decoder forgives changes that this does not.
	if known, _ := canonical.Marshal(r.File); !bytes.Equal(given, known) {
		return r, errors.New("not a receipt: it needs the fields payload, payloadType, signatures and tlogProof, " +
			"unchanged, and no other")
	}
	if err := json.Unmarshal(r.File.Payload, &r.Statement); err != nil {
		return r, fmt.Errorf("not an in-toto statement: %w", err)
	}
	isStatement := r.File.PayloadType == contracts.ReceiptPayloadType && r.Type == contracts.ReceiptStatementType
	if !isStatement || r.PredicateType != contracts.ReceiptPredicateType || len(r.Subject) == 0 {
		return r, fmt.Errorf("not a receipt that this r1 reads: its predicate type is %q", r.PredicateType)
	}
	return r, nil
}

// Open returns an authentic receipt: the ledger signed and logged it, each
// event in it was signed by its role, and if it says verified they satisfy the rule for done.
func Open(data []byte, trust attest.Trust) (Receipt, error) {
	r, err := Read(data)
	if err == nil {
		err = trust.VerifyEnvelope(contracts.Ledger, r.File.Envelope)
	}
	if err == nil {
		err = r.holds(trust)
	}
	if err == nil {
		_, err = tlog.Included(r.File.Leaf(), r.File.Proof, trust)
	}
	if err != nil {
		return Receipt{}, err
	}
	return r, nil
}

// quotesItsGoal reports whether a receipt has its contract's whole goal, or the preview if that is all there is.
func quotesItsGoal(p contracts.Receipt) bool {
	goal := p.Contract.Spec.Goal
	if goal.Digest == "" || slices.Contains(p.Lost, goal.Digest) {
		return p.Goal == goal.Preview
	}
	return goal.Digest == contracts.DigestOf([]byte(p.Goal))
}

func (r Receipt) holds(trust attest.Trust) error {
	p := r.Predicate
	if !quotesItsGoal(p) {
		return errors.New("the goal is not the one in the contract")
	}
	for _, e := range p.Proof {
		if err := trust.VerifyEvent(e); err != nil {
			return err
		}
		if e.Mission != p.Mission {
			return fmt.Errorf("event %s belongs to mission %s", e.ID, e.Mission)
		}
	}
	status, why := mission.Done(p.Mission, p.Contract, r.Tree(), p.Proof)
	if p.Status == contracts.Verified && status != contracts.Verified {
		return fmt.Errorf("it says verified, but %s", why[0])
	}
	result := contracts.Snapshot{Commit: r.Commit(), Tree: r.Tree()}
	if !reflect.DeepEqual(r.Subject, Subjects(p.Contract.Spec.Repository, result)) {
		return errors.New("its subjects do not agree")
	}
	return r.restsOnItsVerdicts()
}
