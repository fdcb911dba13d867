// Package author has a model draft a deterministic skill, and mend it until the analyzer accepts it.
package author

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/prove"
	"github.com/r1/r1/libs/skill/run/effect"
	"github.com/r1/r1/libs/text"
)

// Order says what to draft.
type Order struct {
	// Guide tells the model how, and Wanted what.
	Guide, Wanted string
	// Name is the skill's ID, if the model is not to choose it. Parent is the skill that it comes from, if any.
	Name, Parent string
	// Amends is true if the parent is itself deterministic.
	Amends   bool
	Analyzer prove.Analyzer
	Model    effect.Model
	USD      float64
	// Tried is told of each attempt.
	Tried func(attempt int, result *prove.Result)
}

// Draft is the last attempt, and what they all cost.
type Draft struct {
	Source []byte
	*prove.Result
	Attempts int
	Cost     contracts.Cost
}

// File is the name of a draft's IR.
const File = "skill.r1.json"

const maxAttempts = 5

// Write returns a draft. With an error, it is one that does not compile, or none.
func (o Order) Write(ctx context.Context, now time.Time) (d Draft, err error) {
	say := func(fromModel bool, s string) llm.Message {
		return llm.Message{FromModel: fromModel, Parts: []llm.Part{{Kind: llm.Text, Text: s}}}
	}
	req := llm.Request{System: o.Guide, Messages: []llm.Message{say(false, o.Wanted)}}
	for d.Attempts < maxAttempts {
		reply, cost, err := o.Model.Ask(ctx, req, o.USD-d.Cost.USD)
		d.Cost.USD, d.Cost.Usage = d.Cost.USD+cost.USD, d.Cost.Add(cost.Usage)
		if err != nil {
			return d, err
		}
		d.Attempts++
		d.Source = o.stamp(effect.Object(reply), now)
		d.Result = o.Analyzer.Compile(ctx, prove.Source{Path: File, Text: d.Source, Read: noFile})
		o.Tried(d.Attempts, d.Result)
		if d.Program != nil {
			return d, nil
		}
		advice := "The analyzer refuses it. Mend all of this, and answer with the whole skill again.\n\n" +
			text.Head(d.Err().Error(), 12_000)
		req.Messages = append(req.Messages[:1], say(true, reply+"\n"), say(false, advice))
	}
	return d, errors.Join(fmt.Errorf("%w after %d attempts", ErrRefused, maxAttempts), d.Err())
}

// ErrRefused means that the model never wrote a skill which compiles.
var ErrRefused = errors.New("the draft still does not compile")

// stamp writes the lineage, which is never the model's to state.
func (o Order) stamp(reply string, now time.Time) []byte {
	v, _ := graph.Decode([]byte(reply))
	skill, ok := v.(graph.Record)
	if !ok {
		return []byte(reply)
	}
	lineage := graph.Lineage{
		Kind: "llm-authored", AuthoredAt: now.UTC().Format(time.RFC3339), Stance: "drafted by " + o.Model.Name,
		Parent: o.Parent, Constitution: string(o.Analyzer.Constitution.Hash()), Analyzer: prove.Version,
	}
	if o.Amends {
		lineage.Kind = "llm-amended"
	}
	skill["lineage"], skill["authors"] = lineage, []string{o.Model.Name}
	if o.Name != "" {
		skill["skill_id"] = o.Name
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, graph.Encode(skill), "", "  ") // It has just been encoded.
	return append(indented.Bytes(), '\n')
}

func noFile(name string) ([]byte, error) {
	return nil, &fs.PathError{Op: "a draft has no file beside it, such as", Path: name, Err: fs.ErrNotExist}
}
