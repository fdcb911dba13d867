package e2e

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

type span struct{ trace, id, parent, service, name, attributes string }

// collector takes spans over OTLP.
type collector struct {
	url   string
	mu    sync.Mutex
	spans []span
}

func newCollector(t testing.TB) *collector {
	c := &collector{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var batch otlp.ExportTraceServiceRequest
		if body, err := io.ReadAll(r.Body); err != nil || proto.Unmarshal(body, &batch) != nil {
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, resource := range batch.ResourceSpans {
			service := ""
			for _, a := range resource.Resource.Attributes {
				if a.Key == "service.name" {
					service = a.Value.GetStringValue()
				}
			}
			for _, s := range resource.ScopeSpans[0].Spans {
				c.spans = append(c.spans, span{
					trace:      hex.EncodeToString(s.TraceId),
					id:         hex.EncodeToString(s.SpanId),
					parent:     hex.EncodeToString(s.ParentSpanId),
					service:    service,
					name:       s.Name,
					attributes: fmt.Sprint(s.Attributes),
				})
			}
		}
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func (c *collector) trace(id string) []span {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.spans), func(s span) bool { return s.trace != id })
}

// shape returns what is wrong with a trace's tree, and else the services in it.
func shape(spans []span) string {
	byID, services, roots := map[string]span{}, map[string]bool{}, 0
	for _, s := range spans {
		if byID[s.id].id != "" {
			return "twice: " + s.name
		}
		byID[s.id], services[s.service] = s, true
	}
	for _, s := range spans {
		if s.parent == "" {
			roots++
		} else if byID[s.parent].id == "" {
			return "orphan: " + s.name
		}
	}
	return fmt.Sprint(roots, " root in ", slices.Sorted(maps.Keys(services)))
}

const wholeTrace = "1 root in [r1-antitrunc r1-critic r1-executor r1-gateway r1-ledger r1-planner r1-verifier]"

func (w *world) awaitTrace(want string, spans func() []span) {
	w.Helper()
	got := ""
	defer func() {
		if got != want {
			w.Log("the trace is", got)
		}
	}()
	testenv.Eventually(w, "the trace is whole", func() bool { got = shape(spans()); return got == want })
}

// gated holds the replies of one turn until release is called, and then gives them.
func gated(turn int, inner scripted.Script) (script scripted.Script, reached <-chan struct{}, release func()) {
	arrived, open := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(arrived) })
	return func(r scripted.Request) scripted.Reply {
		if r.Offers("bash") && r.Turn() == turn {
			arrive()
			select {
			case <-open:
			case <-r.Gone:
			}
		}
		return inner(r)
	}, arrived, sync.OnceFunc(func() { close(open) })
}

func TestAMissionIsOneTraceAcrossADrainAndAKill(t *testing.T) {
	steps, killable := hold(3, turns(bash("echo a >> log"), bash("echo b >> log"), bash("echo c >> log"), fix, done))
	script, drainable, release := gated(1, steps)
	traces := newCollector(t)
	o := newOffice(newWorld(t, answerProject, script), "",
		"OTEL_EXPORTER_OTLP_ENDPOINT="+traces.url, "R1_JAEGER_URL=https://jaeger.example.com/")
	p := o.start(simple()...)
	<-drainable
	first := o.server
	o.must(first.Process.Signal(syscall.SIGTERM))
	testenv.Eventually(t, "it drains", func() bool {
		status, _, _ := o.request(http.MethodGet, "/readyz", "", "")
		return status == http.StatusServiceUnavailable
	})
	release()
	equal(o.world, "exit code", first.wait().exit, 0)
	equal(o.world, "calls by the time it had drained", len(o.model.Requests()), 2)
	o.open(strings.TrimPrefix(o.url, "http://"))

	<-killable
	m := decode[contracts.Mission](o.world, "status", "latest")
	named := func(name string) (found []span) {
		return slices.DeleteFunc(traces.trace(m.TraceID), func(s span) bool { return s.name != name })
	}
	testenv.Eventually(t, "the spans so far are sent", func() bool {
		steps := len(named("execute_tool bash")) == 3 && len(named("append model.requested")) == 4
		baseline := len(named("baseline")) > 0 && len(named("append baseline.recorded")) > 0
		watches := len(logged[contracts.StepsWatched](o.world, m.Mission))
		return steps && baseline && len(named("watch main")) == watches && len(named("append steps.watched")) == watches
	})
	o.restart(syscall.SIGKILL)
	r := p.ends(contracts.Verified)
	equal(o.world, "log", o.file(r, "log"), "a\nb\nc\n")
	equal(o.world, "repeated calls", len(logged[contracts.ToolRepeated](o.world, r.Mission)), 0)

	o.awaitTrace(wholeTrace, func() []span { return traces.trace(m.TraceID) })
	equal(o.world, "the executor's shifts", len(named("implement main")), 3)
	chat := named("chat claude-sonnet-5-5")[0]
	o.contains(chat.attributes, "gen_ai.provider.name", "gen_ai.usage.output_tokens", m.Mission)
	o.contains(named("execute_tool bash")[0].attributes, "gen_ai.tool.call.id")
	o.lacks(fmt.Sprint(traces.trace(m.TraceID)), "echo a", "make the answer")
	o.contains(o.exits(0, "status", "latest").stdout, "https://jaeger.example.com/trace/"+m.TraceID)
	for line := range strings.Lines(first.stderr.String()) {
		var entry struct {
			Msg, Service, Mission string
			TraceID               string `json:"trace_id"`
		}
		o.must(json.Unmarshal([]byte(line), &entry))
		traced := entry.TraceID == m.TraceID && entry.Mission == m.Mission && entry.Service != ""
		if strings.HasPrefix(entry.Msg, "work ") && !traced {
			t.Errorf("a line lacks its trace: %s", line)
		}
	}
	_, _, metrics := o.request(http.MethodGet, "/metrics", "", "")
	o.contains(metrics,
		`r1_missions_sealed_total{status="verified"} 1`,
		`r1_model_calls_total{outcome="replied",provider="anthropic",service="executor"} 2`,
		`r1_job_slots{service="verifier"}`)
	o.lacks(metrics, m.Mission)
}

func TestALaptopTracesToo(t *testing.T) {
	traces, w := newCollector(t), newWorld(t, answerProject, turns(fix, done))
	w.env = append(w.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+traces.url)
	m := decode[contracts.Mission](w, simple()...)
	const want = "1 root in [r1 r1-antitrunc r1-critic r1-executor r1-ledger r1-planner r1-verifier]"
	equal(w, "the trace", shape(traces.trace(m.TraceID)), want)
	equal(w, "the link", m.TraceURL, "http://127.0.0.1:16686/trace/"+m.TraceID)
}
