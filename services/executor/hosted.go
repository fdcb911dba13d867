package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/hosted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
	"github.com/r1/r1/services/internal/agent"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/internal/workspace"
	"github.com/r1/r1/services/internal/workspace/parcel"
)

const guestIntro = "You are the executor in r1, working unattended in a sandboxed checkout of a git repository. " +
	"Nobody will answer a question.\n" +
	"When you have finished, end your turn with a summary of what you changed. r1 then commits your files, " +
	"runs the checks on a clean copy and has the change reviewed. Only that decides whether you are finished.\n" +
	"Put anything that you did not do or check on a line of its own that starts with Caveat:\n" +
	"If the task cannot be done without a person, " +
	"end your turn with a line that starts with BLOCKED: and says what they must supply.\n" +
	"Where r1 says to call done or blocked, it means those two endings."

const (
	// sessionFolder, in the sandbox's home, is where the program keeps what it needs in order to resume.
	sessionFolder = ".r1-session"
	// saveEvery bounds how much of its conversation a crash or a pause loses. Its files are kept at every step.
	saveEvery = 20 * time.Second
	// maxRounds bounds how often it is sent back without reaching the gate.
	maxRounds = 5
)

// visit is an attempt by another agent program.
type visit struct {
	*assignment
	program contracts.Agent
	saved   time.Time
	// behind is true if the log may lack a snapshot that the next would build on.
	behind bool
	// brokeOff is true if the program stopped on a reply that was not whole.
	brokeOff bool
}

// byProgram has another agent program do the task. It runs in the sandbox, and reaches its model through a relay.
func (a *assignment) byProgram(ctx context.Context) error {
	v := &visit{assignment: a, program: *a.State().Spec.Agent}
	if a.task.Session != "" {
		if err := parcel.Restore(ctx, a.Blobs, a.task.Session, a.space.Host.Home); err != nil {
			return err
		}
	}
	for range maxRounds {
		said, err := v.converse(ctx)
		if err != nil {
			return err
		}
		advice := a.unready()
		if v.brokeOff {
			advice, said = brokenReply, ""
		}
		line := blockedLine().FindStringSubmatch(notBlocked().ReplaceAllString(said, ""))
		if line != nil && a.State().Unheard(a.Work) == nil {
			if advice, err = a.block("", line[1]); err != nil {
				return err
			}
		} else if advice == "" {
			return a.claim(ctx, "", said)
		}
		advised := contracts.AgentAdvised{}
		if advised.Text, err = a.Blobs.PutText(ctx, advice); err != nil {
			return err
		}
		if err := a.Emit(ctx, advised); err != nil {
			return err
		}
	}
	return worker.Stopf(contracts.Blocked, "%s was sent back %d times without reaching the gate",
		v.program.Name, maxRounds)
}

const brokenReply = "Your last reply broke off, so nothing was submitted. Go on with the task."

var (
	blockedLine = lazy.Regexp(`(?ms)^(?:#+ )?[*_]*BLOCKED[*_]*:[*_]*(.*)`)
	// notBlocked is that line in a status report that has nothing to put there.
	notBlocked = lazy.Regexp(`(?im)^.*BLOCKED\W*(none|nothing|no|n/a)\W*$`)
)

// converse has the program go on with its conversation if it can, and else start one. It returns its last words.
func (v *visit) converse(ctx context.Context) (said string, err error) {
	if _, err := agent.Tell(ctx, v.Job); err != nil {
		return "", err
	}
	news, err := v.news(ctx)
	if err != nil {
		return "", err
	}
	if v.program.Resume != "" && v.State().Task(v.Task).Session != "" {
		said, err = v.run(ctx, v.program.Resume, news)
		if !errors.As(err, new(*noStart)) {
			return said, err
		}
	}
	brief, err := v.brief(ctx, guestIntro)
	skills, noSkills := skill.Prompt(ctx, v.Blobs, v.State().Skills, contracts.Executor)
	opening, noOpening := v.opening(ctx)
	if err = errors.Join(err, noSkills, noOpening); err != nil {
		return "", err
	}
	before := agent.Section("You have worked on this before, and the files have your changes", news)
	said, err = v.run(ctx, v.program.Command, brief+skills+agent.Section("Your task", opening)+before)
	if failure, ok := errors.AsType[*noStart](err); ok {
		return "", cmp.Or(v.step(ctx, nil), worker.Stopf(contracts.Failed, "%v", failure))
	}
	return said, err
}

// news returns what has been said to the executor since it last spoke.
func (v *visit) news(ctx context.Context) (string, error) {
	thread := v.State().Job(v.Work).Thread
	var news []string
	for _, entry := range thread {
		switch p := entry.(type) {
		case contracts.ModelReplied:
			news = nil
		case contracts.WorkStopped:
			news = append(news, agent.Resumed(p))
		case contracts.AgentAdvised:
			said, err := v.Blobs.GetText(ctx, p.Text)
			news = append(news, said)
			if err != nil {
				return "", err
			}
		}
	}
	if news == nil && len(thread) > 0 {
		return "r1 was restarted. " + freshWorkspace + " Go on with the task.", nil
	}
	return strings.Join(news, "\n\n"), nil
}

