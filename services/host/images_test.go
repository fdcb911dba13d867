package host_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/testenv/oci"
	"github.com/r1/r1/services/gateway/grants"
	"github.com/r1/r1/services/host/hosttest"
)

// pushToolchain pushes an image with a program, judge, that no host has. It passes if answer.txt holds the argument.
func pushToolchain(t *testing.T, r *oci.Registry, wanted string) string {
	judge := oci.File("/opt/judge/bin/judge", "#!/bin/sh\nread answer <answer.txt && [ \"$answer\" = \"$WANTED\" ]\n")
	config := v1.Config{Env: []string{"PATH=/opt/judge/bin:/bin", "WANTED=" + wanted, "HOME=/root", "GOPATH=/go"}}
	return r.PushFiles("dev:1", config, append(oci.Programs(t, "sh"), judge)...)
}

// withImages returns a host whose model writes the answer. It has no registry credentials, and its proxy refuses all.
func withImages(t *testing.T, files map[string]string, first ...scripted.Reply) *hosttest.Host {
	closed := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(closed.Close)
	files["answer.txt"] = "0\n"
	script := scripted.Turns(append(first, scripted.Write("answer.txt", "42\n"), scripted.Done("Answered."))...)
	return hosttest.New(t, files, script, "HTTPS_PROXY="+closed.URL, "HTTP_PROXY="+closed.URL)
}

const (
	byJudge = "goal: Answer\nchecks: [judge]\n"
	byHost  = "goal: Answer\nchecks: [grep -q 42 answer.txt]\n"
)

func TestAMissionIsVerifiedInAnImageWhoseToolchainTheHostLacks(t *testing.T) {
	t.Parallel()
	r := oci.Start(t)
	name := pushToolchain(t, r, "42")
	look := scripted.Bash(`echo "git:$(command -v git) home:$HOME gopath:$GOPATH."`)
	h := withImages(t, map[string]string{}, look)
	id := h.Submit(byJudge + "setup: [judge || echo installed >made]\nimage: " + name)

	pushToolchain(t, r, "another answer") // The contract has the digest, so even a fresh cache gets the first.
	h.Must(os.RemoveAll(filepath.Join(h.Home.Dir, "cache", "images")))
	m := h.Attend(id)
	hosttest.Equal(t, hosttest.Why(m), m.Status, contracts.Verified)
	h.Contains(h.Told(), "git: home:/r1/home gopath:.", "run in the image "+name+",")
	h.Contains(m.Image, name+"@sha256:")
	hosttest.Equal(t, "the receipt's image", h.Receipt(id).Contract.Spec.Image, m.Image)
	h.Contains(fmt.Sprint(hosttest.Logged[contracts.SetupProgressed](h, id)), "pull "+name)

	r.Close()
	h.Replays(id)
}

func TestARepositoryGetsAPrivateImageOnlyOnceAllowed(t *testing.T) {
	t.Parallel()
	r := oci.Start(t)
	h := withImages(t, map[string]string{"r1.yaml": "image: " + pushToolchain(t, r, "42")})
	_, err := h.TrySubmit(byJudge)
	h.Contains(fmt.Sprint(err), "--allow-image "+r.Host+"/dev", "r1 allow", "--image none")
	hosttest.Equal(t, "requests to the registry", r.Requests.Load(), 0)
	hosttest.Equal(t, "the image", h.Ends(contracts.Verified, byHost+"image: none").Image, "")

	h.Must(grants.Allow(h.Home.Env, h.Dir, contracts.Grants{PrivateImages: []string{r.Host + "/dev"}}))
	h.Ends(contracts.Verified, byJudge)
}

func TestADevcontainerIsUsedIfItCanBeAndElseNamed(t *testing.T) {
	t.Parallel()
	r := oci.Start(t)
	name := pushToolchain(t, r, "42")
	allowed := "private_images: [" + r.Host + "/dev]\n"
	for _, c := range []struct{ settings, mission, want string }{
		{`{"image": "` + name + `", /* more */ "features": {"lint": {}},}`, byJudge + allowed, "left out: the feature lint"},
		{`{"image": "` + name + `"}`, byHost, "is left out, and the host's toolchains are used: the image " + name},
		{`{"image": "` + name + `"}`, "goal: Answer\nchecks: [go vet]\n" + allowed, "has no go"},
		{`{"image": "ghcr.io/acme/dev:1"}`, byHost, "its registry does not answer"},
		{`{"build": {"dockerfile": "Dockerfile"}}`, byHost, "it builds a Dockerfile"},
	} {
		h := withImages(t, map[string]string{".devcontainer/devcontainer.json": c.settings})
		m, err := h.TrySubmit(c.mission)
		h.Must(err)
		h.Contains(strings.Join(m.Warnings, "\n"), c.want)
		hosttest.Equal(t, c.want+": has an image", m.Image != "", strings.HasPrefix(c.mission, byJudge))
	}
}

