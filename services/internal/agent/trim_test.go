package agent

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
)

func request(v view, turns []turn) (llm.Request, contracts.Digest) {
	req := llm.Request{Messages: []llm.Message{{Parts: []llm.Part{{Kind: llm.Text, Text: "task"}}}}}
	digest := v.render(&req, "model", turns)
	return req, digest
}

func TestTrimmedThreadFitsAndSeldomMoves(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 2))
		room := 2000 << seed
		var turns []turn
		views := map[view]bool{}
		for n := range 50 {
			next := turn{}
			for i := range 1 + random.IntN(3) {
				id := fmt.Sprint(n, "-", i)
				next.reply.Parts = append(next.reply.Parts,
					llm.Part{Kind: llm.Call, ID: id, Text: `{"content":"` + strings.Repeat("x", random.IntN(300)) + `"}`})
				next.results = append(next.results,
					llm.Part{Kind: llm.Result, ID: id, Text: strings.Repeat("y", random.IntN(6000))})
			}
			turns = append(turns, next)
			v := new(fitter).fit(turns, room)
			req, _ := request(v, turns)
			views[v] = true
			if req.Tokens() > room+60 || len(req.Messages) < 3 {
				t.Fatalf("seed %d, turn %d: %d tokens in %d messages, with room for %d", seed, n, req.Tokens(),
					len(req.Messages), room)
			}
		}
		if room >= 64000 && len(views) > 6 {
			t.Errorf("seed %d: the prompt's start changed %d times in 50 turns", seed, len(views))
		}
	}
}

func TestStubsLeaveRoomForRecentTurns(t *testing.T) {
	var turns []turn
	var f fitter
	for n := range 300 {
		call := llm.Part{Kind: llm.Call, ID: fmt.Sprint(n), Text: `{"command":"` + strings.Repeat("x", 200) + `"}`}
		turns = append(turns,
			turn{
				reply:   llm.Message{Parts: []llm.Part{call}},
				results: []llm.Part{{Kind: llm.Result, ID: call.ID, Text: strings.Repeat("y", 4500)}},
			})
		if v := f.fit(turns, 22000); len(turns)-v.stubbed < min(len(turns), 4) {
			t.Fatalf("turn %d: only the last %d are whole", n, len(turns)-v.stubbed)
		}
	}
}

func TestSignedThinkingGoesBackOnlyUnderItsOwnPrompt(t *testing.T) {
	for signature, want := range map[string]string{
		"sig": "hm,,,", "": "hm,hm, ,", `[{"format":"google-gemini-v1"}]`: "hm,hm, ,",
	} {
		turns := []turn{
			{
				model: "model",
				reply: llm.Message{
					Parts: []llm.Part{{Kind: llm.Thinking, Text: "hm", Signature: signature}, {Kind: llm.Text, Text: "hi"}},
				},
				advice: []string{"go on"},
			},
		}
		_, turns[0].prompt = request(view{limit: 1000}, turns)
		var got []string
		for i, v := range []view{{limit: 1000}, {limit: 2000}, {limit: 1000, stubbed: 1}, {limit: 2000}} {
			if i == 3 {
				turns[0].model = "another"
			}
			req, _ := request(v, turns)
			got = append(got, req.Messages[1].Join(llm.Thinking))
		}
		if strings.Join(got, ",") != want {
			t.Errorf("signature %q: under the same prompt, another, as a stub and to another model: %q", signature, got)
		}
	}
}
