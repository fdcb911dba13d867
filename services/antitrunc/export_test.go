package antitrunc

import (
	"github.com/r1/r1/services/internal/worker"
)

// Alone returns the service with one layer, or with none for an unknown name.
func Alone(name string) worker.Service {
	byName := map[string]layer{"phrases": phrases, "scope": scope, "detector": detector, "supervisor": supervisor}
	return layers{byName[name]}.service()
}
