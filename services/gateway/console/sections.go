package console

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/narrate"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/receipt/envelope"
	"github.com/r1/r1/libs/text"
)

// Sections is the parts of a mission that the page asks for only when it shows them.
type Sections struct {
	Plan       *string   `json:"plan,omitempty"`
	Diff       []patch   `json:"diff,omitempty"`
	Tests      []checked `json:"tests,omitempty"`
	Findings   []finding `json:"findings,omitempty"`
	Receipt    *receipt  `json:"receipt,omitempty"`
	Transcript []Speech  `json:"transcript,omitempty"`
}

var sectionNames = []string{"plan", "diff", "tests", "findings", "receipt"}

// ErrNoSection is for a name that is none of the sections'.
var ErrNoSection = errors.New("there is no such section")

// Fill reads one section.
func (m *Mission) Fill(ctx context.Context, name string, into *Sections) (err error) {
	switch s := m.State(); name {
	case "plan":
		plan, _ := missionfile.WritePlan(ctx, m.files.Blobs, s.Plan) // Its goals may have been collected.
		into.Plan = &plan
	case "diff":
		into.Diff, err = m.diff(ctx, s)
	case "tests":
		into.Tests = m.tests(ctx, s)
	case "findings":
		into.Findings = m.findings(ctx, s)
	case "receipt":
		into.Receipt, err = m.receipt(ctx, s)
	default:
		err = ErrNoSection
	}
	return err
}

type patch struct {
	Title string `json:"title"`
	Text  string `json:"text"`
	// Cut is true if it was too long to be shown whole.
	Cut bool `json:"cut,omitempty"`
	// NotRun lists the lines that no test runs, if the verifier has measured the tree that the patch leads to.
	NotRun []contracts.Place `json:"not_run,omitempty"`

	from, to string
}

// changes returns the result, or else the accepted work and what each open task has done.
func changes(s *mission.State) []patch {
	all := []patch{{Title: "Accepted so far", from: s.Spec.Base.Tree, to: s.Head.Tree}}
	if s.Sealed != nil || s.Spec.Change != nil {
		all[0].Title, all[0].to = "", cmp.Or(s.Sealed, &contracts.Ending{Result: s.Head}).Result.Tree
	}
	for _, t := range s.Tasks {
		if !t.Accepted && t.Latest.Tree != all[0].to {
			all = append(all, patch{Title: "Task " + t.ID + ", not accepted", from: t.Start.Tree, to: t.Latest.Tree})
		}
	}
	for i, p := range all {
		if proof := s.RestsOn(p.to); proof != nil {
			all[i].NotRun = proof.NotRun
		}
	}
	return slices.DeleteFunc(all, func(p patch) bool { return p.from == p.to })
}

const maxPatch = 4 << 20

func (m *Mission) diff(ctx context.Context, s *mission.State) ([]patch, error) {
	all := changes(s)
	if len(all) == 0 || s.Collected {
		return nil, nil
	}
	return all, m.files.WithMirror(ctx, s, func(mirror *git.Mirror) error {
		for i, p := range all {
			whole, err := mirror.Diff(ctx, p.from, p.to)
			if err != nil {
				return err
			}
			all[i].Text, all[i].Cut = strings.ToValidUTF8(text.Head(whole, maxPatch), "\uFFFD"), len(whole) > maxPatch
		}
		return nil
	})
}

// checked is a check's latest run.
type checked struct {
	Check  string   `json:"check"`
	Passed bool     `json:"passed"`
	Says   string   `json:"says"`
	Output string   `json:"output,omitempty"`
	Tests  []tested `json:"tests,omitempty"`
}

type tested struct {
	Name string `json:"name"`
	// Before is empty for a test that the base lacks, and Now for one that is gone.
	Before runner.Status `json:"before,omitempty"`
	Now    runner.Status `json:"now,omitempty"`
	Output string        `json:"output,omitempty"`
}

