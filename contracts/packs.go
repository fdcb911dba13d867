package contracts

// Pack names one version of a skill pack.
type Pack struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Digest covers every file and its executable bit, but not the signature.
	Digest Digest `json:"digest" blob:"-"`
	// Publisher is the name under which Key is trusted. An unsigned pack has neither.
	Publisher string `json:"publisher,omitempty"`
	Key       string `json:"key,omitempty"`
	// Archive is set where the pack is in the object store.
	Archive Digest `json:"archive,omitempty"`
}

func (p Pack) String() string { return p.Name + "@" + p.Version }

// PackPublished is an entry of the transparency log.
type PackPublished struct {
	Pack
	By           string   `json:"by"`
	Description  string   `json:"description,omitempty"`
	Skills       []string `json:"skills,omitempty"`
	Dependencies []string `json:"dependencies,omitempty"`
	Bytes        int      `json:"bytes"`
	// After counts the entries that the registry had read. The ledger admits the event only as the next, so replicas
	// cannot race.
	After int `json:"after"`
}

// EventType implements Payload.
func (PackPublished) EventType() string { return "r1.pack.published" }

// PackRevoked is an entry of the transparency log. It cannot be undone.
type PackRevoked struct {
	Pack
	By     string `json:"by"`
	Reason string `json:"reason"`
	After  int    `json:"after"`
}

// EventType implements Payload.
func (PackRevoked) EventType() string { return "r1.pack.revoked" }
