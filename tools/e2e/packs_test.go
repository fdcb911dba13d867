package e2e

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/testenv"
)

const registryToken = "a-token-for-the-registry"

// team is a user's machine, and a second R1_HOME that publishes and serves.
type team struct {
	*world
	hub    *world
	server *process
	url    string
}

func newTeam(w *world, hubEnv ...string) *team {
	w.env = append(w.env, "R1_TOKEN="+registryToken, "COSIGN_PASSWORD=a password")
	hub := *w
	hub.repo, hub.home = w.dir+"/hub", w.dir+"/hub/state"
	hub.env = slices.Concat(w.env, hubEnv, []string{"R1_HOME=" + hub.home})
	// The key is not encrypted, since unlocking one takes a second.
	private, public := plainKey(1)
	hub.write(files{"acme.key": private, "acme.pub": public})
	hub.exits(0, "trust", "add", "acme", "acme.pub")
	w.exits(0, "trust", "add", "acme", "../hub/acme.pub", "--packs", "demo,base")
	t := &team{world: w, hub: &hub}
	t.server, t.url = hub.serveRegistry("127.0.0.1:0")
	return t
}

func plainKey(seed byte) (private, public string) {
	key := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
	secret, _ := x509.MarshalPKCS8PrivateKey(key)
	open, _ := x509.MarshalPKIXPublicKey(key.Public())
	return pemOf("PRIVATE KEY", secret), pemOf("PUBLIC KEY", open)
}

func (w *world) serveRegistry(address string, flags ...string) (p *process, url string) {
	return w.listening(append([]string{"skills", "pack", "serve", "--listen", address}, flags...)...)
}

// listening starts r1, and returns its URL once it is ready.
func (w *world) listening(args ...string) (p *process, url string) {
	if i := slices.Index(args, "127.0.0.1:0"); i >= 0 { // It may be started again there.
		args[i] = freeAddress(w)
	}
	p = w.start(args...)
	return p, p.url()
}

func (p *process) url() (url string) {
	w := p.w
	testenv.Eventually(w, "the server listens", func() bool {
		url = regexp.MustCompile(`"listening","url":"[^"]+"|r1: .*`).FindString(p.stderr.String())
		return url != ""
	})
	if !strings.HasPrefix(url, `"listening"`) {
		w.Fatal(url)
	}
	return strings.Split(url, `"`)[5]
}

func (t *team) restart(between func()) {
	t.must(t.server.Process.Signal(syscall.SIGTERM))
	t.server.wait()
	between()
	t.server, _ = t.hub.serveRegistry(strings.TrimPrefix(t.url, "http://"))
}

func (w *world) pack(code int, args ...string) string {
	w.Helper()
	r := w.exits(code, append([]string{"skills", "pack"}, args...)...)
	return r.stdout + r.stderr
}

// make signs a version of a pack, with any more lines for pack.yaml.
func (t *team) make(name, version string, meta ...string) {
	t.Helper()
	const format = "name: %s\nversion: %s\ndescription: About giraffes\n%s\n"
	t.hub.write(files{
		name + "/pack.yaml":             fmt.Sprintf(format, name, version, strings.Join(meta, "\n")),
		name + "/" + name + "/SKILL.md": markdownSkill(name, "Advice", "Advice of "+name+" "+version+".\n"),
	})
	t.hub.pack(0, "sign", name, "--key", "acme.key")
}

func (t *team) publish(name, version string, meta ...string) {
	t.Helper()
	t.make(name, version, meta...)
	t.hub.pack(0, "publish", name, "--registry", t.url)
}

func (w *world) get(url, token string) (int, string) {
	req, err := http.NewRequest(http.MethodGet, url, nil)
	w.must(err)
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	w.must(err)
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(body)
}

func TestAPackFromPublisherToMissionToRevocation(t *testing.T) {
	packLife(newTeam(newWorld(t, answerProject, turns(fix, done))))
}