// noStart is a program that failed before it asked its model anything.
type noStart struct{ error }

// run runs the program once. Every process that it started is dead when this returns.
func (v *visit) run(parent context.Context, script, prompt string) (said string, err error) {
	if err := v.BeforeTurn(parent); err != nil {
		return "", err
	}
	ctx, abort := context.WithCancelCause(parent)
	defer abort(nil)
	relay := agent.NewRelay(ctx, v.Job, hosted.IsBuiltIn(v.program.Name))
	relay.Step, relay.Abort = v.step, abort
	v.saved = time.Now()
	env, stop, err := v.connect(ctx, relay, prompt)
	if err != nil {
		return "", err
	}
	output := text.Capture{Limit: 1200}
	script = `mkdir -p "$R1_SESSION"; exec <"$R1_PROMPT"` + "\n" + script
	result, err := v.space.Run(ctx, sandbox.Command{Script: script, Env: env, Output: &output})
	v.space.Quiet()
	stop()
	calls, said := relay.Outcome()
	v.brokeOff = relay.BrokeOff()
	err = cmp.Or(context.Cause(ctx), err)
	if parent.Err() != nil || v.behind || errors.Is(err, mission.ErrStale) || errors.As(err, new(*sandbox.ExcessError)) {
		return "", err
	}
	failure := fmt.Errorf("%s exited %d: %s", v.program.Name, result.Exit, strings.TrimSpace(text.Plain(output.String())))
	if result.Exit != 0 && calls == 0 {
		return "", &noStart{failure}
	}
	if result.Exit != 0 && err == nil {
		err = failure
	}
	v.saved = time.Time{}
	if calls == 0 {
		said = output.String()
	}
	if unsaved := v.step(parent, nil); unsaved != nil { // The files are saved however the program ended.
		return said, unsaved
	}
	return said, err
}

// connect serves the relay in the sandbox, and returns the variables that the program is started with.
func (v *visit) connect(ctx context.Context, relay *agent.Relay, prompt string) (env []string, stop func(), err error) {
	err = v.space.Start(ctx)
	if down, ok := errors.AsType[*workspace.ServiceError](err); ok {
		prompt += fmt.Sprintf("\n\n[Going on although %v]", down)
	} else if err != nil {
		return nil, nil, err
	}
	model := v.State().Spec.Models.Implementer
	upstream, err := v.Forward(model.Name)
	if err != nil {
		return nil, nil, worker.Stopf(contracts.Failed, "%v", err)
	}
	if err := os.WriteFile(filepath.Join(v.space.Host.Tools, "prompt"), []byte(prompt+"\n"), 0o644); err != nil {
		return nil, nil, err
	}
	listener, err := v.space.Listen()
	if err != nil {
		return nil, nil, err
	}
	server := &http.Server{Handler: relay, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // It ends when it is closed.
	provider, base := llm.Owner(model.Name), "http://"+listener.Addr().String()
	if provider == "openai" {
		base += "/v1"
	}
	return []string{
		strings.ToUpper(provider) + "_BASE_URL=" + base, upstream.KeyVariable + "=" + relay.Key,
		"R1_PROVIDER=" + provider, "R1_MODEL=" + llm.Name(model.Name),
		fmt.Sprint("R1_CONTEXT_WINDOW=", model.Window), fmt.Sprint("R1_MAX_OUTPUT=", min(model.MaxOutput, model.Window/4)),
		"R1_PROMPT=" + v.space.Inside.Tools + "/prompt", "R1_SESSION=" + v.space.Inside.Home + "/" + sessionFolder,
	}, func() { server.Close() }, nil
}

// step commits the results of the program's calls together with the workspace, and now and then its session.
func (v *visit) step(ctx context.Context, results []llm.Part) (err error) {
	defer func() { v.behind = err != nil }()
	out, err := v.withSnapshot(ctx, agent.Output{})
	if err != nil {
		return err
	}
	switch {
	case results != nil:
	case out.Snapshot != nil:
		results = []llm.Part{{Text: "[The files have changed.]"}}
	case out.History != "":
		results = []llm.Part{{Text: "[git's records have changed.]"}}
	case out.LeftOut != nil:
		results = []llm.Part{{Text: "[What is left out of the result has changed.]"}}
	}
	for i, result := range results {
		done := contracts.ToolFinished{Call: text.Head(result.ID, 200), IsError: result.IsError}
		if i == len(results)-1 {
			done.Snapshot, done.History, done.LeftOut = out.Snapshot, out.History, out.LeftOut
		}
		if done.Output, err = v.Blobs.PutText(ctx, text.Plain(result.Text)); err != nil {
			return err
		}
		if err := v.Emit(ctx, done); err != nil {
			return err
		}
	}
	if v.program.Resume == "" || time.Since(v.saved) < saveEvery {
		return nil
	}
	v.saved = time.Now()
	session, err := parcel.Save(ctx, v.Blobs, v.space.Host.Home, sessionFolder, nil)
	if err != nil || session == "" {
		return err
	}
	return v.Emit(ctx, contracts.SessionSaved{Session: session})
}
