package sandbox

import (
	"fmt"
	"strings"

	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

var (
	denial = lazy.Regexp(`(?i)permission denied|operation not permitted|EACCES|EPERM`)
	// sharedPath matches the places that are a session's own in namespaces, and closed to it without.
	sharedPath = lazy.Regexp(`(^|[\s'"(=])/(tmp|dev/shm|dev/ptmx|dev/pts)\b`)
	// socketCall matches how Go, Node, Java and C name a socket that could not be made.
	socketCall = lazy.Regexp(`(?i)\budp|dgram|datagram|\bsocket(pair)?(\(\))?:|\b(bind|listen) E|SocketException`)
	// certain matches what needs no denial beside it.
	certain = lazy.Regexp(`AF_UNIX path too long|listen EINVAL: invalid argument /|out of pty devices`)
)

// socketStatement is what a traceback shows, a few lines before the denial.
const socketStatement = "_socket.socket.__init__("

// Obstacle returns an error if a failed command's output shows that it needed something which this sandbox lacks and
// namespaces have. The sessions lie under the folder own.
func (s *Sandbox) Obstacle(output, own string) error {
	if s.isolation.Network != "loopback" {
		return nil
	}
	const tracebackLines = 8
	sinceSocket := tracebackLines
	for line := range strings.Lines(text.Plain(output)) {
		sinceSocket++
		if strings.Contains(line, socketStatement) {
			sinceSocket = 0
		}
		foreign := sharedPath.MatchString(strings.ReplaceAll(line, own, ""))
		aboutSocket := sinceSocket < tracebackLines || socketCall.MatchString(line)
		if certain.MatchString(line) || denial.MatchString(line) && (foreign || aboutSocket) {
			return fmt.Errorf("the %s sandbox stopped it (%s). It has no UDP, no terminals and no /tmp but $TMPDIR, "+
				"and a Unix socket there needs a short R1_HOME; "+
				"use a sandbox with namespaces, which r1 doctor --sandbox auto explains",
				s.isolation.Sandbox, text.Line(line, 200))
		}
	}
	return nil
}