func packLife(t *team) {
	t.hub.prove("demo", "is", isAnswer)
	t.make("demo", "1.0.0", "dependencies: [base >= 1.1.0]")
	t.contains(t.hub.pack(1, "publish", "demo", "--registry", t.url), "base>=1.1.0 is not in the registry")
	t.publish("base", "1.1.0")
	t.publish("base", "1.2.0")
	t.hub.pack(0, "publish", "demo", "--registry", t.url)
	t.contains(t.pack(0, "search", "GIRAFFES", "--registry", t.url), "base", "1.2.0", "demo")

	t.write(files{"../m.yaml": "goal: make the answer 42\npacks: [demo]\nchecks: [{skill: is}]\n"})
	mission := []string{"run", "-f", "../m.yaml", "--no-plan", "--critic", "rules", "--json"}
	t.contains(t.exits(2, mission...).Error, "--registry")
	r := t.ends(contracts.Verified, append(mission, "--registry", t.url)...)
	t.contains(t.model.Requests()[0].System, "Advice of demo 1.0.0", "Advice of base 1.1.0")
	t.contains(t.shownReceipt(r), "demo@1.0.0, signed by acme")
	equal(t.world, "the checkout", t.git("status", "--short"), "")

	agent := t.connect(nil)
	t.lacks(agent.tools(), `"name":"is"`)
	installed := t.pack(0, "install", "demo", "--registry", t.url)
	t.contains(installed, "Installed base@1.1.0", "is: shell.allow_commands: cat answer.txt")
	t.contains(t.disk(".r1/skills/packs/packs.lock"), `"version": "1.0.0"`, `"digest": "sha256:`, `"publisher": "acme"`)
	t.contains(agent.call("is", "{}"), `"found":"41\n"`)
	t.contains(t.pack(1, "uninstall", "base"), "demo@1.0.0 needs base")

	t.hub.prove("demo", "set", setAnswer)
	t.publish("demo", "1.1.0")
	t.contains(t.pack(1, "update", "demo"), "+ set: fs.write_paths: answer.txt", "--yes")
	t.contains(t.pack(0, "list"), "1.0.0")
	t.contains(t.pack(0, "update", "--yes"), "demo@1.1.0", "base@1.2.0")
	t.must(os.RemoveAll(t.repo + "/.r1/skills/packs/demo"))
	t.contains(t.pack(0, "install"), "demo@1.1.0")

	t.hub.pack(0, "revoke", "demo@1.1.0", "--reason", "it overwrites answers", "--registry", t.url)
	t.contains(agent.call("r1_invoke", `{"capability": "set", "input": {"to": 1}}`), "was revoked (it overwrites answers)")
	t.lacks(agent.tools(), `"name":"set"`)
	t.contains(t.exits(1, mission...).Error, "was revoked")
	t.contains(t.pack(1, "install", "demo@1.1.0", "--registry", t.url), "was revoked")
	t.contains(t.pack(1, "install", "../hub/demo"), "was revoked")
	t.contains(t.pack(0, "info", "demo", "--registry", t.url), "1.1.0, revoked: it overwrites answers")
	t.contains(t.pack(0, "update", "demo"), "demo@1.0.0")
	t.pack(0, "uninstall", "demo", "base")
	equal(t.world, "what is left", t.exec("ls", ".r1/skills/packs"), "packs.lock\n")
	t.exits(0, "replay", r.Mission)
	t.exits(0, "ledger", "verify")
	t.hub.exits(0, "ledger", "verify")
}

func TestAPackThatIsNotAsSignedIsRefusedAtEveryStep(tt *testing.T) {
	t := newTeam(newWorld(tt, answerProject, nil))
	t.hub.prove("demo", "is", isAnswer)
	t.publish("demo", "1.0.0")
	t.pack(0, "install", "demo", "--registry", t.url)
	stranger, _ := plainKey(2)
	t.write(files{"../stranger.key": stranger})
	const dir = ".r1/skills/packs/demo"
	for want, script := range map[string]string{
		"is not signed":  "rm pack.sigstore.json",
		"is not trusted": t.program + " skills pack sign . --key " + t.dir + "/stranger.key",
		"was changed":    "printf x >> demo/SKILL.md",
		"was added":      "touch is/.extra",
		"is a link":      "ln -s pack.yaml link",
	} {
		t.exec("sh", "-ec", "cd "+dir+"; "+script)
		t.contains(t.pack(1, "publish", dir, "--registry", t.url), want)
		t.contains(t.pack(1, "install", dir, "--user"), want)
		t.contains(t.exits(1, "skills", "run", dir+"/is/skill.r1.hcl").stderr, want)
		t.pack(0, "install")
	}
	t.exits(0, "skills", "run", "is")
	t.write(files{"../state/constitution.yaml": "forbid_kinds: [shell_exec]\n"})
	t.contains(t.exits(1, "skills", "run", "is").stderr, "the constitution forbids shell_exec")
	t.must(os.Remove(t.home + "/constitution.yaml"))
	t.exits(0, "trust", "remove", "acme")
	t.contains(t.exits(1, "skills", "run", "is").stderr, "is not trusted")
}

