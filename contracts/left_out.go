package contracts

// RuleLeftOut is the critic's finding that a result lacks source edits which its executor made.
const RuleLeftOut = "left-out"

// LeftOut is something that an executor made or changed, and that is not in the result.
type LeftOut struct {
	// Path ends in a slash if it is a folder.
	Path string   `json:"path"`
	Why  Omission `json:"why"`
	// Source is true for an edit to source, as opposed to what may be a tool's output. A result that lacks one needs
	// review.
	Source bool `json:"source,omitempty"`
}

// Omission says why a path was left out.
type Omission string

// The reasons.
const (
	OmittedCompiled   Omission = "compiled"
	OmittedLarge      Omission = "too_large"
	OmittedSubmodule  Omission = "submodule"
	OmittedToolFolder Omission = "tool_folder"
	OmittedSetup      Omission = "made_by_setup"
	OmittedIgnored    Omission = "ignored"
	OmittedFiltered   Omission = "filtered"
	OmittedCredential Omission = "credential"
	OmittedUnreadable Omission = "unreadable"
	OmittedName       Omission = "bad_name"
	// OmittedMore stands for the rest of a long list. Its Path counts them.
	OmittedMore Omission = "more"
)

// Filters is what the operator's git knows of filters, such as git-crypt's, beyond the files of the base commit.
type Filters struct {
	// Configured names the filters for which it has a program.
	Configured []string `json:"configured,omitempty"`
	// Attributes is the text of the user's and the clone's own attribute files, if they name a filter.
	Attributes string `json:"attributes,omitempty"`
}
