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
	type fields = graph.Fields
	text, number, flag := graph.String, graph.Int, graph.Bool
	maybe, maybeTexts := graph.OptionalOf(text), graph.OptionalOf(graph.ListOf(text))
	maybeNumber, maybeFlag := graph.OptionalOf(number), graph.OptionalOf(flag)
	rows := func(row fields) *graph.Type { return graph.ListOf(graph.RecordOf(row)) }
	report := fields{"query_slug": text, "mode": text, "summary": text, "followups": graph.ListOf(text)}
	filters := fields{"mission_id": maybe, "created_by": maybe, "since": maybe, "until": maybe}

	asked := graph.RecordOf(fields{"prefix": maybe, "kinds": maybeTexts})
	values := rows(fields{"name": text, "value": number})
	Functions[Metrics] = Function{Type: fixed(asked, with(report, fields{
		"filters": asked, "counters": values, "gauges": values,
		"costs": rows(fields{"name": text, "total_usd": graph.Float, "count": number}),
		"timers": rows(fields{
			"name": text, "count": number, "total_ns": number, "min_ns": number, "max_ns": number, "avg_ns": number,
		}),
	}))}

	asked = with(filters, fields{
		"ledger_dir": maybe, "node_types": maybeTexts, "limit": maybeNumber, "include_content": maybeFlag,
	})
	Functions[LedgerScan] = Function{Type: fixed(asked, with(report, fields{
		"ledger_dir": text, "matched_count": number, "type_counts": rows(fields{"type": text, "count": number}),
		"filters": with(filters, fields{"node_types": maybeTexts, "limit": number, "include_content": flag}),
		"nodes": rows(fields{
			"id": text, "type": text, "created_at": text, "created_by": text,
			"mission_id": maybe, "parent_hash": maybe, "content_commitment": maybe, "content": maybe,
		}),
	}))}

	asked = with(filters, fields{
		"ledger_dir": maybe, "capability": maybe, "limit": maybeNumber, "only_deterministic": maybeFlag,
	})
	Functions[skillAudit] = Function{Type: fixed(asked, with(report, fields{
		"ledger_dir": text, "matched_count": number, "capabilities": rows(fields{"capability": text, "count": number}),
		"filters": with(filters, fields{"capability": maybe, "limit": number, "only_deterministic": flag}),
		"executions": rows(fields{
			"node_id": text, "capability": text, "created_at": text, "created_by": text, "mission_id": maybe,
			"manifest_hash": maybe, "manifest_name": maybe, "manifest_version": maybe, "manifest_registered": flag,
			"deterministic": flag, "delegation_id": maybe, "input_bytes": number,
		}),
	}))}
}
