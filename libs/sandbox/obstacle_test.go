package sandbox

import (
	"testing"

	"github.com/r1/r1/contracts"
)

func TestObstaclesAreToldFromOtherFailures(t *testing.T) {
	weak := &Sandbox{backend: backend{isolation: contracts.Isolation{Sandbox: "landlock", Network: "loopback"}}}
	strong := &Sandbox{backend: backend{isolation: contracts.Isolation{Sandbox: "namespaces", Network: "namespace"}}}
	for output, want := range map[string]bool{
		"listen udp 127.0.0.1:0: socket: permission denied":                              true,
		"Error: bind EACCES 127.0.0.1":                                                   true,
		"  _socket.socket.__init__(self)\nPermissionError: [Errno 13] Permission denied": true,
		"PermissionError: [Errno 13] Permission denied: '/tmp/out.txt'":                  true,
		"OSError: AF_UNIX path too long":                                                 true,
		"open /tmp/state/work/0/tmp/locked: permission denied":                           false,
		"AssertionError: expected 'Permission denied'":                                   false,
		"cat: /etc/shadow: Permission denied":                                            false,
		"udp checksum is wrong in /tmp/packet":                                           false,
	} {
		if got := weak.Obstacle(output, "/tmp/state/work"); (got != nil) != want {
			t.Errorf("%q: %v", output, got)
		}
		if got := strong.Obstacle(output, "/tmp/state/work"); got != nil {
			t.Errorf("%q in namespaces: %v", output, got)
		}
	}
}
