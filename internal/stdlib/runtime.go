package stdlib

import (
	"maps"

	"github.com/r1/r1/internal/ir"
)

// The runtime functions. They read the ledger, so they are effects, though R1's format calls them pure.
const (
	Metrics    = "r1:metrics_collection_runtime"
	LedgerScan = "r1:ledger_audit_query_runtime"
	skillAudit = "r1:skill_execution_audit_log"
)

func with(fields, more ir.Fields) *ir.Type {
	all := maps.Clone(fields)
	maps.Copy(all, more)
	return ir.RecordOf(all)
}

func defineRuntime() {
	text, number, flag := ir.String, ir.Int, ir.Bool
	maybe, texts := ir.OptionalOf(text), ir.ListOf(text)
	rows := func(fields ir.Fields) *ir.Type { return ir.ListOf(ir.RecordOf(fields)) }
	report := ir.Fields{"query_slug": text, "mode": text, "summary": text, "followups": texts}
	filters := ir.Fields{"mission_id": maybe, "created_by": maybe, "since": maybe, "until": maybe}

	asked := ir.RecordOf(ir.Fields{"prefix": maybe, "kinds": ir.OptionalOf(texts)})
	values := rows(ir.Fields{"name": text, "value": number})
	Functions[Metrics] = Function{Type: fixed(asked, with(report, ir.Fields{
		"filters": asked, "counters": values, "gauges": values, "costs": rows(ir.Fields{"name": text, "total_usd": ir.Float, "count": number}),
		"timers": rows(ir.Fields{"name": text, "count": number, "total_ns": number, "min_ns": number, "max_ns": number, "avg_ns": number}),
	}))}
	Functions[LedgerScan] = Function{Type: fixed(
		with(filters, ir.Fields{"ledger_dir": maybe, "node_types": ir.OptionalOf(texts), "limit": ir.OptionalOf(number), "include_content": ir.OptionalOf(flag)}),
		with(report, ir.Fields{
			"ledger_dir": text, "matched_count": number, "type_counts": rows(ir.Fields{"type": text, "count": number}),
			"filters": with(filters, ir.Fields{"node_types": ir.OptionalOf(texts), "limit": number, "include_content": flag}),
			"nodes":   rows(ir.Fields{"id": text, "type": text, "created_at": text, "created_by": text, "mission_id": maybe, "parent_hash": maybe, "content_commitment": maybe, "content": maybe}),
		}))}
	Functions[skillAudit] = Function{Type: fixed(
		with(filters, ir.Fields{"ledger_dir": maybe, "capability": maybe, "limit": ir.OptionalOf(number), "only_deterministic": ir.OptionalOf(flag)}),
		with(report, ir.Fields{
			"ledger_dir": text, "matched_count": number, "capabilities": rows(ir.Fields{"capability": text, "count": number}),
			"filters": with(filters, ir.Fields{"capability": maybe, "limit": number, "only_deterministic": flag}),
			"executions": rows(ir.Fields{
				"node_id": text, "capability": text, "created_at": text, "created_by": text, "mission_id": maybe, "manifest_hash": maybe, "manifest_name": maybe,
				"manifest_version": maybe, "manifest_registered": flag, "deterministic": flag, "delegation_id": maybe, "input_bytes": number,
			}),
		}))}
}
