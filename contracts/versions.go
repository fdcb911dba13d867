package contracts

// Versions says which versions of a toolchain a project wants.
type Versions struct {
	// Tool is a name such as "python" or "node".
	Tool string `json:"tool"`
	// Any lists versions such as "3.12" and "20.11.1". Each stands for all that begin with its numbers.
	Any []string `json:"any"`
	// From is the file that says so.
	From string `json:"from"`
	// Pinned is true if that is a version file. Otherwise these are only the versions that the project is known to suit.
	Pinned bool `json:"pinned,omitempty"`
}
