package verifier_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/services/host/hosttest"
)

var answers = scripted.Turns(scripted.Write("answer.txt", "42\n"), done)

func TestNoModelIsPaidIfTheMachineIsAtFault(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, mission, cause, flag string }{
		{"a toolchain", "checks: ['PATH=/nowhere; cargo test']", "cargo: command not found", "--check"},
		{"a later check's tool", "checks: [sh check.sh, no-such-linter]", "no-such-linter: command not found", "--setup"},
		{"setup", "checks: [sh check.sh]\nsetup: ['echo no registry; exit 7']", "no registry", "--allow-host"},
		{"setup with no check", "checks: []\nsetup: [exit 7]", "exited 7", "--setup"},
		{"a service", "checks: [sh check.sh]\nservices: [{name: db, command: no-such-db}]", "db exited 127", "--setup"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h := hosttest.New(t, answerProject, answers)
			m := h.Ends(contracts.Failed, "goal: Fix it\n"+c.mission, hosttest.Planned, hosttest.Reviewed)
			h.Contains(reasons(m), c.cause, c.flag)
			hosttest.Equal(t, "requests", len(h.Model.Requests()), 0)
		})
	}
}

func TestADetectedSetupThatFailsStopsOnlyAMissionWhoseChecksNeedIt(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "npm")
	const manifest = `{"dependencies": {"helper": "file:helper.tgz"}, "scripts": {"preinstall": "exit 7"}}`
	h := hosttest.New(t, answerProject.with("package.json", manifest), answers)
	m := h.Ends(contracts.Failed, `{goal: Fix it, checks: ["node -e 'require(\"helper\")'"]}`)
	h.Contains(reasons(m), "since the detected setup `npm", "--setup")
	hosttest.Equal(t, "requests", len(h.Model.Requests()), 0)

	h.Ends(verified, "{goal: Fix it, refactor: true, checks: [test -s answer.txt]}")
	h.Contains(h.Told(), "going on without the detected setup `npm")

	h.Commit(rightAnswer)
	m = h.Ends(contracts.Failed, "checks: [test -d node_modules/helper]", hosttest.LastCommit)
	h.Contains(reasons(m), "there is no verdict", "the detected setup `npm", "--setup")
	h.Ends(contracts.Failed, "checks: [echo cannot read package.json; false]", hosttest.LastCommit)
}

func TestAMissionGoesOnOnceTheMachineIsMended(t *testing.T) {
	t.Parallel()
	mended := make(chan struct{})
	port := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		select {
		case <-mended:
			_, _ = io.WriteString(w, "sh check.sh")
		default:
			_, _ = io.WriteString(w, "no-such-runner")
		}
	})
	h := hosttest.New(t, answerProject, answers)
	const format = "goal: Fix it\nendpoints: ['localhost:%s']\nchecks: ['$(curl -s localhost:%[1]s)']"
	id := h.Ends(contracts.Failed, fmt.Sprintf(format, port)).Mission
	close(mended)
	h.EndsAfter(verified, id, missions.Resume{})
}

// serve starts a server on loopback, which a check can reach with curl. It returns the port.
func serve(t *testing.T, handler http.HandlerFunc) string {
	testenv.Need(t, "curl")
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL[strings.LastIndexByte(server.URL, ':')+1:]
}

func TestWhatIsMissingMayBeTheJobAndTheModelHearsWhatIsRed(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "python3")
	const test = "import unittest\n\n\nclass T(unittest.TestCase):\n" +
		"    def test_one(self):\n        import calc\n        self.assertEqual(calc.one(), 1)\n"
	script := scripted.Turns(scripted.Write("calc.py", "def one():\n    return 1\n"), done)
	h := hosttest.New(t, files{"test_calc.py": test}, script)
	m := h.Ends(verified, "{goal: Make the tests pass, setup: [echo ready], checks: [python3 -m unittest]}")
	h.Contains(h.Model.Requests()[0].System, "`echo ready`", "check `python3 -m unittest` fails in", "test_one")

	onBase := 0
	for _, run := range hosttest.Logged[contracts.CheckFinished](h, m.Mission) {
		if run.Tree == h.State(m.Mission).Spec.Base.Tree {
			onBase++
		}
	}
	hosttest.Equal(t, "runs on the base", onBase, 1)
}

func TestTheWorkBeginsWhileALongSuiteRunsAndLaterHearsHowItEnded(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{})
	port := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-asked:
		case <-r.Context().Done():
		}
	})
	held, reached, release := answers.Hold("done")
	h := hosttest.New(t, answerProject, held)
	const format = "goal: Fix it\nendpoints: ['localhost:%s']\nchecks: ['curl -s localhost:%[1]s; sh check.sh']"
	id := h.Submit(fmt.Sprintf(format, port))
	ends := h.Start(id)
	<-reached
	close(asked)
	log, err := h.Home.Ledger().Read(t.Context(), id, nil)
	h.Must(err)
	h.Must(log.Await(t.Context(), func(s *mission.State) bool { return s.Baseline != nil }))
	release()
	ends(verified)
	h.Lacks(h.Model.Requests()[0].System, "answer is 41")
	h.Contains(h.Model.Heard(1), "before any change", "answer is 41")
}

func TestTheWorkDoesNotWaitForChecksThatAreKnownToStart(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, answerProject, answers)
	const fixIt = "{goal: Fix it, checks: [sh check.sh]}"
	first, second := h.Ends(verified, fixIt), h.Ends(verified, fixIt)
	hosttest.Equal(t, "early starts at first", len(hosttest.Logged[contracts.BaselineUnderWay](h, first.Mission)), 0)
	hosttest.Equal(t, "early starts then", len(hosttest.Logged[contracts.BaselineUnderWay](h, second.Mission)), 1)
	h.Contains(h.Model.Requests()[2].System, "answer is 41")
}
