// Package registry gets packs to and from a pack-registry service, or an OCI registry.
package registry

import (
	"time"

	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/pack"
)

// Version is one version, as the service describes it.
type Version struct {
	pack.Release
	Description  string    `json:"description"`
	Skills       []string  `json:"skills,omitempty"`
	Dependencies []string  `json:"dependencies,omitempty"`
	Bytes        int       `json:"bytes"`
	Published    time.Time `json:"published_at"`
	By           string    `json:"published_by"`
	// Proof is its C2SP tlog-proof, and is given only when the one version is asked for.
	Proof string `json:"proof,omitempty"`
}

// Detail is a pack's latest version, and all of them, the newest first.
type Detail struct {
	Version
	Versions []pack.Release `json:"versions"`
}

// Page is part of a search. Next is the value of after for the rest.
type Page struct {
	Packs []Version `json:"packs"`
	Total int       `json:"total"`
	Next  string    `json:"next,omitempty"`
}

// LogPage is part of the transparency log, with the checkpoint at its end.
type LogPage struct {
	Leaves     []string     `json:"leaves"`
	Checkpoint string       `json:"checkpoint"`
	More       bool         `json:"more"`
	Keys       attest.Trust `json:"keys"`
}

// Revocation is a request to revoke.
type Revocation struct {
	Reason string `json:"reason"`
}
