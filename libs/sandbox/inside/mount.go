package inside

// MountKind is what a Mount puts at its target.
type MountKind string

// The kinds of mount.
const (
	// ReadOnly and Writable show a path of the host.
	ReadOnly MountKind = "read-only"
	Writable MountKind = "writable"
	// EmptyFolder covers a folder, and has no source.
	EmptyFolder MountKind = "empty"
	// Link is a symbolic link to its source.
	Link MountKind = "link"
)

// Mount is one part of the file system that a session in namespaces sees.
type Mount struct {
	Kind           MountKind
	Source, Target string
}

// Stack is a folder of the host, with others whose files show through it. Every change goes to the Top.
type Stack struct {
	Top   string
	Under []string
	// Scratch is an empty folder beside the Top, for the kernel's use.
	Scratch string
}

// View is the file system of a session in namespaces, beside /proc and /dev.
type View struct {
	// Stacks are mounted before any Mount takes hold of its source.
	Stacks []Stack
	// Mounts are made in order.
	Mounts []Mount
	// Supervisor is the command that starts one among them.
	Supervisor []string
}
