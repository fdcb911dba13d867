package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/r1/r1/libs/llm"
)

// Reader gathers a reply from the events of its stream, or from its whole body.
type Reader struct {
	protocol Protocol
	reply    llm.Reply
	parts    []*part
	open     map[int]*part
	// failure is the provider's account of an error, or what it sent that is no JSON.
	failure        string
	refused, ended bool
	// oddReason is a reason for the reply's end that r1 does not know.
	oddReason string
	// spoke is true once any text has arrived.
	spoke bool
	// details are OpenRouter's account of the reasoning.
	details []reasoningDetail
}

// part is one that is still arriving. Its Text stands if nothing is streamed.
type part struct {
	llm.Part
	streamed strings.Builder
}

func (p *part) text() string { return cmp.Or(p.streamed.String(), p.Text) }

func (p *part) write(text string) int {
	p.streamed.WriteString(text)
	return len(text)
}

// Reader returns a Reader for one reply.
func (p Protocol) Reader() *Reader { return &Reader{protocol: p, open: map[int]*part{}} }

// Reply returns what has arrived, without the parts that are empty or of a kind that r1 does not use. Its Stop is empty
// until it is whole.
func (r *Reader) Reply() llm.Reply {
	reply := r.reply
	reply.Message.FromModel = true
	if r.refused && reply.Stop != "" {
		reply.Stop = llm.StopRefusal
	}
	if r.details != nil {
		details, _ := json.Marshal(r.details) // They were decoded from JSON.
		r.parts[0].Name, r.parts[0].Signature = Reasoning, string(details)
	}
	for _, p := range r.parts {
		p.Text = p.text()
		if p.Kind == llm.Call || p.Kind != "" && p.Text+p.Signature != "" {
			reply.Message.Parts = append(reply.Message.Parts, p.Part)
		}
	}
	return reply
}

// Metered is Reply, with an estimate of what the server used and did not report. One that failed before it wrote
// anything is taken at its word.
func (r *Reader) Metered(req llm.Request, whole bool) llm.Reply {
	reply := r.Reply()
	if r.failure == "" || r.spoke || reply.Message.Parts != nil {
		reply.Meter(req, whole)
	}
	return reply
}

func (r *Reader) start(index int, p llm.Part) *part {
	r.open[index] = &part{Part: p}
	r.parts = append(r.parts, r.open[index])
	return r.open[index]
}

// add takes an event's data or a whole body, and returns about how much text it carried, and at least 1.
func (r *Reader) add(data []byte) int {
	var e struct {
		Type  string
		Error json.RawMessage
		Usage usage
	}
	err := json.Unmarshal(data, &e) // Of an event in a newer shape, what can be read will do.
	if errors.As(err, new(*json.SyntaxError)) || e.Type == "error" || len(e.Error) > len("null") {
		r.failure, r.ended = string(data), true
	}
	r.count(e.Usage)
	size := 0
	switch r.protocol {
	case Messages:
		size = r.message(data)
	case Chat:
		size = r.chat(data)
	default:
		size = r.response(data)
	}
	r.spoke = r.spoke || size > 0
	return 1 + size
}
