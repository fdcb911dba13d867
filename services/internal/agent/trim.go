package agent

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/text"
)

// Bytes kept of a trimmed turn's outputs, and of what r1 told the model.
const (
	stubOutput = 120
	stubAdvice = 800
)

// view says how a thread is cut to fit a context window: the oldest turns are
// dropped, the next are cut to stubs, and the rest have a limit on each text.
type view struct{ dropped, stubbed, limit int }

// fitter works out the view that keeps a thread within some room. It cuts deep and seldom, because every cut
// costs the provider's prompt cache. It remembers the turns that can no longer change, so a late step costs no more
// than an early one.
type fitter struct {
	view
	// All are in tokens, and whole has the size of each turn so far.
	room, total, stubs int
	whole              []int
}

func (f *fitter) add(turns []turn) {
	i := len(f.whole)
	f.whole = append(f.whole, turns[i].tokens(f.limit, f.limit))
	f.total += f.whole[i]
	if f.total <= f.room {
		return
	}
	for f.total > f.room*2/3 && f.dropped < i {
		switch {
		case f.stubbed < i && f.stubs <= f.room/4: // More stubs than that would crowd out the recent turns.
			stub := turns[f.stubbed].tokens(stubOutput, stubAdvice)
			f.total += stub - f.whole[f.stubbed]
			f.stubs += stub
			f.stubbed++
		case f.stubs > f.room/4 || f.total > f.room:
			stub := turns[f.dropped].tokens(stubOutput, stubAdvice)
			f.total -= stub
			f.stubs -= stub
			f.dropped++
		default:
			return
		}
	}
}

func (f *fitter) fit(turns []turn, room int) view {
	if f.room != room || f.limit == 0 {
		// A text of room bytes takes a third of the room.
		*f = fitter{room: room, view: view{limit: max(room, 4*stubOutput)}}
	}
	for len(f.whole) < len(turns)-1 {
		f.add(turns)
	}
	withLast := *f
	if len(turns) > 0 {
		withLast.add(turns)
	}
	v, total := withLast.view, withLast.total
	for last := len(turns) - 1; total > room && last >= 0 && v.limit > stubOutput; { // One turn with many large results.
		v.limit /= 2
		total = turns[last].tokens(v.limit, v.limit)
	}
	return v
}

func (t turn) tokens(output, advice int) int {
	reply, answer := t.cut(output, advice, func(llm.Part) bool { return true })
	return reply.Tokens() + answer.Tokens()
}

// bound reports whether thinking is accepted back only after the very prompt that led to it. Other thinking must go
// back whatever is cut.
func bound(p llm.Part) bool {
	return p.Kind == llm.Redacted || p.Signature != "" && !strings.Contains(p.Signature, `"format":"google`)
}

// cut returns a turn's two messages, with each text held to a limit, and the thinking that it is told to keep.
func (t turn) cut(output, advice int, keep func(llm.Part) bool) (reply, answer llm.Message) {
	reply.FromModel = true
	for _, p := range t.reply.Parts {
		switch p.Kind {
		case llm.Thinking, llm.Redacted:
			if !keep(p) || output == stubOutput && bound(p) {
				continue
			}
			if output == stubOutput {
				p.Text = " "
			}
		case llm.Call:
			p.Text = cutArguments(p.Text, output)
		default:
			p.Text = text.Ends(p.Text, advice)
			if strings.TrimSpace(p.Text) == "" {
				continue
			}
		}
		reply.Parts = append(reply.Parts, p)
	}
	if t.empty() {
		reply.Parts = []llm.Part{{Kind: llm.Text, Text: "(empty reply)"}}
	}
	for _, p := range t.results {
		p.Text = text.Ends(p.Text, output)
		answer.Parts = append(answer.Parts, p)
	}
	for _, said := range t.advice {
		answer.Parts = append(answer.Parts, llm.Part{Kind: llm.Text, Text: text.Ends(said, advice)})
	}
	return reply, answer
}

// cutArguments shortens the long strings of a call, and leaves it valid JSON.
func cutArguments(arguments string, limit int) string {
	var fields map[string]json.RawMessage
	if len(arguments) <= limit {
		return arguments
	}
	if json.Unmarshal([]byte(arguments), &fields) != nil {
		return "{}"
	}
	for key, raw := range fields {
		var value string
		if json.Unmarshal(raw, &value) == nil {
			fields[key], _ = json.Marshal(text.Ends(value, limit))
		}
	}
	short, _ := json.Marshal(fields)
	return string(short)
}

// render adds a thread to a request, and returns the digest of the view. Thinking goes back only to its own model.
func (v view) render(req *llm.Request, model string, turns []turn) contracts.Digest {
	opening := &req.Messages[0]
	if v.dropped > 0 {
		opening.Parts = append(opening.Parts, llm.Part{Kind: llm.Text, Text: fmt.Sprintf(
			"[Your first %s no longer fit the context window. The files still hold that work.]", text.Count(v.dropped, "turn"))})
	}
	digest := contracts.DigestOf(fmt.Append(nil, model, req.System, opening.Parts, v))
	for i := v.dropped; i < len(turns); i++ {
		output, advice := v.limit, v.limit
		if i < v.stubbed {
			output, advice = stubOutput, stubAdvice
		}
		keep := func(p llm.Part) bool { return turns[i].prompt == digest || turns[i].model == model && !bound(p) }
		reply, answer := turns[i].cut(output, advice, keep)
		req.Messages = append(req.Messages, reply, answer)
	}
	return digest
}