func TestAServersPolicyDecidesOnImages(t *testing.T) {
	t.Parallel()
	r := oci.Start(t)
	name := pushToolchain(t, r, "42")
	listed := "private_images: [" + r.Host + "/dev]\n"
	for _, c := range []struct{ policy, mission, want string }{
		{"", "image: " + name, "have the server's policy list " + r.Host + "/dev under private_images"},
		{"", listed + "image: " + name, "does not list access to the image"},
		{"public_registries: false", "image: ghcr.io/acme/dev:1", "have the server's policy list ghcr.io/acme/dev"},
	} {
		_, err := withImages(t, map[string]string{}).Serve(c.policy).TrySubmit(byJudge + c.mission)
		if !strings.Contains(fmt.Sprint(err), c.want) || r.Requests.Load() > 0 {
			t.Errorf("after %d requests the error is %v, want %q", r.Requests.Load(), err, c.want)
		}
	}
	strict := withImages(t, map[string]string{}).Serve(listed + "gate: {checks: [test -s answer.txt]}")
	_, err := strict.TrySubmit(byJudge + "image: " + name)
	strict.Contains(fmt.Sprint(err), "an image of your own could sway")

	server := withImages(t, map[string]string{".devcontainer.json": `{"image": "` + name + `"}`}).Serve(listed)
	server.Contains(server.Ends(contracts.Verified, byJudge).Image, name+"@sha256:")
}

// storeImage returns the settings and the files of an image of Redis.
func storeImage(t *testing.T) (v1.Config, []oci.Entry) {
	start := oci.File("/bin/start", "#!/bin/sh\necho >/data/mark && exec redis-server --requirepass \"$WORD\" \"$@\"\n")
	config := v1.Config{
		Entrypoint: []string{"start"}, Cmd: []string{"--port", "6379"}, WorkingDir: "/data",
		Volumes: map[string]struct{}{"/data": {}}, ExposedPorts: map[string]struct{}{"6379/tcp": {}},
	}
	return config, append(oci.Programs(t, "sh", "redis-server"), start)
}

func TestAComposeFilesServiceRunsFromItsImage(t *testing.T) {
	t.Parallel()
	r := oci.Start(t)
	config, files := storeImage(t)
	name := r.PushFiles("store:1", config, files...)
	compose := "services:\n  store:\n    image: " + name + "\n    environment: [WORD=open]\n    ports: ['16379:6379']\n"
	h := withImages(t, map[string]string{"compose.yaml": compose})

	repo, err := git.Open(t.Context(), h.Dir, h.Home.Env)
	h.Must(err)
	tree, err := repo.Tree(t.Context(), h.Git("rev-parse", "HEAD^{tree}"))
	h.Must(err)
	needs, err := detect.Needs(t.Context(), tree, nil, func(string) bool { return false })
	h.Must(err)
	h.Commit(map[string]string{"r1.yaml": missionfile.Starter(detect.Project{}, needs)}) // As r1 init does.
	h.Must(grants.Allow(h.Home.Env, h.Dir, contracts.Grants{PrivateImages: []string{r.Host + "/store"}}))

	const check = "redis-cli -p 16379 -a open ping | grep -q PONG && grep -q 42 answer.txt"
	m := h.Ends(contracts.Verified, "goal: Answer\nchecks: ['"+check+"']")
	h.Contains(h.Receipt(m.Mission).Contract.Spec.Services[0].Image, name+"@sha256:")
}

func TestServicesRunFromTheirImages(t *testing.T) {
	t.Parallel()
	r := oci.Start(t)
	config, files := storeImage(t)
	name := r.PushFiles("store:1", config, files...)
	const mission = `goal: Answer
checks:
  - >
    [ "$(redis-cli -p $MAIN incr runs)" = 8 ] && grep -q 42 answer.txt &&
    until redis-cli -p 17000 -a second role | grep -qE 'connected|sync'; do sleep 0.05; done
services:
  main: {image: %[1]q, env: {MAIN: $PORT}, init: redis-cli -p $PORT set runs 7}
  replica:
    image: %[1]q
    command: --port $PORT --replicaof main 6379
    environment: {WORD: second}
    ports: ["17000:7000"]
`
	h := withImages(t, map[string]string{})
	m := h.Ends(contracts.Verified, fmt.Sprintf(mission, name))
	h.Contains(h.Receipt(m.Mission).Contract.Spec.Services[0].Image, name+"@sha256:")

	config.Volumes, config.WorkingDir = nil, ""
	name = r.PushFiles("store:2", config, append(files, oci.File("/data/a", ""))...)
	service := "services: [{name: main, image: " + name
	h.Contains(hosttest.Why(h.Ends(contracts.Failed, byHost+service+"}]")), "main exited", "under writable")
	h.Ends(contracts.Verified, byHost+service+", writable: [/data]}]")
}
