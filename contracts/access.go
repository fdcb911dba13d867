package contracts

import "time"

// Right is a role that a token gives its holder.
type Right string

// The rights. Submitting and approving include reading, and administering includes everything.
const (
	MayRead       Right = "read"
	MaySubmit     Right = "submit"
	MayApprove    Right = "approve"
	MayPublish    Right = "publish"
	MayAdminister Right = "admin"
)

// Caller is who a token stands for.
type Caller struct {
	Person string `json:"person"`
	// Projects are names, or globs such as "*".
	Projects []string `json:"projects,omitempty"`
	Roles    []Right  `json:"roles"`
}

// TokenRequest asks for a token.
type TokenRequest struct {
	Caller
	Expires time.Time `json:"expires,omitzero"`
}

// Token describes a bearer token.
type Token struct {
	ID string `json:"id"`
	TokenRequest
	Issued    time.Time `json:"issued"`
	IssuedBy  string    `json:"issued_by"`
	RevokedBy string    `json:"revoked_by,omitempty"`
	// Secret is the token itself. It is given once, and not stored.
	Secret string `json:"token,omitempty"`
}

// TokenIssued records a token by its hash.
type TokenIssued struct {
	By string `json:"by"`
	ID string `json:"id"`
	TokenRequest
	Hash Digest `json:"hash" blob:"-"`
}

// EventType implements Payload.
func (TokenIssued) EventType() string { return "r1.token.issued" }

// TokenRevoked ends a token for good.
type TokenRevoked struct {
	By string `json:"by"`
	ID string `json:"id"`
}

// EventType implements Payload.
func (TokenRevoked) EventType() string { return "r1.token.revoked" }

// FundsHeld counts a budget against the spending caps just before its mission is submitted or resumed.
type FundsHeld struct {
	// By is the mission's submitter.
	By      string  `json:"by"`
	Project string  `json:"project"`
	Mission string  `json:"mission"`
	USD     float64 `json:"usd"`
	// After counts the entries that the gateway had read. The ledger admits the event only as the next, so replicas
	// cannot race.
	After int `json:"after"`
}

// EventType implements Payload.
func (FundsHeld) EventType() string { return "r1.funds.held" }
