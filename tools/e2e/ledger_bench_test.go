//go:build integration

package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/receipt"
	"github.com/r1/r1/services/host"
)

// growing starts a mission, and returns a function that appends the next event of an endless run of steps, as a service
// does.
func growing(w *world, home *host.Home) func() {
	ctx, goal := w.Context(), contracts.Text{Preview: "grow"}
	j, err := journal.Open(ctx, home.Bus, journal.RandomID(6), nil)
	w.must(err)
	add := func(role contracts.Role, work string, p contracts.Payload) {
		w.must(j.Append(ctx, home.Keys[role], journal.Lease{Work: work, Epoch: 1}, p))
	}
	w.must(home.Order(ctx, j, contracts.MissionSubmitted{Spec: contracts.Spec{
		Goal: goal, Base: contracts.Snapshot{Commit: "c", Tree: "t"}, Tasks: mission.OneTask(goal), Parallel: 1,
		Budget: contracts.Budget{Minutes: 600, Turns: 1e6}, Models: contracts.Models{Implementer: &contracts.Model{}},
	}}))
	add(contracts.Planner, "plan", contracts.WorkStarted{})
	add(contracts.Planner, "plan", contracts.PlanFrozen{Plan: contracts.Plan{Tasks: mission.OneTask(goal)}})
	add(contracts.Executor, "implement/main", contracts.WorkStarted{})
	message, err := home.Blobs.PutJSON(ctx, llm.Message{FromModel: true, Parts: bash("true").Parts})
	w.must(err)
	return func() {
		n := j.State().Seq
		d := contracts.DigestOf(fmt.Append(nil, n))
		calls := []contracts.Call{{Name: "bash", Preview: fmt.Sprintf("step %d of many", n/3)}}
		add(contracts.Executor, "implement/main", []contracts.Payload{
			contracts.ToolFinished{Snapshot: &contracts.Snapshot{Commit: "c", Tree: "t", Pack: d}},
			contracts.ModelRequested{},
			contracts.ModelReplied{Message: message, Calls: calls},
		}[n%3])
	}
}

// BenchmarkAppend alternates between a mission of 100,000 events in one home, and missions of 100 to 200 in another.
func BenchmarkAppend(b *testing.B) {
	w := newWorld(b, nil, nil)
	grown := func(name string) func(events int) func() {
		home, err := host.OpenAt(w.env, w.dir+"/"+name)
		w.must(err)
		b.Cleanup(home.Close)
		return func(events int) func() {
			next := growing(w, home)
			for range events {
				next()
			}
			return next
		}
	}
	long, another := grown("long")(100_000), grown("short")
	var longTime, shortTime time.Duration
	const rounds = 10
	for b.Loop() {
		for range rounds {
			short := another(100)
			for range 100 {
				longTime, shortTime = longTime+timed(long), shortTime+timed(short)
			}
		}
	}
	b.ReportMetric(longTime.Seconds()*1000/float64(b.N*rounds*100), "ms/append")
	atMost(b, "long/short", longTime.Seconds()/shortTime.Seconds(), 1.2)
}

func BenchmarkVerifyReceipt(b *testing.B) {
	w := newWorld(b, answerProject, turns(bash("echo 7 > answer.txt"), done, fix, done))
	r := w.ends(contracts.Verified, simple()...)
	w.write(files{"../trust.json": w.r1("keys", "export").stdout})
	data, trust := w.read(r.Receipt), w.read(w.dir+"/trust.json")
	w.program = w.built()
	var library, command time.Duration
	for b.Loop() {
		library += timed(func() { _, err := receipt.Verify(data, trust); w.must(err) })
		command += timed(func() {
			equal(w, "exit code", w.r1("receipt", "verify", r.Receipt, "--trust", "../trust.json").exit, 0)
		})
	}
	atMost(b, "ms/library", library.Seconds()*1000/float64(b.N), 50)
	atMost(b, "ms/command", command.Seconds()*1000/float64(b.N), 50)
}