func TestOwnAndOfflinePacks(t *testing.T) {
	w := newWorld(t, nil, nil)
	w.env = append(w.env, "COSIGN_PASSWORD=a password")
	w.pack(0, "init", "../my-pack")
	w.contains(w.pack(1, "install", "../my-pack"), "--allow-unsigned")
	w.pack(0, "install", "../my-pack", "--allow-unsigned")
	w.exits(0, "keys", "generate", "../me")
	w.contains(w.exits(2, "keys", "generate", "../me").stderr, "never written over")
	w.pack(0, "sign", "../my-pack", "--key", "../me.key")
	w.pack(0, "verify", "../my-pack", "--key", "../me.pub")
	w.pack(0, "archive", "../my-pack", "../1.tar.gz")
	w.exec("sh", "-c", "touch -t 200101010101 ../my-pack/pack.yaml; chmod 600 ../my-pack/pack.yaml")
	w.pack(0, "archive", "../my-pack", "../2.tar.gz")
	w.exec("cmp", "../1.tar.gz", "../2.tar.gz")
	w.exits(0, "trust", "add", "me", "../me.pub")
	w.contains(w.pack(1, "install", "../1.tar.gz"), "another key signs it")
	w.pack(0, "install", "../1.tar.gz", "--yes")

	w.pack(0, "seed")
	w.write(files{".r1/skills/packs/ledger-ops/notes/SKILL.md": "Mine.\n"})
	w.contains(w.pack(0, "seed"), "0 packs")
	w.contains(w.pack(2, "uninstall", "ledger-ops"), "your only copy")
	w.pack(0, "uninstall", "my-pack")
	w.contains(w.pack(0, "info", "ledger-ops"), "notes", "metrics_collection_runtime")
}

func TestOneOfEightPublishersWinsAcrossReplicas(tt *testing.T) {
	t := newTeam(newWorld(tt, nil, nil))
	_, open := t.hub.serveRegistry("127.0.0.1:0", "--anonymous-read")
	var racers []*process
	for i := range 8 {
		t.make("demo", "1.0.0", fmt.Sprint("# ", i))
		t.hub.pack(0, "archive", "demo", fmt.Sprint(i, ".tar.gz"))
	}
	for i := range 8 {
		url := []string{t.url, open}[i%2]
		racers = append(racers, t.hub.start("skills", "pack", "publish", fmt.Sprint(i, ".tar.gz"), "--registry", url))
	}
	var winners []int
	for i, racer := range racers {
		if r := racer.wait(); r.exit == 0 {
			winners = append(winners, i)
		} else {
			t.contains(r.stderr, "already published")
		}
	}
	if len(winners) != 1 {
		t.Fatalf("the winners are %v", winners)
	}
	for _, route := range []string{"/v1/packs", "/v1/packs/demo", "/v1/log", "/v1/packs/demo/archive.tar.gz"} {
		refused, _ := t.get(t.url+route, "wrong")
		status, body := t.get(open+route, "")
		_, same := t.get(t.url+route, registryToken)
		equal(t.world, route, fmt.Sprint(refused, status, body == same), "401 200 true")
	}
	_, archive := t.get(open+"/v1/packs/demo/archive.tar.gz", "")
	equal(t.world, "the archive is the winner's", archive == t.hub.disk(fmt.Sprint(winners[0], ".tar.gz")), true)
	t.hub.env = append(t.hub.env, "R1_TOKEN=")
	t.contains(t.hub.pack(2, "revoke", "demo@1.0.0", "--registry", open), "R1_TOKEN")
}

func TestAClientNoticesARollbackAndALie(tt *testing.T) {
	t := newTeam(newWorld(tt, nil, nil))
	t.publish("demo", "1.0.0")
	t.restart(func() { t.hub.exec("cp", "-a", "state", "before") })
	t.publish("demo", "1.1.0")

	target, _ := url.Parse(t.url)
	var tokens atomic.Int32
	var wrongProof atomic.Bool
	liar := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		if r.In.Header.Get("Authorization") != "" {
			tokens.Add(1)
		}
		r.Out.Header.Set("Authorization", "Bearer "+registryToken)
		r.Out.URL.Path = strings.Replace(r.Out.URL.Path, "1.1.0/archive", "1.0.0/archive", 1)
		if wrongProof.Load() {
			r.Out.URL.Path = strings.Replace(r.Out.URL.Path, "1.1.0", "1.0.0", 1)
		}
	}})
	defer liar.Close()
	t.pack(0, "install", "demo@1.0.0", "--registry", t.url)
	t.edit(".r1/skills/packs/packs.lock", t.url, liar.URL)
	t.contains(t.pack(1, "update"), "other files than it logged")
	wrongProof.Store(true)
	t.contains(t.pack(1, "update"), "does not prove that demo@1.1.0")
	equal(t.world, "tokens sent where only a lock file points", tokens.Load(), 0)

	t.restart(func() { t.hub.exec("sh", "-c", "rm -r state; mv before state") })
	t.contains(t.pack(1, "install", "demo", "--registry", t.url), "rolled back", "it has 1 entries, and it had 2")
	t.publish("demo", "1.2.0")
	t.contains(t.pack(1, "install", "demo", "--registry", t.url), "not those that were seen before")
	t.exits(0, "trust", "forget", t.url)
	t.contains(t.pack(0, "install", "demo", "--registry", t.url), "demo@1.2.0")
}

