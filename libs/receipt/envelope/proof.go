package envelope

import (
	"bytes"
	"errors"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/canonical"
	"github.com/r1/r1/libs/mission"
)

// restsOnItsVerdicts checks that a receipt claims no other evidence than its signed verdicts hold.
func (r Receipt) restsOnItsVerdicts() error {
	spec, proof := r.Predicate.Contract.Spec, r.Predicate.RestsOn
	switch {
	case spec.Aim == "" && proof == nil:
		return nil
	case spec.Aim == "":
		return errors.New("it says what it rests on, which its mission never measured")
	case proof == nil:
		return errors.New("it does not say what it rests on")
	}
	verifier, critic := r.Verdict(contracts.Verifier), r.Verdict(contracts.Critic)
	if verifier.Shown != nil && verifier.Tree != r.Tree() {
		return errors.New("the verifier's verdict is on another tree")
	}
	if !sameJSON(proof.Shown, mission.ShownBy(spec.Aim, verifier)) {
		return errors.New("what it rests on is not what the verifier signed")
	}
	if proof.Examined && (spec.Models.Critic == nil || critic.Tree != r.Tree() || mission.MayLackReview(critic)) {
		return errors.New("it says examined, but no model reviewed the change")
	}
	return nil
}

// RestsOn reports whether a receipt states the given proof. The wording of the summary is not compared, so that a
// later release can improve it.
func (r Receipt) RestsOn(want *contracts.Proof) bool {
	if r.Predicate.RestsOn == nil || want == nil {
		return r.Predicate.RestsOn == want
	}
	stated := *r.Predicate.RestsOn
	stated.Summary = want.Summary
	return sameJSON(stated, *want)
}

// sameJSON compares values as they are stored, where an empty list that is left out equals none.
func sameJSON[T any](a, b T) bool {
	first, firstErr := canonical.Marshal(a)
	second, secondErr := canonical.Marshal(b)
	return firstErr == nil && secondErr == nil && bytes.Equal(first, second)
}
