package antitrunc

import (
	"github.com/r1/r1/services/internal/worker"
)

// Alone returns the service with one layer, or with none for an unknown name.
func Alone(name string) worker.Service {
	return layers{map[string]layer{"phrases": phrases, "scope": scope, "detector": detector, "supervisor": supervisor}[name]}.service()
}
