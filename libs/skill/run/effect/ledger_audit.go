package effect

import (
	"context"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/graph"
)

type node struct {
	ID         contracts.Digest `json:"id"`
	Type       string           `json:"type"`
	At         string           `json:"created_at"`
	By         contracts.Role   `json:"created_by"`
	Mission    string           `json:"mission_id,omitempty"`
	Parent     contracts.Digest `json:"parent_hash,omitempty"`
	Commitment contracts.Digest `json:"content_commitment"`
	Content    string           `json:"content,omitempty"`
}

type typeCount struct {
	Type  string `json:"type"`
	Count int    `json:"count"`
}

func (l Ledger) scan(ctx context.Context, q query) (graph.Value, error) {
	found, counts := keep[node](q.Limit), map[string]int{}
	err := l.Each(ctx, func(e journal.Entry) {
		isType := func(name string) bool {
			return strings.HasPrefix(e.Event.Type+".", "r1."+strings.TrimPrefix(name, "r1.")+".")
		}
		if !q.picks(e, string(e.Event.Role())) || len(q.Types) > 0 && !slices.ContainsFunc(q.Types, isType) {
			return
		}
		n := node{
			ID: contracts.DigestOf(e.Data), Type: e.Event.Type, At: timeOf(e), By: e.Event.Role(),
			Mission: MissionOf(e), Parent: e.Event.Prev, Commitment: contracts.DigestOf(e.Event.Data),
		}
		counts[n.Type]++
		if q.Content {
			n.Content = string(e.Event.Data)
		}
		found.add(n)
	})
	types := []typeCount{}
	for _, name := range graph.Names(counts) {
		types = append(types, typeCount{name, counts[name]})
	}
	return struct {
		report
		Matched int         `json:"matched_count"`
		Types   []typeCount `json:"type_counts"`
		Nodes   []node      `json:"nodes"`
	}{l.report("ledger-audit-query", q, len(found.rows), found.count), found.count, types, found.rows}, err
}

type execution struct {
	ID            contracts.Digest `json:"node_id"`
	Capability    string           `json:"capability"`
	At            string           `json:"created_at"`
	By            string           `json:"created_by"`
	Mission       string           `json:"mission_id,omitempty"`
	Hash          contracts.Digest `json:"manifest_hash"`
	Name          string           `json:"manifest_name"`
	Version       string           `json:"manifest_version,omitempty"`
	Registered    bool             `json:"manifest_registered"`
	Deterministic bool             `json:"deterministic"`
	InputBytes    int              `json:"input_bytes"`
}

type capabilityCount struct {
	Capability string `json:"capability"`
	Count      int    `json:"count"`
}

func (l Ledger) executions(ctx context.Context, q query) (graph.Value, error) {
	found, counts := keep[execution](q.Limit), map[string]int{}
	err := l.Each(ctx, func(e journal.Entry) {
		run, ok := e.Payload.(contracts.SkillInvoked)
		s := run.Skill
		wanted := (q.Capability == "" || q.Capability == s.Name) && (run.Deterministic || !q.Deterministic)
		if !ok || !wanted || !q.picks(e, run.By, string(e.Event.Role())) {
			return
		}
		counts[s.Name]++
		found.add(execution{
			ID: contracts.DigestOf(e.Data), Capability: s.Name, At: timeOf(e), By: run.By, Mission: MissionOf(e),
			Hash: s.Digest, Name: s.Name, Version: run.Version, Registered: s.Origin != skill.File,
			Deterministic: run.Deterministic, InputBytes: run.InputBytes,
		})
	})
	skills := []capabilityCount{}
	for _, name := range graph.Names(counts) {
		skills = append(skills, capabilityCount{name, counts[name]})
	}
	return struct {
		report
		Matched    int               `json:"matched_count"`
		Skills     []capabilityCount `json:"capabilities"`
		Executions []execution       `json:"executions"`
	}{l.report("skill-execution-audit", q, len(found.rows), found.count), found.count, skills, found.rows}, err
}
