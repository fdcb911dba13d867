package contracts

// Isolation states how commands were really confined.
type Isolation struct {
	// Sandbox is bubblewrap, namespaces, landlock, seatbelt or none.
	Sandbox string `json:"sandbox"`
	// Files is the file isolation: namespace, landlock, seatbelt or none.
	Files string `json:"files"`
	// Network is the network isolation, apart from r1's proxy: namespace (a private
	// loopback only), loopback (the host's loopback only) or none.
	Network string `json:"network"`
}
