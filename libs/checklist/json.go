package checklist

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// name is an ID that may be written as a number.
type name string

func (n *name) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*string)(n)); err != nil {
		return json.Unmarshal(data, (*json.Number)(n))
	}
	return nil
}

// entry is one of R1's tasks or Ralph's stories.
type entry struct {
	ID                 name
	Title, Description string
	Dependencies       []name
	Files              []string
	Status             json.RawMessage

	AcceptanceCriteria []string
	Priority           json.RawMessage
	Passes             bool
	Notes              string
}

func (e entry) rank() (n float64) {
	_ = json.Unmarshal(e.Priority, &n) // A priority in words leaves the order as it is.
	return n
}

func parseJSON(path, content string) (Plan, error) {
	var file struct {
		Description        string
		Tasks, UserStories []entry
	}
	if err := json.Unmarshal([]byte(content), &file); err != nil {
		offset := int64(0)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = syntax.Offset
			err = fmt.Errorf("%w; save it as plain JSON, with no code fence, comment or last comma", err)
		} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			offset = wrong.Offset
			field := cmp.Or(wrong.Field, "the plan")
			err = fmt.Errorf("%s cannot be a %s; a plan is an object with tasks or userStories", field, wrong.Value)
		}
		return Plan{}, fmt.Errorf("%s:%d: %w", path, 1+strings.Count(content[:min(int(offset), len(content))], "\n"), err)
	}
	slices.SortStableFunc(file.UserStories, func(a, b entry) int { return cmp.Compare(a.rank(), b.rank()) })
	p := Plan{Title: file.Description, Ordered: len(file.Tasks) == 0}
	for i, e := range slices.Concat(file.Tasks, file.UserStories) {
		item := Item{Label: string(e.ID), Text: cmp.Or(e.Title, e.Description), Files: e.Files}
		item.PutOff = putOff.MatchString(e.Notes)
		item.Ticked = e.Passes || slices.Contains([]string{`"done"`, `"completed"`}, string(e.Status))
		if strings.TrimSpace(item.Text) == "" {
			return Plan{}, fmt.Errorf("%s: item %d has no description", path, i+1)
		}
		if e.Title != "" {
			item.Detail = e.Description
		}
		for _, criterion := range e.AcceptanceCriteria {
			item.Detail += "\n- " + criterion
		}
		for _, other := range e.Dependencies {
			item.After = append(item.After, string(other))
		}
		if item.Files == nil {
			item.Files = filesIn(item.Text)
		}
		p.Items = append(p.Items, item)
	}
	return p, nil
}
