package scripted

import (
	"strings"
	"sync/atomic"
)

// Bash has the executor run a command.
func Bash(command string) Reply { return Call("bash", "command", command) }

// Write has the executor write a file.
func Write(path, content string) Reply { return Call("write_file", "path", path, "content", content) }

// Done has the executor claim that its task is done.
func Done(summary string) Reply { return Call("done", "summary", summary) }

// Blocked has the executor give up.
func Blocked(reason string) Reply { return Call("blocked", "reason", reason) }

// When returns a script in which another answers whoever is offered a tool.
func (s Script) When(tool string, other Script) Script {
	return func(r Request) Reply {
		if r.Offers(tool) {
			return other(r)
		}
		return s(r)
	}
}

// Task returns the ID of the task that an executor is asked to do, if the mission has several.
func (r Request) Task() string {
	_, rest, _ := strings.Cut(r.Messages[0].Parts[0].Text, "Your task is ")
	id, _, _ := strings.Cut(rest, ".")
	return id
}

// ByTask gives each task's executor its own script. No probe is written, and the critic has no objection.
func ByTask(scripts map[string]Script) Script {
	return func(r Request) Reply {
		if script, ok := scripts[r.Task()]; ok {
			return script(r)
		}
		if r.Offers("submit_probes") {
			return CallJSON("submit_probes", `{"probes": []}`)
		}
		return CallJSON("submit_review", `{"findings": []}`)
	}
}

// Heard returns what the first executor to give n replies was told next, or nothing if none was.
func (s *Server) Heard(n int) string {
	for _, r := range s.Requests() {
		if r.Offers("done") && r.Turn() == n {
			return r.Last()
		}
	}
	return ""
}

// Hold returns a script that keeps back its answer to the first request that offers a tool, until release is called or
// the client hangs up. The channel closes when that request arrives.
func (s Script) Hold(tool string) (held Script, reached <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	var taken atomic.Bool
	held = func(r Request) Reply {
		if r.Offers(tool) && !taken.Swap(true) {
			close(arrived)
			select {
			case <-released:
			case <-r.Gone:
			}
		}
		return s(r)
	}
	return held, arrived, func() { close(released) }
}
