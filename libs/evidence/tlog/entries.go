package tlog

import (
	"encoding/base64"
	"fmt"

	"github.com/r1/r1/contracts"
)

const (
	publishedLeaf = "pack published %s %s %s"
	revokedLeaf   = "pack revoked %s %s %s %q"
)

// Entry returns the leaf that an event adds to the log, and its proof. For any other event the leaf is "".
func Entry(e contracts.Event, payload contracts.Payload) (leaf, proof string) {
	switch p := payload.(type) {
	case contracts.ReceiptLogged:
		return p.Leaf, p.Proof
	case contracts.PackPublished:
		leaf = fmt.Sprintf(publishedLeaf, p.Name, p.Version, p.Digest)
	case contracts.PackRevoked:
		leaf = fmt.Sprintf(revokedLeaf, p.Name, p.Version, p.Digest, p.Reason)
	}
	decoded, _ := base64.StdEncoding.DecodeString(e.Inclusion) // Checking the proof reports it.
	return leaf, string(decoded)
}

// PackIn reads a leaf that is about a pack. The reason is empty unless it is a revocation.
func PackIn(leaf string) (p contracts.Pack, reason string, ok bool) {
	if _, err := fmt.Sscanf(leaf, publishedLeaf, &p.Name, &p.Version, &p.Digest); err == nil {
		return p, "", true
	}
	_, err := fmt.Sscanf(leaf, revokedLeaf, &p.Name, &p.Version, &p.Digest, &reason)
	return p, reason, err == nil
}
