package llm

// Tokens estimates the size of a text, erring high for prose and code: three
// bytes a token. Providers report the true count only after a call.
func Tokens(text string) int { return (len(text) + 2) / 3 }

// framing is what a provider adds around each part or tool.
const framing = 8

// Tokens estimates the size of a message.
func (m Message) Tokens() (n int) {
	for _, p := range m.Parts {
		n += framing + Tokens(p.Text)
	}
	return n
}

// Tokens estimates the size of a prompt.
func (r Request) Tokens() int {
	n := Tokens(r.System)
	for _, t := range r.Tools {
		n += framing + Tokens(t.Description) + Tokens(string(t.Schema))
	}
	for _, m := range r.Messages {
		n += m.Tokens()
	}
	return n
}

// Meter estimates what a server did not report, since it has still done the work. A reply that is not whole may have
// gone on past its last count.
func (r *Reply) Meter(req Request, whole bool) {
	if r.Usage.Prompt() == 0 {
		r.Usage.Input = req.Tokens()
	}
	if r.Usage.Output == 0 || !whole {
		r.Usage.Output = max(r.Usage.Output, r.Message.Tokens())
	}
}
