package contracts

// Grants are what the operator lends to a mission's sandboxes. They hold names, and never a value.
type Grants struct {
	// Env names variables that every command gets, and SetupSecrets those that only setup gets.
	Env          []string `json:"env,omitempty"`
	SetupSecrets []string `json:"setup_secrets,omitempty"`
	// Files are untracked ones, such as .env, that each checkout gets a copy of.
	Files []string `json:"files,omitempty"`
	// Hosts and Registries are what setup and the executor may reach, beside the public registries.
	Hosts      []string   `json:"hosts,omitempty"`
	Registries []Registry `json:"registries,omitempty"`
	// Endpoints are servers that exist already, as HOST:PORT. Every command can reach them, so they are shared state.
	Endpoints []string `json:"endpoints,omitempty"`
	// PrivateImages are those, of any tag, that r1 may pull from any host and with its registry credentials.
	PrivateImages []string `json:"private_images,omitempty"`
}

// Registry is a private source of packages. r1's proxy adds its token to requests, so no sandbox has it.
type Registry struct {
	URL string `json:"url"`
	// Token names the variable that holds it.
	Token string `json:"token"`
}

// Service is a server that starts afresh for each workspace and each run of a check.
type Service struct {
	Name string `json:"name"`
	// Command runs it, Ready succeeds once it serves, and Init then runs once. They have the variables PORT and R1_DATA,
	// an empty folder.
	Command string `json:"command,omitempty"`
	Ready   string `json:"ready,omitempty"`
	Init    string `json:"init,omitempty"`
	// Port is 0 for any. A Movable one is kept only where the sandbox has a network of its own.
	Port    int  `json:"port,omitempty"`
	Movable bool `json:"movable,omitempty"`
	// Env holds variables for every command, as NAME=value, in which $PORT and $R1_DATA are filled in.
	Env []string `json:"env,omitempty"`
	// Seconds limits the wait for it. Zero means the default.
	Seconds float64 `json:"seconds,omitempty"`

	// Image, if set, is the root that it runs from. In a contract, the name ends in a digest. Entrypoint and Command then
	// replace the image's own, and are split into words as in a Compose file. Port is the one that it listens on.
	Image      string `json:"image,omitempty"`
	Entrypoint string `json:"entrypoint,omitempty"`
	// Environment holds the variables of the image's own program, as NAME=value.
	Environment []string `json:"environment,omitempty"`
	// Ports are further ones that it listens on. With neither these nor a Port, they are those that the image exposes.
	Ports []PortMapping `json:"ports,omitempty"`
	// Writable lists the folders that it writes to, beside the image's volumes.
	Writable []string `json:"writable,omitempty"`
}

// PortMapping says at which port commands reach one that a service listens on.
type PortMapping struct {
	Published int `json:"published"`
	Target    int `json:"target"`
}
