package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/receipt/envelope"
	"github.com/r1/r1/libs/text"
)

// Receipt lists, under labels, what a receipt says was asked and found.
func Receipt(r envelope.Receipt) [][2]string {
	p := r.Predicate
	spec := p.Contract.Spec
	repository := strings.TrimSpace(spec.Repository + " " + spec.Remote)
	rows := [][2]string{
		{"goal", p.Goal}, {"repo", repository}, {"base", spec.Base.Commit}, {"commit", r.Commit()}, {"tree", r.Tree()},
	}
	if proof := p.RestsOn; proof != nil {
		restsOn := [][2]string{{"rests on", proof.Summary}}
		rows = slices.Insert(rows, 1, slices.Concat(restsOn, Caveats(proof), LeftOut(proof))...)
	}
	if spec.Image != "" {
		rows = append(rows, [2]string{"image", spec.Image})
	}
	for _, command := range slices.Concat(spec.Setup.Commands, p.Contract.Plan.Setup) {
		rows = append(rows, [2]string{"setup", command})
	}
	for _, service := range spec.Services {
		rows = append(rows, [2]string{"service", serviceName(service) + ", fresh for each run"})
	}
	for _, g := range grant.List(spec.Grants) {
		lent := g.String()
		if g.Kind == grant.Endpoint {
			lent += ", which is shared state"
		}
		rows = append(rows, [2]string{"grant", lent})
	}
	for _, entry := range p.Honesty.WhyNot {
		if entry.Kind == contracts.Overridden && entry.What == contracts.AmendedContract {
			rows = append(rows, [2]string{"amended", "by " + entry.By + ": " + entry.Why})
		}
	}
	verdict := r.Verdict(contracts.Verifier)
	for _, c := range mission.AllChecks(p.Contract) {
		row := mission.DescribeCheck(c) + ": not run"
		if i := slices.IndexFunc(verdict.Checks, func(r contracts.CheckResult) bool { return r.Check == c.ID }); i >= 0 {
			row = strings.TrimSuffix(checkLine(c, verdict.Checks[i])+", "+string(verdict.Checks[i].Shows), ", ")
		}
		rows = append(rows, [2]string{"check", row})
	}
	for _, e := range p.Proof {
		if decision, _ := e.Payload(); e.Type == (contracts.ReviewDecided{}).EventType() && decision != nil {
			rows = append(rows, [2]string{"review", Decision(decision.(contracts.ReviewDecided))})
		}
	}
	for _, f := range verdict.Findings {
		if f.Rule == contracts.RuleWeakEvidence {
			rows = append(rows, [2]string{"note", f.Message})
		}
	}
	for _, reason := range p.Reasons {
		rows = append(rows, [2]string{"reason", reason})
	}
	return rows
}

// ReceiptDetails lists the rest.
func ReceiptDetails(r envelope.Receipt) [][2]string {
	p := r.Predicate
	ran := p.Started.UTC().Format(time.RFC3339) + " to " + p.Ended.UTC().Format(time.RFC3339)
	rows := [][2]string{{"asked by", p.By}, {"ran", ran}}
	add := func(label, format string, args ...any) {
		rows = append(rows, [2]string{label, fmt.Sprintf(format, args...)})
	}
	for _, judge := range mission.Judges {
		if result := r.Verdict(judge).Result; result != "" {
			rows = append(rows, [2]string{"verdict", fmt.Sprintf("%s: %s", judge, result)})
		}
	}
	add("cost", "%s, for %d tokens in and %d out", text.Dollars(p.Cost.USD), p.Cost.Prompt(), p.Cost.Output)
	if agent := p.Contract.Spec.Agent; agent != nil {
		rows = append(rows, [2]string{"agent", agent.Name})
	}
	if issue := p.Contract.Spec.Issue; issue != "" {
		rows = append(rows, [2]string{"issue", issue})
	}
	for _, line := range p.Spend {
		as := strings.TrimSpace(string(line.Role) + " " + line.Task)
		add("model", "%s as %s: %s, %s", line.Model, as, text.Count(line.Calls, "call"), text.Dollars(line.USD))
	}
	for _, skill := range p.Skills {
		add("skill", "%s (%s) %.19s", skill.Name, cmp.Or(skill.Pack, skill.Origin), skill.Digest)
	}
	for _, pin := range p.Contract.Spec.Packs {
		rows = append(rows, [2]string{"pack", fmt.Sprintf("%s, %s, %.19s", pin, SignedBy(pin), pin.Digest)})
	}
	for _, name := range p.Contract.Spec.MCPServers {
		rows = append(rows, [2]string{"mcp", name + ", outside the sandbox"})
	}
	for _, i := range p.Isolation {
		add("sandbox", "%s; files: %s, network: %s, keys: %s", i.Sandbox, i.Files, i.Network, p.KeyCustody)
	}
	for _, d := range p.Lost {
		rows = append(rows, [2]string{"lost", string(d) + " was missing or damaged at the seal, so it is not quoted"})
	}
	if p.Previous != "" {
		rows = append(rows, [2]string{"follows", string(p.Previous)})
	}
	return append(rows, [2]string{"log", fmt.Sprintf("%s under %s", text.Count(p.Events, "event"), p.Root)})
}

// SignedBy says whose a pack is.
func SignedBy(pin contracts.Pack) string {
	if pin.Key == "" {
		return "unsigned"
	}
	return "signed by " + pin.Publisher
}
