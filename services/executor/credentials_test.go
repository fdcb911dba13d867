package executor_test

import (
	"fmt"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/host/hosttest"
)

// lend grants a mission some of the host's variables.
func lend(variables ...string) hosttest.Option {
	return func(s *contracts.Submission) { s.Env = variables }
}

const apiKey = "API_KEY=guess-4-key"

func TestACredentialInACommitIsNotStored(t *testing.T) {
	t.Parallel()
	stage := scripted.Bash("echo $API_TOKEN > token; git add token; rm token")
	h := hosttest.New(t, answerProject, scripted.Turns(stage, fix, done), "API_TOKEN=k7Qw9zX2mP4vL8nR3tY6")
	m := h.Ends(contracts.Verified, fixAnswer, lend("API_TOKEN"))
	h.Contains(h.Model.Heard(1), "cannot keep your commits")
	hosttest.Equal(t, "the saved history", string(h.Blob(firstStep(h, m).History)), "")
}

func TestACallThatHoldsACredentialIsNotRunRewritten(t *testing.T) {
	t.Parallel()
	executor := scripted.Turns(
		scripted.Bash("echo 42 > answer.txt; echo guess-4-key > new.txt"),
		scripted.Bash("echo 42 > answer.txt; echo us-east-1 > region"),
		done)
	h := hosttest.New(t, answerProject, executor, apiKey, "AWS_REGION=us-east-1")
	m := h.Ends(contracts.Verified, fixAnswer, lend("API_KEY", "AWS_REGION"))
	h.Contains(h.Model.Heard(1), "Not run: [redacted API_KEY] stands for a credential")
	hosttest.Equal(t, "the change", h.Changed(m), "answer.txt region")
	hosttest.Equal(t, "the region", h.File(m, "region"), "us-east-1\n")
}

func TestASettingThatTheContractShowsIsNoCredential(t *testing.T) {
	t.Parallel()
	executor := scripted.Turns(scripted.Bash(`echo "$GREETING $ODD"; echo Europe/London > zone`), fix, done)
	h := hosttest.New(t, answerProject, executor, "GREETING=hello-world", "ODD=not-shown-1", "TZ=Europe/London", apiKey)
	h.Home.Env = append(h.Home.Env, "BUILD="+h.Git("rev-parse", "HEAD"))
	h.Missions = h.Home.PersonalGateway().As(access.Administrator(hosttest.Operator))
	const greets = `{goal: Fix it, checks: [sh check.sh, 'test "$GREETING" = hello-world']}`
	m := h.Ends(contracts.Verified, greets, lend("GREETING", "ODD", "TZ", "BUILD"))
	hosttest.Equal(t, "what the agent saw", h.Model.Heard(1), "hello-world [redacted ODD]\n")
	hosttest.Equal(t, "the zone", h.File(m, "zone"), "Europe/London\n")

	_, err := h.TrySubmit(`{goal: Fix it, checks: ['test "$API_KEY" = guess-4-key']}`, lend("API_KEY"))
	h.Contains(fmt.Sprint(err), "holds a credential")
}

func TestEndingATurnSubmitsNothingWhileAFileIsWithheld(t *testing.T) {
	t.Parallel()
	finished := scripted.Say("Finished.")
	executor := scripted.Turns(
		scripted.Bash("echo 42 > answer.txt; echo $API_KEY > copy"), finished, finished,
		scripted.Bash("rm copy"), done)
	h := hosttest.New(t, answerProject, executor, apiKey)
	h.Ends(contracts.Verified, fixAnswer, lend("API_KEY"))
	h.Contains(h.Model.Heard(3), "Not submitted", "copy")
}
