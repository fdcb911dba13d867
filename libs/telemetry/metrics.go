package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// The metrics. They are served without a token, so no label names a person, a project or a mission.
var (
	Jobs        = counter("jobs_total", "Attempts at a piece of work, by how they ended.", "service", "kind", "outcome")
	JobSeconds  = histogram("job_seconds", "How long an attempt took.", 0.1, "service", "kind")
	JobsRunning = gauge("jobs_running", "Pieces of work under way.", "service")
	JobSlots    = gauge("job_slots", "How many pieces of work this replica takes at once.", "service")
	JobsWaiting = gauge("jobs_waiting", "Pieces of work that no replica has taken.", "service")

	ModelCalls  = counter("model_calls_total", "Calls of a model.", "service", "provider", "outcome")
	ModelTokens = counter("model_tokens_total", "Tokens sent to models and received from them.",
		"service", "provider", "direction")
	ModelUSD = counter("model_usd_total", "Dollars spent on models.", "service", "provider")

	Appends       = counter("ledger_appends_total", "Events offered to the ledger.", "outcome")
	AppendSeconds = histogram("ledger_append_seconds", "How long the ledger took to answer.", 0.0005)
	Sealed        = counter("missions_sealed_total", "Receipts sealed.", "status")

	Requests       = counter("http_requests_total", "Requests answered.", "method", "route", "code")
	RequestSeconds = histogram("http_request_seconds", "How long a request took.", 0.002, "method", "route")
	Subscribers    = gauge("event_streams", "Event streams that are open.")
)

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	return promauto.NewCounterVec(prometheus.CounterOpts{Namespace: "r1", Name: name, Help: help}, labels)
}

func gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	return promauto.NewGaugeVec(prometheus.GaugeOpts{Namespace: "r1", Name: name, Help: help}, labels)
}

func histogram(name, help string, least float64, labels ...string) *prometheus.HistogramVec {
	options := prometheus.HistogramOpts{Namespace: "r1", Name: name, Help: help}
	options.Buckets = prometheus.ExponentialBuckets(least, 3, 10)
	return promauto.NewHistogramVec(options, labels)
}
