package e2e

import (
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/host"
)

// endMany submits some missions at once, and cancels them.
func (w *world) endMany(n int, checkout string) {
	home, err := host.OpenAt(w.env, w.home)
	w.must(err)
	defer home.Close()
	goal := contracts.Text{Preview: "one of many"}
	submitted := contracts.MissionSubmitted{Checkout: checkout, Spec: contracts.Spec{
		Goal:       goal,
		Repository: "project",
		Base:       contracts.Snapshot{Commit: "c", Tree: "t"},
		Tasks:      mission.OneTask(goal),
		Parallel:   1,
		Budget:     contracts.Budget{Minutes: 1, Turns: 1},
		Models:     contracts.Models{Implementer: &contracts.Model{}},
	}}
	var all errgroup.Group
	for range n {
		all.Go(func() error {
			j, err := journal.Open(w.Context(), home.Bus, journal.RandomID(6), nil)
			if err != nil {
				return err
			}
			if err := home.Order(w.Context(), j, submitted); err != nil {
				return err
			}
			return home.Order(w.Context(), j, contracts.MissionCancelled{By: "a test"})
		})
	}
	w.must(all.Wait())
}

func TestTheCachedListFollowsTheLog(t *testing.T) {
	w := newWorld(t, answerProject, turns(fix, done))
	listed := func(when string, want int) {
		t.Helper()
		equal(w, "missions "+when, len(decode[[]contracts.MissionSummary](w, "list")), want)
	}
	mine := w.ends(contracts.Verified, simple()...).Mission
	w.exec("cp", "-R", w.home, "../backup")
	w.endMany(200, "/elsewhere/project")
	listed("at first", 201)
	cache := w.read(w.home + "/cache/catalog")
	w.endMany(1, "/elsewhere/project")
	listed("with one that the cache lacks", 202)
	equal(w, "the latest here", w.r1("status", "latest", "--json").Mission, mine)

	w.write(files{"../state/cache/catalog": strings.Replace(string(cache), "one of many", "one of MANY", 1)})
	w.lacks(w.exits(0, "list").stdout, "MANY")
	w.exec("sh", "-c", "rm -r ../state && mv ../backup ../state")
	w.write(files{"../state/cache/catalog": string(cache)})
	listed("after a restore", 1)
}
