package host_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/gateway/compose"
	"github.com/r1/r1/services/host"
	"github.com/r1/r1/services/host/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

type (
	files = map[string]string
	tasks = map[string]scripted.Script
)

var (
	answerProject = files{"answer.txt": "41\n", "check.sh": "grep -qx 42 answer.txt\n"}
	fix           = scripted.Write("answer.txt", "42\n")
	done          = scripted.Done("Correct the answer file")
	fixes         = scripted.Turns(fix, done)
)

const (
	fixAnswer = "goal: make the answer 42\nchecks: [sh check.sh]\n"
	twoTasks  = "checks: [sh check.sh]\ntasks: [{id: a, goal: A}, {id: b, goal: B, after: [a]}]\n"
)

// runs is an executor that runs one command, and is done.
func runs(command string) scripted.Script { return scripted.Turns(scripted.Bash(command), done) }

// fork goes on from a step of a mission, and requires the status that the new one ends with.
func fork(h *hosttest.Host, status contracts.Status, id string, step int, hint string) contracts.Mission {
	h.Helper()
	log, latest, err := h.Home.Ledger().Log(h.Context(), id)
	h.Must(err)
	asked := compose.Fork{Log: log, Latest: latest, Files: h.Home.Files(), Step: step, Hint: hint}
	draft, err := h.Home.Composer().Fork(h.Context(), asked)
	h.Must(err)
	j, err := journal.Open(h.Context(), h.Home.Bus, journal.RandomID(6), nil)
	h.Must(err)
	h.Must(h.Home.Order(h.Context(), j, draft.MissionSubmitted))
	return h.Start(j.ID())(status)
}

func TestForkKeepsAcceptedTasks(t *testing.T) {
	t.Parallel()
	needsAHint := func(r scripted.Request) scripted.Reply {
		if strings.Contains(r.System, "try 42") {
			return fixes(r)
		}
		return scripted.Blocked("no idea")
	}
	h := hosttest.New(t, answerProject, scripted.ByTask(tasks{"a": runs("echo a >> a"), "b": needsAHint}))
	m := fork(h, contracts.Verified, h.Ends(contracts.Blocked, twoTasks, hosttest.Reviewed).Mission, 2, "try 42")
	hosttest.Equal(t, "the first task's file", h.File(m, "a"), "a\n")
	hosttest.Equal(t, "turns", m.Turns, 2)
}

func TestOnlyOneCallerAttendsAMission(t *testing.T) {
	t.Parallel()
	script, reached, release := fixes.Hold("done")
	h := hosttest.New(t, answerProject, script)
	id := h.Submit(fixAnswer)
	stranded, err := h.Missions.Get(t.Context(), id)
	h.Must(err)
	hosttest.Equal(t, "why it is paused with nobody at work", hosttest.Why(stranded), mission.Stranded)

	ends := h.Start(id)
	<-reached
	_, err = h.TryAttend(id)
	h.Contains(fmt.Sprint(err), "another r1 is running")
	release()
	ends(contracts.Verified)
	hosttest.Equal(t, "it is attended afterwards", h.Home.Attended(id), false)
}

func TestAHomeOfALaterFormatIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/format", []byte("2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := host.Open([]string{"R1_HOME=" + dir})
	if entries, _ := os.ReadDir(dir); !strings.Contains(fmt.Sprint(err), "upgrade r1") || len(entries) != 1 {
		t.Errorf("got %v, and the home holds %v", err, entries)
	}
}

func TestTheCacheIsTrimmedAfterAMission(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, answerProject, fixes, "R1_CACHE_MIB=1")
	old := h.Home.Dir + "/cache/build/other/old"
	h.Must(disk.Write(old+"/file", make([]byte, 2<<20)))
	h.Ends(contracts.Verified, fixAnswer)
	_, err := os.Stat(old)
	hosttest.Equal(t, "the old entry has gone", os.IsNotExist(err), true)
}