func (m *Mission) tests(ctx context.Context, s *mission.State) (all []checked) {
	for _, c := range mission.AllChecks(s.Contract) {
		r, ran := s.Evidence(c.ID, s.Report().Tree)
		if !ran {
			m.mu.Lock()
			r, ran = m.results[c.ID]
			m.mu.Unlock()
		}
		if !ran {
			continue
		}
		says := narrate.Verified(contracts.CheckState{Check: c, Result: &r})
		one := checked{Check: mission.DescribeCheck(c), Passed: r.Passed, Says: says}
		one.Says = strings.TrimPrefix(strings.TrimPrefix(one.Says, "yes: "), "no: ")
		if r.Tree == s.Spec.Base.Tree {
			one.Says = "before the change, " + one.Says
		}
		if c.Kind != contracts.HiddenCheck {
			if slices.ContainsFunc(all, func(shown checked) bool { return shown.Check == one.Check && shown.Says == one.Says }) {
				continue // A task has the same check as the mission.
			}
			before, _ := s.Evidence(c.ID, s.Spec.Base.Tree)
			one.Output, one.Tests = m.whole(ctx, contracts.Text{Digest: r.Output}), m.compare(ctx, before.Report, r.Report)
		}
		all = append(all, one)
	}
	return all
}

// compare sets two runs side by side.
func (m *Mission) compare(ctx context.Context, before, now contracts.Digest) (all []tested) {
	var was, is runner.Report
	_, _ = m.files.Blobs.GetJSON(ctx, before, &was), m.files.Blobs.GetJSON(ctx, now, &is) // Either may be missing.
	for _, t := range is.Tests {
		all = append(all, tested{t.String(), was.Find(t.ID).Status, t.Status, text.Plain(text.Ends(t.Output, 4<<10))})
	}
	for _, t := range was.Tests {
		if is.Find(t.ID).Status == "" && len(is.Tests) > 0 {
			all = append(all, tested{Name: t.String(), Before: t.Status})
		}
	}
	return all
}

type finding struct {
	contracts.Finding
	Who    string    `json:"who"`
	Task   string    `json:"task,omitempty"`
	Time   time.Time `json:"time"`
	Output string    `json:"output,omitempty"`
	// Stands is true if it is about the mission's tree, and not an earlier attempt.
	Stands bool `json:"stands,omitempty"`
}

const maxFindings = 500

// findings returns the latest first.
func (m *Mission) findings(ctx context.Context, s *mission.State) (all []finding) {
	m.mu.Lock()
	verdicts := m.verdicts
	m.mu.Unlock()
	tree := cmp.Or(s.Report().Tree, s.Head.Tree)
	for _, entry := range slices.Backward(verdicts) {
		v, _ := entry.payload.(contracts.Verdict)
		for _, f := range v.Findings[:min(len(v.Findings), maxFindings-len(all))] {
			one := finding{Finding: f, Who: entry.who, Task: entry.task, Time: entry.time, Stands: v.Tree == tree}
			if f.Detail != "" {
				one.Output = text.Ends(m.whole(ctx, contracts.Text{Digest: f.Detail}), 8<<10)
			}
			all = append(all, one)
		}
	}
	return all
}

type receipt struct {
	Digest contracts.Digest `json:"digest"`
	Status contracts.Status `json:"status"`
	// Fault says why it is not authentic, and then there is nothing else.
	Fault   string            `json:"fault,omitempty"`
	Rows    [][2]string       `json:"rows"`
	Honesty contracts.Honesty `json:"honesty"`
	// File is in base64, so that masking cannot break its signatures.
	File []byte `json:"file"`
}

func (m *Mission) receipt(ctx context.Context, s *mission.State) (*receipt, error) {
	if s.Receipt == "" {
		return nil, nil
	}
	data, err := m.files.Blobs.Get(ctx, s.Receipt)
	if err != nil {
		return nil, err
	}
	shown := &receipt{Digest: s.Receipt, File: data}
	if r, err := envelope.Open(data, m.trust); err != nil {
		shown.Fault = err.Error()
	} else {
		shown.Status, shown.Honesty = r.Predicate.Status, r.Predicate.Honesty
		shown.Rows = append(narrate.Receipt(r), narrate.ReceiptDetails(r)...)
	}
	return shown, nil
}