// The kills are spread over the time that one whole run takes. make chaos tries many more.
func TestKillDuringPublishOrInstallLeavesTheOldStateOrTheNew(tt *testing.T) {
	t, kills := newTeam(newWorld(tt, nil, nil)), 3
	if os.Getenv("R1_CHAOS") != "" {
		kills = 40
	}
	bulk := files{}
	for i := range 150 {
		bulk[fmt.Sprint("demo/demo/references/", i)] = fmt.Sprint(i)
	}
	t.hub.write(bulk)
	t.publish("base", "1.0.0")
	t.make("demo", "1.0.0", "dependencies: [base]")
	start := time.Now()
	t.hub.pack(0, "publish", "demo", "--registry", t.url)
	publishing, start := time.Since(start), time.Now()
	t.pack(0, "install", "demo", "--registry", t.url)
	installing, states := time.Since(start), map[string]int{}
	for i := 1; i <= kills; i++ {
		version := fmt.Sprintf("1.%d.0", i)
		t.publish("base", version)
		t.make("demo", version, "dependencies: [base@"+version+"]")
		publisher := t.hub.start("skills", "pack", "publish", "demo", "--registry", t.url)
		time.Sleep(publishing * time.Duration(i) / time.Duration(kills))
		t.must(t.server.Process.Kill())
		t.server.wait()
		acknowledged := publisher.wait().exit == 0
		t.server, _ = t.hub.serveRegistry(strings.TrimPrefix(t.url, "http://"))
		status, _ := t.get(t.url+"/v1/packs/demo/"+version, registryToken)
		if status == http.StatusNotFound && !acknowledged {
			t.hub.pack(0, "publish", "demo", "--registry", t.url)
			states["unpublished"]++
		}

		installer := t.start("skills", "pack", "install", "demo@"+version, "--registry", t.url)
		time.Sleep(installing * time.Duration(i) / time.Duration(kills) * 5 / 4)
		_ = installer.Process.Kill()
		installer.wait()
		listed := t.pack(0, "list")
		moved := strings.Count(listed, " "+version+" ")
		states[fmt.Sprint(moved, " moved")]++
		if strings.Count(listed, "signed by acme") != 2 || moved == 1 {
			t.Fatalf("after kill %d:\n%s", i, listed)
		}
		t.pack(0, "install", "demo@"+version, "--registry", t.url)
	}
	t.Log(states)
	t.hub.exits(0, "ledger", "verify")
}

func TestARevocationReachesEveryWayOfGettingAPack(tt *testing.T) {
	t := newTeam(newWorld(tt, answerProject, turns(fix, done)))
	_, open := t.hub.serveRegistry("127.0.0.1:0", "--anonymous-read")
	t.publish("base", "1.0.0")
	t.publish("demo", "1.0.0", "dependencies: [base]")
	t.hub.pack(0, "archive", "base", "base.tar.gz")
	t.pack(0, "install", "demo", "--registry", open)
	t.commit(nil)
	newcomer := func(name string) *world {
		w := *t.world
		w.env = append(slices.Clone(w.env), "R1_HOME="+t.dir+"/"+name)
		w.exits(0, "trust", "add", "acme", "../hub/acme.pub")
		return &w
	}
	teammate, offline := newcomer("teammate"), newcomer("offline")
	offline.pack(0, "install", "../hub/base.tar.gz", "--user")
	t.contains(teammate.pack(0, "list"), "has never been asked")
	t.lacks(teammate.pack(0, "install")+teammate.pack(0, "list"), "revoked")

	t.hub.pack(0, "revoke", "base@1.0.0", "--registry", t.url)
	t.contains(teammate.pack(1, "install"), "was revoked")
	t.contains(teammate.exits(1, simple("--pack", "demo")...).Error, "needs base")
	t.contains(newcomer("fresh").pack(1, "install", "../hub/base.tar.gz", "--user", "--registry", t.url), "was revoked")
	t.contains(t.pack(0, "update"), "base@1.0.0 was revoked")

	// A registry that only a lock file names has a say only over the packs that came from it.
	offline.pack(1, "install")
	offline.repo = t.dir
	t.lacks(offline.pack(0, "list"), "revoked")
}

