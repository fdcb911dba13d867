package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/llm/scripted"
)

// TestStories runs the stories in testdata/script. Each starts in a repository, project, whose one commit holds
// answerProject and the story's own files under project/. Beside testscript's commands, a story has these:
//
//	r1 ARG...          runs r1, which must succeed
//	exits CODE r1 ...  runs r1, and requires an exit code
//	model FILE         starts a model that gives the replies in a file, one a line, as parseReply reads them
//	asked N            requires the number of requests that the model has had
//	heard N            prints what the model was told after its nth reply
//	prompt             prints the whole of the last prompt
//	remember NAME      sets $NAME to that field of the JSON just printed, as in "remember mission"
//	commit             commits all that has changed
//	[!] running TEXT   requires a process with a text in its command line
func TestStories(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/script",
		Setup: setUpStory,
		Cmds: map[string]func(ts *testscript.TestScript, negated bool, args []string){
			"r1":       plain(func(ts *testscript.TestScript, args []string) { runInStory(ts, "0", "r1", args) }),
			"exits":    plain(func(ts *testscript.TestScript, args []string) { runInStory(ts, args[0], args[1], args[2:]) }),
			"model":    plain(startModel),
			"asked":    plain(requireAsked),
			"heard":    plain(printHeard),
			"prompt":   plain(printPrompt),
			"remember": plain(remember),
			"commit":   plain(commitAll),
			"running":  requireRunning,
		},
	})
}

// plain is for a command that cannot be negated.
func plain(command func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		command(ts, args)
	}
}

// story holds what a story's commands share.
type story struct{ model *scripted.Server }

func storyOf(ts *testscript.TestScript) *story { return ts.Value(story{}).(*story) }

func setUpStory(env *testscript.Env) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	env.Values[story{}] = &story{}
	env.Cd = env.WorkDir + "/project"
	env.Vars = append(env.Vars, machineEnv(env.WorkDir)...)
	env.Setenv("PATH", env.WorkDir+"/bin:"+os.Getenv("PATH"))
	content := files{".gitconfig": gitConfig}
	for name, text := range answerProject {
		content["project/"+name] = text
	}
	for name, text := range content {
		if err := disk.Write(filepath.Join(env.WorkDir, name), []byte(text)); err != nil {
			return err
		}
	}
	const script = `mkdir ../bin; ln -s "$0" ../bin/r1; git init -q -b main; git add -A; git commit -q -m Start`
	start := exec.Command("sh", "-ec", script, self)
	start.Dir, start.Env = env.Cd, env.Vars
	if out, err := start.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

func runInStory(ts *testscript.TestScript, want, program string, args []string) {
	code := 0
	err := ts.Exec(program, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != want || crashed(ts.ReadFile("stderr")) {
		ts.Fatalf("the exit code is %d, want %s and no crash", code, want)
	}
}

// parseReply reads "fix", which makes the answer 42, or one of these with some text: bash, done, blocked or say.
func parseReply(ts *testscript.TestScript, line string) scripted.Reply {
	kind, text, _ := strings.Cut(strings.TrimSpace(line), " ")
	switch kind {
	case "fix":
		return fix
	case "bash":
		return scripted.Bash(text)
	case "done":
		return scripted.Done(text)
	case "blocked":
		return scripted.Blocked(text)
	case "say":
		return scripted.Say(text)
	}
	ts.Fatalf("%q is not a reply", line)
	return scripted.Reply{}
}

func startModel(ts *testscript.TestScript, args []string) {
	var replies []scripted.Reply
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		replies = append(replies, parseReply(ts, line))
	}
	model := scripted.Start(turns(replies...))
	ts.Defer(model.Close)
	storyOf(ts).model = model
	for _, variable := range model.Env() {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}

func requireAsked(ts *testscript.TestScript, args []string) {
	if got := len(storyOf(ts).model.Requests()); strconv.Itoa(got) != args[0] {
		ts.Fatalf("the model has had %d requests", got)
	}
}

func printHeard(ts *testscript.TestScript, args []string) {
	n, err := strconv.Atoi(args[0])
	ts.Check(err)
	fmt.Fprint(ts.Stdout(), storyOf(ts).model.Heard(n))
}

func printPrompt(ts *testscript.TestScript, _ []string) {
	requests := storyOf(ts).model.Requests()
	fmt.Fprint(ts.Stdout(), requests[len(requests)-1].Text())
}

func remember(ts *testscript.TestScript, args []string) {
	var fields map[string]any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &fields))
	for _, name := range args {
		value, _ := fields[name].(string)
		if value == "" {
			ts.Fatalf("the output has no %s", name)
		}
		ts.Setenv(name, value)
	}
}

func commitAll(ts *testscript.TestScript, _ []string) {
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", "Change"))
}

func requireRunning(ts *testscript.TestScript, negated bool, args []string) {
	if found := running(args[0]); found == negated {
		ts.Fatalf("a process is running: %v", found)
	}
}
