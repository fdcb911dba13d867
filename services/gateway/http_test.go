package gateway_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/services/host/hosttest"
)

func serve(t *testing.T, policy string) *hosttest.Server {
	t.Parallel()
	return hosttest.New(t, answerProject, fixes).Serve(policy)
}

// request returns the status and the body of the server's answer.
func request(s *hosttest.Server, method, path, token, body string) (int, string) {
	s.Helper()
	req, err := http.NewRequestWithContext(s.Context(), method, s.URL+path, strings.NewReader(body))
	s.Must(err)
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	s.Must(err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	s.Must(err)
	return resp.StatusCode, string(answer)
}

// bundleOf returns some revisions as git itself bundles them.
func bundleOf(s *hosttest.Server, revisions string) string {
	s.Helper()
	path := filepath.Join(s.TempDir(), "bundle")
	s.Git("bundle", "create", "--quiet", path, revisions)
	content, err := os.ReadFile(path)
	s.Must(err)
	return string(content)
}

// withBundle returns the options that send a bundle, or none for "".
func withBundle(bundle, key string) client.SubmitOptions {
	if bundle == "" {
		return client.SubmitOptions{Key: key}
	}
	return client.SubmitOptions{Key: key, Bundle: strings.NewReader(bundle)}
}

var simple = contracts.Submission{
	Project:     "project",
	Goal:        "make the answer 42",
	NoPlan:      true,
	Checks:      []contracts.CheckRequest{{Command: "sh check.sh"}},
	ModelChoice: contracts.ModelChoice{Critic: llm.ByRule},
}

func TestOneKeyStartsOneMission(t *testing.T) {
	s := serve(t, "")
	admin, bundle := s.As(hosttest.AdminToken).Client, bundleOf(s, "HEAD")
	ids := make([]string, 4)
	var racers sync.WaitGroup
	for i := range ids {
		racers.Go(func() {
			m, err := admin.Submit(t.Context(), simple, withBundle(bundle, "build 7"))
			if err != nil {
				t.Error(err)
			}
			ids[i] = m.Mission
		})
	}
	racers.Wait()
	hosttest.Equal(t, "missions for one key", len(slices.Compact(ids)), 1)

	other := simple
	other.Goal = strings.Repeat("something else ", 1<<17)
	_, err := admin.Submit(t.Context(), other, withBundle(bundle, "build 7"))
	refused(t, err, http.StatusConflict, "asked for something else")

	colleague := s.As(s.Token("colleague", "*", contracts.MaySubmit)).Client
	theirs, err := colleague.Submit(t.Context(), simple, withBundle(bundle, "build 7"))
	s.Must(err)
	if theirs.Mission == ids[0] {
		t.Error("another person's key is not their own")
	}
}

// escapingBundle returns a bundle whose tree has a path that leads out of the checkout.
func escapingBundle(s *hosttest.Server) string {
	path := filepath.Join(s.TempDir(), "tree")
	s.Must(os.WriteFile(path, []byte("160000 ../out\x00"+strings.Repeat("a", 20)), 0o600))
	tree := s.Git("hash-object", "-t", "tree", "-w", "--literally", path)
	commit := s.Git("-c", "user.name=Example", "-c", "user.email=dev@example.com", "commit-tree", "-m", "Odd", tree)
	s.Git("branch", "odd", commit)
	return bundleOf(s, "odd")
}

func TestBadSubmissionsAreRefusedWithTheCause(t *testing.T) {
	s := serve(t, "limits: {bundle_mib: 1, submissions_per_minute: 2}")
	s.Commit(files{"more": "1"})
	whole := bundleOf(s, "HEAD")
	const outside = `[{"check": "true", "outside": [{"path": "/../../x"}]}]`
	for i, c := range []struct {
		mission, bundle string
		status          int
		says            string
	}{
		{`{"goal": "g"}`, "junk", 422, "not a git bundle"},
		{`{"goal": "g"}`, whole[:len(whole)-30], 422, "cannot be used"},
		{`{"goal": "g"}`, escapingBundle(s), 422, "would not check out"},
		{`{"goal": "g"}`, bundleOf(s, "HEAD~1..HEAD"), 422, "lacks some files"},
		{`{"goal": "g"}`, whole + strings.Repeat("x", 1<<20), 413, "limit of 1 MiB"},
		{`{"goal": "g"}`, "", 400, "either source.url"},
		{`{}`, whole, 422, "no goal"},
		{`{"goal": "g", "budget": {"usd": -1}}`, whole, 422, "budget"},
		{`{"goal": "g", "project": "a/b"}`, whole, 400, "cannot name a project"},
		{`{"goal": "g", "source": {"base": "absent"}}`, whole, 422, "absent"},
		{`{"goal": "g", "source": {"author": "a <b>\nparent x"}}`, whole, 422, "source.author"},
		{`{"goal": "g", "checks": [{"kind": "hidden"}]}`, whole, 422, "unknown kind"},
		{`{"goal": "g", "skills": [{"path": "../x"}]}`, whole, 422, "not a relative path"},
		{`{"goal": "g", "hidden_checks": ` + outside + `}`, whole, 422, "not an absolute path"},
		{`{"goal": "g", "tasks": [{"id": "a", "goal": "A", "after": ["a"]}]}`, whole, 422, "cycle"},
		{`{"goal": "g", "packs": ["absent"]}`, whole, 422, "absent"},
	} {
		var asked contracts.Submission
		s.Must(json.Unmarshal([]byte(c.mission), &asked))
		submitter := s.As(s.Token(fmt.Sprint("dev-", i), "*", contracts.MaySubmit)).Client
		_, err := submitter.Submit(t.Context(), asked, withBundle(c.bundle, ""))
		refused(t, err, c.status, c.says)
	}

	const unknown = `unknown field \"budget_usd\"`
	for _, want := range []string{unknown, unknown, "over the limit of 2 submissions a minute"} {
		_, body := request(s, http.MethodPost, "/v1/missions", hosttest.AdminToken, `{"goal": "g", "budget_usd": 1}`)
		s.Contains(body, want)
	}
	all, err := missions.All(t.Context(), s.Missions, missions.Filter{})
	s.Must(err)
	hosttest.Equal(t, "missions", len(all), 0)
	left, _ := filepath.Glob(s.Home.Dir + "/work/scratch*")
	hosttest.Equal(t, "scratch folders", len(left), 0)
}

func TestATokenExpires(t *testing.T) {
	s := serve(t, "")
	reader := contracts.Caller{Person: "brief", Projects: []string{"shop"}, Roles: []contracts.Right{contracts.MayRead}}
	asked := contracts.TokenRequest{Caller: reader, Expires: time.Now().Add(2 * time.Second)}
	token, err := s.As(hosttest.AdminToken).IssueToken(t.Context(), asked)
	s.Must(err)
	time.Sleep(time.Until(token.Expires))
	_, err = s.As(token.Secret).Info(t.Context())
	refused(t, err, http.StatusUnauthorized, "expired")
	_, err = s.As(hosttest.AdminToken).IssueToken(t.Context(), asked)
	refused(t, err, http.StatusBadRequest, "would have expired already")
}

func TestEachPersonsRequestsAreCounted(t *testing.T) {
	s := serve(t, "limits: {requests_per_minute: 10}")
	busy := s.Token("busy", "shop", contracts.MayRead)
	var statuses []int
	for range 20 {
		status, _ := request(s, http.MethodGet, "/v1/missions", busy, "")
		statuses = append(statuses, status)
	}
	if statuses[0] != http.StatusOK || !slices.Contains(statuses, http.StatusTooManyRequests) {
		t.Errorf("the answers are %v", statuses)
	}
	status, _ := request(s, http.MethodGet, "/v1/missions", s.Token("calm", "shop", contracts.MayRead), "")
	hosttest.Equal(t, "the answer to another person", status, http.StatusOK)
}

func TestEachPersonCanDoOnlyWhatIsTheirs(t *testing.T) {
	s := serve(t, "")
	owner := s.As(s.Token("owner", "project", contracts.MaySubmit, contracts.MayApprove))
	colleague := s.As(s.Token("colleague", "project", contracts.MaySubmit))
	approver := s.As(s.Token("approver", "PRO*", contracts.MayApprove))
	stranger := s.As(s.Token("stranger", "other", contracts.MaySubmit, contracts.MayApprove))
	s.Missions = owner
	id := s.Ends(contracts.NeedsReview, unchecked).Mission

	for _, c := range []struct {
		who    missions.Missions
		order  missions.Order
		status int
		says   string
	}{
		{owner, missions.Approve{}, http.StatusForbidden, "someone else"},
		{colleague, missions.Approve{}, http.StatusForbidden, "needs the role approve"},
		{colleague, missions.Cancel{}, http.StatusForbidden, "only owner"},
		{approver, missions.Cancel{}, http.StatusForbidden, "needs the role submit"},
		{approver, missions.Resume{}, http.StatusForbidden, "just rejected"},
		{stranger, missions.Approve{}, http.StatusNotFound, "none of your projects"},
	} {
		_, err := c.who.Order(t.Context(), id, c.order)
		refused(t, err, c.status, c.says)
	}

	s.Missions = stranger
	seen, err := missions.All(t.Context(), stranger, missions.Filter{})
	s.Must(err)
	hosttest.Equal(t, "missions that a stranger sees", len(seen), 0)
	hosttest.Equal(t, "events that a stranger sees", len(read(s.Host, client.Subscription{})), 0)
	_, err = s.TrySubmit(fixAnswer, func(asked *contracts.Submission) { asked.Project = "project" })
	refused(t, err, http.StatusForbidden, "is for the projects [other]")

	s.Missions = approver
	m := s.EndsAfter(contracts.Verified, id, missions.Approve{})
	hosttest.Equal(t, "who decided", m.Decisions[0].By, "approver")
}

func TestAStalledSubscriberHoldsUpNoMission(t *testing.T) {
	s := serve(t, "limits: {streams: 1}")
	idler := s.Token("idler", "*", contracts.MayRead)
	// It takes one event, and no more until the missions have ended. Their events are far more than a socket holds.
	stalled, release, finished := make(chan struct{}), make(chan struct{}), make(chan int)
	go func() {
		n := 0
		_ = s.As(idler).Events(t.Context(), client.Subscription{Follow: true}, func(e client.Event) error {
			n++
			if n == 1 {
				close(stalled)
				<-release
			}
			if e.Type == (contracts.MissionSealed{}).EventType() && strings.Contains(string(e.Data), `"verified"`) {
				return errors.New("enough")
			}
			return nil
		})
		finished <- n
	}()
	const large = 12
	for range large {
		id := s.Submit(fixAnswer, func(asked *contracts.Submission) {
			asked.MayChange = []string{strings.Repeat("x", 800<<10)}
		})
		s.Order(id, missions.Pause{})
	}
	<-stalled
	status, body := request(s, http.MethodGet, "/v1/events", idler, "")
	hosttest.Equal(t, "the answer to a second stream", status, http.StatusTooManyRequests)
	s.Contains(body, "limit of 1 open")

	id := s.Ends(contracts.Verified, fixAnswer).Mission
	close(release)
	hosttest.Equal(t, "events that it then gets", <-finished, 2*large+s.State(id).Seq)
}
