package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/tools/internal/cli"
)

// programs are what the test binary is when it is run by another name. It is r1 itself, so that the race detector sees
// the product too.
var programs = map[string]func() int{"r1": func() int {
	if file, err := os.Create(os.Getenv("R1_CPU_PROFILE")); err == nil && pprof.StartCPUProfile(file) == nil {
		defer pprof.StopCPUProfile()
	}
	return cli.Main()
}}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], "__") {
		os.Exit(cli.Main())
	} else if program := programs[filepath.Base(os.Args[0])]; program != nil {
		os.Exit(program())
	}
	slog.SetDefault(slog.New(slog.DiscardHandler)) // Some tests run a ledger of their own.
	if signal.Ignored(syscall.SIGHUP) {            // Children would inherit that.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	os.Exit(m.Run())
}

// alias returns a path at which the test binary is one of the programs.
func (w *world) alias(name string) string {
	self, err := os.Executable()
	w.must(err)
	if err := os.Symlink(self, w.dir+"/"+name); !os.IsExist(err) {
		w.must(err)
	}
	return w.dir + "/" + name
}

type (
	files = map[string]string
	tasks = map[string]scripted.Script
)

// answerProject has one check, which passes once answer.txt holds 42.
var answerProject = files{
	"answer.txt": "41\n",
	"check.sh":   `echo "answer is $(cat answer.txt)"; grep -qx 42 answer.txt` + "\n",
}

var (
	call   = scripted.Call
	turns  = scripted.Turns
	bash   = scripted.Bash
	byTask = scripted.ByTask
	fix    = scripted.Write("answer.txt", "42\n")
	done   = scripted.Done("Correct the answer file")
)

// world is a user's machine: a home, a repository and a model server.
type world struct {
	testing.TB
	dir, repo, home, program string
	env                      []string
	model                    *scripted.Server
}

const gitConfig = `[user]
	name = Example
	email = dev@example.com
[protocol "file"]
	allow = always
`

// machineEnv returns the whole environment of a user whose home is a folder.
func machineEnv(dir string) []string {
	return []string{
		"HOME=" + dir,
		"R1_HOME=" + dir + "/state",
		"PATH=" + os.Getenv("PATH"),
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
		"GIT_CONFIG_NOSYSTEM=1",
	}
}

// withoutModel returns an environment that has neither a model's key nor its address.
func withoutModel(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		return strings.HasPrefix(variable, "ANTHROPIC_") || strings.HasPrefix(variable, "OPENAI_")
	})
}

func newWorld(t testing.TB, project files, script scripted.Script) *world {
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	w := &world{TB: t, dir: dir, repo: dir + "/project", home: dir + "/state"}
	w.must(err)
	t.Cleanup(func() { w.must(disk.Remove(dir)) })
	w.program = w.alias("r1")
	w.env = machineEnv(dir)
	if script != nil {
		w.serve(script)
	}
	w.write(files{"../.gitconfig": gitConfig})
	w.must(os.MkdirAll(w.repo, 0o755))
	w.git("init", "-q", "-b", "main")
	w.commit(project)
	return w
}

