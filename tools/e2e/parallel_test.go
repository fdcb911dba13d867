package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/scripted"
)

var taskName = regexp.MustCompile(`Your task is ([^.]+)\.`)

// eachTask has every task run a command, with $T for its ID.
func eachTask(command string) scripted.Script {
	return func(r scripted.Request) scripted.Reply {
		return turns(bash(strings.ReplaceAll(command, "$T", taskName.FindStringSubmatch(r.Text())[1])), done)(r)
	}
}

func TestTheNextModelTakesOverFromOneThatIsDown(t *testing.T) {
	w := newWorld(t, answerProject, func(r scripted.Request) scripted.Reply {
		if strings.HasPrefix(r.Model, "claude") && r.Turn() > 0 {
			return scripted.Reply{Status: 529, Error: "Overloaded", RetryAfter: "0.01"}
		}
		return turns(scripted.Reply{Parts: []llm.Part{{Kind: llm.Thinking, Text: "Hmm", Signature: "sig"}}}.And(fix), done)(r)
	})
	r := w.ends(contracts.Verified, simple("--fallback", "openai-responses/gpt-5.5")...)
	w.contains(r.stderr, "is down, so openai-responses/gpt-5.5 takes over")
	w.contains(w.shownReceipt(r), "openai-responses/gpt-5.5 as executor main: 1 call", "it was down")
	w.exits(0, "replay", r.Mission)
}
