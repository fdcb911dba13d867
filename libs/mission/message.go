package mission

import (
	"cmp"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
)

// CommitMessage returns the message for a task's commit. The executor's
// summary supplies the subject only if its first line reads like one.
func (s *State) CommitMessage(t contracts.Task, summary string) string {
	const maxSubject, maxBody = 72, 8000
	subject, body, _ := strings.Cut(summary, "\n")
	if len(subject) > maxSubject || len(strings.Fields(subject)) < 3 {
		subject, _, _ = strings.Cut(strings.TrimSpace(t.Goal.Preview), "\n")
		body = summary
	}
	paragraphs := []string{text.Line(subject, maxSubject)}
	body = strings.TrimSpace(text.Head(body, maxBody))
	if body != "" {
		paragraphs = append(paragraphs, body)
	}
	return strings.Join(append(paragraphs, "R1-Mission: "+s.ID), "\n\n")
}

// SquashMessage returns the message for one commit that holds all the accepted tasks.
func (s *State) SquashMessage() string {
	if len(s.Tasks) == 1 {
		return s.CommitMessage(s.Tasks[0].Task, s.Tasks[0].Summary.Preview) + "\n"
	}
	summary := "\n"
	for _, t := range s.Tasks {
		if t.Accepted && !t.Dropped && t.Redoes == "" {
			summary += "- " + text.Line(text.FirstLine(cmp.Or(t.Summary.Preview, t.Goal.Preview)), 100) + "\n"
		}
	}
	return s.CommitMessage(contracts.Task{Goal: s.Spec.Goal}, summary) + "\n"
}
