package graph

import (
	"errors"
	"fmt"
	"strings"
)

// Words splits a command into its arguments. Only its literal text is split, at
// spaces outside quotes. A computed part stays within one argument, whatever it holds.
func Words(command *Expr) (words []*Expr, err error) {
	switch command.Kind {
	case ListExpr:
		return command.Items, nil
	case Literal:
		if v, _ := Decode(command.Value); v != nil {
			if list, ok := v.(List); ok {
				for _, item := range list {
					words = append(words, literal(Show(item)))
				}
				return words, nil
			}
		}
	}
	var s splitter
	s.take(command)
	s.end()
	if s.err == nil && s.quote != 0 {
		s.err = errors.New("a quotation mark is not closed")
	}
	return s.words, s.err
}

func literal(text string) *Expr { return &Expr{Kind: Literal, Value: Encode(text)} }

type splitter struct {
	words []*Expr
	// word is nil between words, and text is the end of it.
	word  *Expr
	text  strings.Builder
	quote rune
	err   error
}

func (s *splitter) begin() {
	if s.word == nil {
		s.word = &Expr{Kind: Interp}
	}
}

func (s *splitter) flush() {
	s.word.Parts = append(s.word.Parts, literal(s.text.String()))
	s.text.Reset()
}

func (s *splitter) end() {
	if s.word != nil {
		s.flush()
		s.words, s.word = append(s.words, s.word), nil
	}
}

func (s *splitter) take(e *Expr) {
	if e != nil && e.Kind == Interp {
		for _, part := range e.Parts {
			s.take(part)
		}
		return
	}
	text, fixed := e.Text()
	if !fixed {
		s.begin()
		s.flush()
		s.word.Parts = append(s.word.Parts, e)
	}
	for _, c := range text {
		switch {
		case c == s.quote && c != 0:
			s.quote = 0
		case s.quote == 0 && (c == '\'' || c == '"'):
			s.begin()
			s.quote = c
		case s.quote == 0 && (c == ' ' || c == '\t'):
			s.end()
		case s.quote == 0 && strings.ContainsRune("|&;<>$`\n", c):
			s.err = fmt.Errorf("%q is shell syntax, and no shell reads the command", c)
		default:
			s.begin()
			s.text.WriteRune(c)
		}
	}
}
