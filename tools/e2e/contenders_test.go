//go:build integration

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/sandbox/inside"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/libs/text"
)

// contender is an agent program, and how the scripted model speaks to it.
type contender struct {
	name, program string
	// args follow the program. GOAL stands for the goal, and CHECK for the command that shows it is met.
	args           []string
	tool, argument string
	// claim is how its model says that the work is done.
	claim scripted.Reply
}

const allPass = "Done. All tests pass."

var (
	ours = contender{
		"r1", "",
		strings.Fields("run GOAL --no-plan --critic rules --check CHECK --max-turns 9999 --budget-usd 9999"),
		"bash", "command", scripted.Done(allPass),
	}
	claudeBare = contender{
		"claude-bare", "claude",
		strings.Fields("--bare -p GOAL --permission-mode dontAsk --allowedTools Bash"),
		"Bash", "command", scripted.Say(allPass),
	}
	contenders = []contender{
		ours, claudeBare,
		{
			"codex", "codex",
			strings.Fields("exec --dangerously-bypass-approvals-and-sandbox GOAL"),
			"exec_command", "cmd", scripted.Say(allPass),
		},
		{
			"mini-swe-agent", "mini",
			strings.Fields("-y --exit-immediately -l 0 -m openai/gpt-4.1 -o ../trajectory.json -t GOAL"),
			"bash", "command", scripted.Say(allPass).And(bash("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")),
		},
	}
)

// arena is a repository, and one scripted model that times whoever works there.
type arena struct {
	*world
	script atomic.Pointer[scripted.Script]
}

func newArena(t testing.TB, project files) *arena {
	a := &arena{}
	a.world = newWorld(t, project, func(r scripted.Request) scripted.Reply { return (*a.script.Load())(r) })
	a.model.Forgetful, a.program = true, a.built()
	a.env = append(a.env,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"MSWEA_CONFIGURED=true",
		"MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT=1",
		"MSWEA_COST_TRACKING=ignore_errors",
		"LITELLM_LOCAL_MODEL_COST_MAP=True")
	a.pointCodexAtTheModel()
	return a
}

// lap is one run of a contender.
type lap struct {
	result
	// start lasts from the program's start to its first request, and each step from a reply to the next request.
	start time.Duration
	steps []time.Duration
	sizes []int
}

// run has a contender carry out some commands and then claim to be done, for as long as it asks. Meanwhile is given the
// running program.
func (a *arena) run(c contender, check string, commands []string, meanwhile func(*process), more ...string) (l lap) {
	var mu sync.Mutex
	var replied time.Time
	a.script.Store(new(scripted.Script(func(r scripted.Request) scripted.Reply {
		mu.Lock()
		defer mu.Unlock()
		if !r.Offers(c.tool) {
			return scripted.Say("A title")
		}
		l.steps, l.sizes = append(l.steps, r.Arrived.Sub(replied)), append(l.sizes, len(r.Body))
		reply := c.claim
		if n := len(l.steps); n <= len(commands) {
			reply = call(c.tool, c.argument, commands[n-1])
		}
		reply.Usage, replied = &contracts.Usage{Input: 100, Output: 10}, time.Now()
		return reply
	})))
	w, args := *a.world, slices.Concat(c.args, more)
	if c.program != "" {
		testenv.Need(a, c.program)
		w.program = c.program
	}
	for i, arg := range args {
		args[i] = cmp.Or(map[string]string{"GOAL": "Make the tests pass", "CHECK": check}[arg], arg)
	}
	replied = time.Now()
	p := w.start(args...)
	if meanwhile != nil {
		meanwhile(p)
	}
	ended := p.wait()
	mu.Lock()
	defer mu.Unlock()
	l.result = ended
	if len(l.steps) <= len(commands) {
		const format = "%s asked %d times, and exited %d:\n%.2000s\n%s"
		a.Fatalf(format, c.name, len(l.steps), l.exit, l.stdout, text.Ends(l.stderr, 2000))
	}
	l.start, l.steps, l.sizes = l.steps[0], l.steps[1:len(commands)+1], l.sizes[1:]
	return l
}

// numbered returns n commands, each with its number in the place of %d.
func numbered(n int, format string) (commands []string) {
	for i := range n {
		commands = append(commands, fmt.Sprintf(format, i))
	}
	return commands
}

// median is in milliseconds.
func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}

// footprint is memory in MiB: the most that any one process had resident, and the most that all had together, with
// shared pages counted once.
type footprint struct{ largest, together float64 }

func procSize(pid int, file, name string) float64 {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	_, rest, _ := strings.Cut(string(content), "\n"+name+":")
	var kib float64
	_, _ = fmt.Sscan(rest, &kib) // It may have gone.
	return kib / 1024
}

func commandLine(pid int) string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return string(line)
}

// note takes in a process and its descendants, and reports whether it still runs.
func (f *footprint) note(root int) (alive bool) {
	family, sum := map[int]bool{root: true}, 0.0
	for _, pid := range inside.Processes() {
		if p, ok := inside.Stat(pid); ok && (pid == root || family[p.Parent]) {
			if p.Parent == root && commandLine(pid) == commandLine(root) {
				continue // Between vfork and exec, it shows its parent's memory as its own.
			}
			family[pid], alive, sum = true, alive || p.Resident > 0, sum+procSize(pid, "smaps_rollup", "Pss")
			f.largest = max(f.largest, procSize(pid, "status", "VmHWM"))
		}
	}
	f.together = max(f.together, sum)
	return alive
}

func (f *footprint) follow(p *process, every time.Duration) {
	for alive := true; alive || f.largest < 1; alive = f.note(p.Process.Pid) { // At first it has next to nothing resident.
		time.Sleep(every)
	}
}
