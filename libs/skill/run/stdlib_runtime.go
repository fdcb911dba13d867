package run

import (
	"maps"

	"github.com/r1/r1/libs/skill/graph"
)

// The runtime functions. They read the ledger, so they are effects, though R1's format calls them pure.
const (
	Metrics    = "r1:metrics_collection_runtime"
	LedgerScan = "r1:ledger_audit_query_runtime"
	skillAudit = "r1:skill_execution_audit_log"
)

func with(fields, more graph.Fields) *graph.Type {
	all := maps.Clone(fields)
	maps.Copy(all, more)
	return graph.RecordOf(all)
}

func defineRuntime() {
	text, number, flag := graph.String, graph.Int, graph.Bool
	maybe, texts := graph.OptionalOf(text), graph.ListOf(text)
	rows := func(fields graph.Fields) *graph.Type { return graph.ListOf(graph.RecordOf(fields)) }
	report := graph.Fields{"query_slug": text, "mode": text, "summary": text, "followups": texts}
	filters := graph.Fields{"mission_id": maybe, "created_by": maybe, "since": maybe, "until": maybe}

	asked := graph.RecordOf(graph.Fields{"prefix": maybe, "kinds": graph.OptionalOf(texts)})
	values := rows(graph.Fields{"name": text, "value": number})
	Functions[Metrics] = Function{Type: fixed(asked, with(report, graph.Fields{
		"filters": asked, "counters": values, "gauges": values, "costs": rows(graph.Fields{"name": text, "total_usd": graph.Float, "count": number}),
		"timers": rows(graph.Fields{"name": text, "count": number, "total_ns": number, "min_ns": number, "max_ns": number, "avg_ns": number}),
	}))}
	Functions[LedgerScan] = Function{Type: fixed(
		with(filters, graph.Fields{"ledger_dir": maybe, "node_types": graph.OptionalOf(texts), "limit": graph.OptionalOf(number), "include_content": graph.OptionalOf(flag)}),
		with(report, graph.Fields{
			"ledger_dir": text, "matched_count": number, "type_counts": rows(graph.Fields{"type": text, "count": number}),
			"filters": with(filters, graph.Fields{"node_types": graph.OptionalOf(texts), "limit": number, "include_content": flag}),
			"nodes":   rows(graph.Fields{"id": text, "type": text, "created_at": text, "created_by": text, "mission_id": maybe, "parent_hash": maybe, "content_commitment": maybe, "content": maybe}),
		}))}
	Functions[skillAudit] = Function{Type: fixed(
		with(filters, graph.Fields{"ledger_dir": maybe, "capability": maybe, "limit": graph.OptionalOf(number), "only_deterministic": graph.OptionalOf(flag)}),
		with(report, graph.Fields{
			"ledger_dir": text, "matched_count": number, "capabilities": rows(graph.Fields{"capability": text, "count": number}),
			"filters": with(filters, graph.Fields{"capability": maybe, "limit": number, "only_deterministic": flag}),
			"executions": rows(graph.Fields{
				"node_id": text, "capability": text, "created_at": text, "created_by": text, "mission_id": maybe, "manifest_hash": maybe, "manifest_name": maybe,
				"manifest_version": maybe, "manifest_registered": flag, "deterministic": flag, "delegation_id": maybe, "input_bytes": number,
			}),
		}))}
}