func (w *world) serve(script scripted.Script) {
	w.model = scripted.Start(script)
	w.Cleanup(w.model.Close)
	w.env = append(w.env, w.model.Env()...)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// write writes files, relative to the repository.
func (w *world) write(content files) {
	w.Helper()
	for _, name := range slices.Sorted(maps.Keys(content)) {
		path := filepath.Join(w.repo, name)
		w.must(os.MkdirAll(filepath.Dir(path), 0o755))
		w.must(os.WriteFile(path, []byte(content[name]), 0o644))
	}
}

func (w *world) commit(content files) {
	w.write(content)
	w.git("add", "-A")
	w.git("commit", "-q", "--allow-empty", "-m", "Change")
}

func (w *world) exec(program string, args ...string) string {
	w.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.repo, w.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

// sh runs some lines of shell, each of which must succeed.
func (w *world) sh(lines ...string) string {
	w.Helper()
	return w.exec("sh", "-ec", strings.Join(lines, "\n"))
}

// backUp copies the home and the repository while no r1 runs. Restore puts them back, as often as it is called.
func (w *world) backUp() (restore func()) {
	w.sh("cd ..", "mkdir backup", "cp -a state project backup")
	return func() {
		w.must(errors.Join(disk.Remove(w.home), disk.Remove(w.repo), os.Mkdir(w.repo, 0o755)))
		w.sh("cp -a ../backup/state ../backup/project ..")
	}
}

func (w *world) git(args ...string) string {
	w.Helper()
	return strings.TrimSuffix(w.exec("git", args...), "\n")
}

// file returns a file on a result's branch.
func (w *world) file(r result, name string) string {
	w.Helper()
	return w.exec("git", "show", r.Branch+":"+name)
}

// changed lists the files in which a result's branch differs from main.
func (w *world) changed(r result) string {
	w.Helper()
	return w.git("diff", "--name-only", "main", r.Branch)
}

// shownReceipt returns a result's receipt as a person reads it.
func (w *world) shownReceipt(r result) string {
	w.Helper()
	return w.exits(0, "receipt", "show", r.Receipt).stdout
}

// result is what a command printed.
type result struct {
	Mission, Branch, Commit, Tree, Receipt, Error, Uncommitted string
	AttemptBranches                                            []string `json:"attempt_branches"`
	Status                                                     contracts.Status
	Reasons                                                    []string
	Cost                                                       contracts.Cost
	Turns                                                      int
	Isolation                                                  contracts.Isolation
	Findings                                                   []contracts.Finding

	exit           int
	stdout, stderr string
	peakBytes      int64
}

func (r result) why() string { return strings.Join(r.Reasons, "\n") }

type syncBuffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (s *syncBuffer) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.b.Write(p)
}

func (s *syncBuffer) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.b.String()
}

// await returns once a text has been written.
func (s *syncBuffer) await(t testing.TB, text string) {
	t.Helper()
	testenv.Eventually(t, "it prints "+text, func() bool { return strings.Contains(s.String(), text) })
}

// process is a running r1.
type process struct {
	*exec.Cmd
	w              *world
	stdout, stderr syncBuffer
}

func (w *world) start(args ...string) *process {
	w.Helper()
	return w.prepare(args...).launch()
}

func (w *world) prepare(args ...string) *process {
	p := &process{Cmd: exec.Command(w.program, args...), w: w}
	p.Dir, p.Env, p.Stdout, p.Stderr = w.repo, w.env, &p.stdout, &p.stderr
	return p
}

func (p *process) launch() *process {
	p.w.Helper()
	p.w.must(p.Start())
	p.w.Cleanup(func() { _ = p.Process.Kill(); _, _ = p.Process.Wait() })
	return p
}

func crashed(stderr string) bool {
	return strings.Contains(stderr, "DATA RACE") || strings.Contains(stderr, "goroutine ")
}

func (p *process) wait() result {
	p.w.Helper()
	_ = p.Wait()
	r := result{
		exit:      p.ProcessState.ExitCode(),
		stdout:    p.stdout.String(),
		stderr:    p.stderr.String(),
		peakBytes: peakBytes(p.ProcessState),
	}
	if crashed(r.stderr) {
		p.w.Fatalf("r1 crashed:\n%s", r.stderr)
	}
	if slices.Contains(p.Args, "--json") && r.exit >= 0 && !strings.HasPrefix(r.stdout, "[") {
		if err := json.Unmarshal([]byte(r.stdout), &r); err != nil {
			p.w.Fatalf("standard output is not one JSON value: %v\n%s\n%s", err, r.stdout, r.stderr)
		}
	}
	return r
}

func (w *world) r1(args ...string) result {
	w.Helper()
	return w.start(args...).wait()
}

// oneTask returns the arguments of a one-task mission that only rules review, with any others after them.
func oneTask(goal string, more ...string) []string {
	return append([]string{"run", goal, "--no-plan", "--critic", "rules", "--json"}, more...)
}

// lastCommit returns the arguments that verify the last commit.
func lastCommit(more ...string) []string {
	return append([]string{"verify", "--base", "HEAD~1", "--json"}, more...)
}

