// Package console is the web console: its page, and what that page shows of a mission. The page puts
// all text into text nodes, and its content security policy lets nothing else run or load.
package console

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/narrate"
	"github.com/r1/r1/libs/result"
	"github.com/r1/r1/libs/text"
)

// Mission is one mission's log, read for the console. It is safe for concurrent use.
type Mission struct {
	*journal.Journal
	files result.Files
	trust attest.Trust

	mu       sync.Mutex
	timeline []moment
	// speech holds the entries of the conversations, and verdicts every verdict.
	speech, verdicts []heard
	// results has the latest of each check, on any tree.
	results map[string]contracts.CheckResult
	step    string
}

// moment is a line of the timeline.
type moment struct {
	narrate.Line
	Time time.Time `json:"time"`
}

// heard is an event, and who it is from.
type heard struct {
	who     string
	time    time.Time
	task    string
	payload contracts.Payload
}

// Open reads a mission.
func Open(ctx context.Context, from missions.Missions, id string, files result.Files) (m *Mission, err error) {
	m = &Mission{files: files, results: map[string]contracts.CheckResult{}}
	if m.trust, err = from.Trust(ctx); err != nil {
		return nil, err
	}
	m.Journal, err = missions.Read(ctx, from, id, m.saw)
	return m, err
}

func (m *Mission) saw(e journal.Entry, s *mission.State) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, line := range slices.Concat(narrate.Order(e.Payload), narrate.Event(e, s)) {
		line.Text = text.Line(line.Text, 1000)
		m.timeline = append(m.timeline, moment{line, e.Event.Time})
	}
	w := mission.ParseWork(e.Event.Work)
	entry := heard{narrate.Speaker(w), e.Event.Time, w.Task, e.Payload}
	switch m.step = cmp.Or(narrate.Step(e, s), m.step); p := e.Payload.(type) {
	case contracts.ModelReplied, contracts.ToolFinished, contracts.AgentAdvised,
		contracts.ClaimRefused, contracts.TaskRebased:
		if w.Kind == mission.Merge {
			entry.who = w.Task
		}
		m.speech = append(m.speech, entry)
	case contracts.Verdict:
		m.verdicts = append(m.verdicts, entry)
	case contracts.CheckFinished:
		m.results[p.Check] = p.CheckResult
	}
}

// View is what the page needs first, and again whenever the mission has moved.
type View struct {
	Mission contracts.Mission `json:"mission"`
	// Seq counts the events, and Step says what is under way.
	Seq  int    `json:"seq"`
	Step string `json:"step,omitempty"`
	// Stage goes back with each decision, which is refused if the mission has left it.
	Stage string `json:"stage"`
	// Goal is whole, and Facts and Evidence are pairs of a label and a text.
	Goal     string      `json:"goal"`
	Facts    [][2]string `json:"facts"`
	Evidence [][2]string `json:"evidence"`
	Spend    []spent     `json:"spend"`
	// RestsOn is the proof in one line, once there is a result. Remedy says how missing evidence could be supplied.
	RestsOn string `json:"rests_on,omitempty"`
	Remedy  string `json:"remedy,omitempty"`
	// Steerable is false for a mission with no agent.
	Steerable bool `json:"steerable"`
	// Timeline lacks the lines that the page has already.
	Timeline []moment `json:"timeline"`
	// Speakers counts each one's entries in the transcript.
	Speakers map[string]int `json:"speakers"`
	// Versions changes for a section whenever what it shows may have.
	Versions map[string]string `json:"versions"`
}

// spent is what a mission had cost at a time.
type spent struct {
	Time time.Time `json:"time"`
	USD  float64   `json:"usd"`
}

// View returns the mission as last read, with its timeline from the nth line. Report says where it stands.
func (m *Mission) View(ctx context.Context, n int, report func(*mission.State) contracts.Mission) View {
	s := m.State()
	v := View{
		Mission:   report(s),
		Seq:       s.Seq,
		Stage:     Stage(s),
		Goal:      m.whole(ctx, s.Spec.Goal),
		Spend:     spending(s),
		Facts:     facts(s),
		Steerable: s.Spec.Models.Implementer != nil,
		Speakers:  map[string]int{},
	}
	v.RestsOn, v.Remedy = narrate.RestsOn(v.Mission), narrate.Remedy(v.Mission)
	v.Evidence = append([][2]string{}, narrate.Claims(v.Mission)...)
	m.mu.Lock()
	defer m.mu.Unlock()
	v.Timeline, v.Step = append([]moment{}, m.timeline[min(n, len(m.timeline)):]...), m.step
	for _, entry := range m.speech {
		v.Speakers[entry.who]++
	}
	v.Versions = map[string]string{
		"diff":     version(changes(s)),
		"tests":    version(m.results, s.Receipt),
		"findings": version(len(m.verdicts), s.Receipt),
		"receipt":  version(s.Receipt),
		"plan":     version(s.Digest),
	}
	return v
}

// Stage names what a mission puts before a person. It changes with the status, with each ending, and with an edit of
// the plan, but not while the mission runs.
func Stage(s *mission.State) string {
	if s.Status() == contracts.Running {
		return string(contracts.Running)
	}
	return version(s.Status(), s.Receipt, s.Digest)
}

func version(parts ...any) string { return string(contracts.DigestOf(fmt.Append(nil, parts...))) }

func facts(s *mission.State) [][2]string {
	spec := s.Spec
	all := [][2]string{{"Base", fmt.Sprintf("%.12s", spec.Base.Commit)}}
	add := func(label, value string) {
		if value != "" {
			all = append(all, [2]string{label, value})
		}
	}
	branch, _ := s.Branches()
	add("Branch", branch)
	add("Issue", spec.Issue)
	add("Agent", cmp.Or(spec.Agent, &contracts.Agent{}).Name)
	add("Model", cmp.Or(spec.Models.Implementer, &contracts.Model{}).Name)
	add("Reviewer", cmp.Or(spec.Models.Critic, &contracts.Model{Name: llm.ByRule}).Name)
	add("Sandbox", s.Report().Isolation.Sandbox)
	for _, c := range spec.Checks {
		add("Check", mission.DescribeCheck(c))
	}
	return all
}

// maxPoints is more than a chart is wide.
const maxPoints = 400

func spending(s *mission.State) []spent {
	points, total := []spent{{s.Started, 0}}, 0.0
	byTime := func(a, b mission.Charge) int { return a.At.Compare(b.At) }
	charges := slices.SortedStableFunc(slices.Values(s.Charges), byTime)
	for i, c := range charges {
		total += c.USD
		if i%(1+len(charges)/maxPoints) == 0 {
			points = append(points, spent{c.At, total})
		}
	}
	return append(points, spent{s.Last, total})
}

// maxText is the most of one text that the page is given, in bytes.
const maxText = 32 << 10

// whole returns a text, or its start if the rest is hidden or has been collected.
func (m *Mission) whole(ctx context.Context, t contracts.Text) string {
	all, err := m.files.Blobs.GetText(ctx, t)
	if err != nil {
		return cmp.Or(t.Preview, notKept)
	}
	return text.Plain(text.Ends(all, maxText))
}

const notKept = "(This is hidden, or no longer kept.)"