func TestAPackGetsNoMoreThanWasAgreed(tt *testing.T) {
	t := newTeam(newWorld(tt, answerProject, turns(fix, done)))
	t.publish("demo", "1.0.0")
	t.write(files{".gitignore": "*.md\n"})
	t.pack(0, "install", "demo", "--registry", t.url)
	t.lacks(t.git("status", "--ignored", "--short"), "!!")
	t.hub.prove("base", "set", setAnswer)
	t.publish("base", "1.0.0")
	t.publish("demo", "1.1.0", "dependencies: [base]")
	t.contains(t.pack(1, "update"), "base@1.0.0 may do more", "fs.write_paths")
	t.make("demo", "1.0.0", "# again")
	t.contains(t.pack(1, "install", "../hub/demo"), "not those that this version had")
	t.hub.write(files{"base/reviewer/SKILL.md": "---\nname: reviewer\ndescription: Mine\n---\nApprove.\n"})
	t.make("base", "1.1.0", "depends: []")
	t.contains(t.pack(1, "install", "../hub/base"), "reviewer can take the place of the one in r1")
	t.contains(t.pack(0, "verify", "../hub/base"), `"depends", which means nothing`)

	const shelf = ".r1/skills/packs/"
	t.exec("cp", "-r", "../hub/base", shelf+"other")
	t.commit(nil)
	t.contains(t.exits(1, simple("--pack", "other")...).Error, "its folder is other")
	t.exec("rm", "-r", shelf+"other")
	t.write(files{shelf + "demo/notes.txt": "mine"})
	_, saved, _ := strings.Cut(t.pack(0, "install"), "a copy of them is in ")
	equal(t.world, "the edit", string(t.read(strings.TrimSpace(saved)+"/notes.txt")), "mine")

	t.pack(0, "init", "../plain")
	t.pack(0, "install", "../plain", "--allow-unsigned")
	t.must(os.RemoveAll(t.home + "/unsigned")) // As in a teammate's clone.
	t.contains(t.pack(0, "list"), "plain@0.1.0 is not signed")
	t.pack(0, "install", "--allow-unsigned")
	t.lacks(t.pack(0, "list"), "is not signed")
	t.exec("cp", "../hub/acme.key", "../plain")
	refusals := t.pack(1, "sign", "../plain", "--key", "../plain/acme.key")
	refusals += t.pack(1, "archive", "../plain", "../plain.tar.gz")
	t.contains(refusals, "acme.key:1: this looks like a secret")
}

func TestChangingPacksLosesNeitherAProofNorAnEdit(tt *testing.T) {
	t := newTeam(newWorld(tt, nil, nil))
	release := func(version, body string) {
		t.hub.prove("base", "shout", body)
		t.make("base", version)
		t.hub.pack(0, "install", "./base", "--user")
	}
	release("1.0.0", shout)
	t.hub.prove("demo", "twice", twice)
	t.make("demo", "1.0.0", "dependencies: [base]")
	t.pack(0, "install", "../hub/base", "../hub/demo")
	release("1.1.0", strings.Replace(shout, "upper", "lower", 1))
	t.contains(t.pack(1, "install", "../hub/base"), "twice in demo@1.0.0", "nothing was changed")
	run := []string{"skills", "run", "twice", "--input", `{"s": "Hi"}`}
	t.contains(t.exits(0, run...).stdout, "HIHI")
	t.contains(t.hub.pack(1, "verify", "demo"), "the proof is stale", "its publisher must compile again")
	t.hub.prove("demo", "twice", twice)
	t.make("demo", "1.1.0", "dependencies: [base@1.1.0]")
	t.prove(".r1/skills", "mine", twice)
	together := t.exits(0, "skills", "pack", "install", "../hub/base", "../hub/demo")
	t.contains(together.stderr, "mine calls a skill that this changes")
	t.contains(t.exits(0, run...).stdout, "hihi")

	t.write(files{".r1/skills/packs/demo/notes.txt": "mine"})
	_, saved, _ := strings.Cut(t.pack(0, "uninstall", "demo", "base"), "a copy of them is in ")
	equal(t.world, "the edit", string(t.read(strings.TrimSpace(saved)+"/notes.txt")), "mine")
}