// simple is oneTask for the mission that mends answerProject.
func simple(more ...string) []string {
	return oneTask("make the answer 42", append([]string{"--check", "sh check.sh"}, more...)...)
}

var exitCodes = map[contracts.Status]int{
	contracts.Verified: 0, contracts.Rejected: 1, contracts.Blocked: 1, contracts.OverBudget: 1, contracts.Cancelled: 1,
	contracts.Failed: 2, contracts.Paused: 2, contracts.NeedsReview: 3,
}

// ends runs r1, and requires a status and its exit code.
func (w *world) ends(status contracts.Status, args ...string) result {
	w.Helper()
	return w.start(args...).ends(status)
}

func (p *process) ends(status contracts.Status) result {
	p.w.Helper()
	r := p.wait()
	if r.Status != status || r.exit != exitCodes[status] {
		p.w.Fatalf("got %s with exit code %d, want %s\n%s%s", r.Status, r.exit, status, r.stderr, r.why())
	}
	return r
}

func (w *world) events(id string) (events []contracts.Event) {
	w.Helper()
	for line := range strings.Lines(w.r1("events", id).stdout) {
		var e contracts.Event
		w.must(json.Unmarshal([]byte(line), &e))
		events = append(events, e)
	}
	return events
}

// logged returns the payloads of one type in a mission's log.
func logged[P contracts.Payload](w *world, id string) (found []P) {
	w.Helper()
	for _, e := range w.events(id) {
		payload, err := e.Payload()
		w.must(err)
		if p, ok := payload.(P); ok {
			found = append(found, p)
		}
	}
	return found
}

func (w *world) blob(d contracts.Digest) string {
	w.Helper()
	content, err := blobs(w.home).Get(w.Context(), d)
	w.must(err)
	return string(content)
}

// heard returns what the model was told in answer to its nth reply, from 1.
func (w *world) heard(n int) string {
	w.Helper()
	for _, r := range w.model.Requests() {
		if r.Offers("done") && r.Turn() == n {
			return r.Last()
		}
	}
	w.Fatalf("the model was never asked after reply %d", n)
	return ""
}

func (w *world) contains(got string, wanted ...string) {
	w.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			w.Errorf("missing %q in:\n%.3000s", want, got)
		}
	}
}

func (w *world) lacks(got string, unwanted ...string) {
	w.Helper()
	for _, bad := range unwanted {
		if strings.Contains(got, bad) {
			w.Errorf("unexpected %q in:\n%.3000s", bad, got)
		}
	}
}

func equal[T comparable](w *world, what string, got, want T) {
	w.Helper()
	if got != want {
		w.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

var portsGiven atomic.Int32

// freeAddress returns an address that no other test gets. It lies below the ports that the system hands out, so it
// stays free.
func freeAddress(w *world) string {
	for range 1000 {
		address := fmt.Sprint("127.0.0.1:", 21000+os.Getpid()%20*500+int(portsGiven.Add(1))%1000)
		if listener, err := net.Listen("tcp", address); err == nil {
			w.must(listener.Close())
			return address
		}
	}
	w.Fatal("no port is free")
	return ""
}

func (w *world) exits(code int, args ...string) result {
	w.Helper()
	r := w.r1(args...)
	if r.exit != code {
		w.Fatalf("r1 %q: exit code %d, want %d\n%s%s", args, r.exit, code, r.stdout, r.stderr)
	}
	return r
}

func (w *world) disk(name string) string {
	content, _ := os.ReadFile(filepath.Join(w.repo, name))
	return string(content)
}

// edit takes triples of a file, old text and new text. With no old text, the new is appended.
func (w *world) edit(edits ...string) {
	w.Helper()
	for e := range slices.Chunk(edits, 3) {
		content, _ := os.ReadFile(filepath.Join(w.repo, e[0]))
		switch {
		case e[1] == "":
			w.write(files{e[0]: string(content) + e[2]})
		case strings.Contains(string(content), e[1]):
			w.write(files{e[0]: strings.ReplaceAll(string(content), e[1], e[2])})
		default:
			w.Fatalf("%s lacks %q", e[0], e[1])
		}
	}
}
