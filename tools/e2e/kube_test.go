//go:build integration

package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/blob/s3"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/testenv"
)

// The test binary is also the scripted model, beside each executor. It fixes the answer only if it has the pack's
// advice.
func init() {
	programs["model"] = func() int {
		steps := turns(bash("echo x >> log"), bash("sleep 12"), bash("sleep 13"), fix, done)
		model := scripted.Start(func(r scripted.Request) scripted.Reply {
			if !strings.Contains(r.Body, "Advice of demo") {
				return scripted.Blocked("the pack is missing")
			}
			return steps(r)
		})
		panic(http.ListenAndServe("127.0.0.1:8999", model.Config.Handler))
	}
}

const kubeValues = `
image: {repository: %[1]s/r1, tag: %[2]q}
jaeger: {enabled: true}
nats: {storage: {size: 1Gi}}
s3: {storage: {size: 1Gi}}
publishers: [{name: acme, publicKey: %[3]q}]
config:
  skills/house/SKILL.md: "---\nname: house\ndescription: House rules\n---\nKeep it short."
services:
  gateway: {replicas: 2}
  ledger: {replicas: 2}
  executor:
    image: %[1]s/r1-test:%[2]s
    env: [{name: ANTHROPIC_BASE_URL, value: "http://127.0.0.1:8999"}, {name: ANTHROPIC_API_KEY, value: %[4]s}]
    sidecars: [{name: model, image: "%[1]s/r1-test:%[2]s", command: [/usr/local/bin/model]}]
`

// kube is a namespace of its own on the cluster that KUBECONFIG names.
type kube struct {
	*office
	namespace string
}

func (k *kube) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, program, append([]string{"--namespace", k.namespace}, args...)...)
}

func (k *kube) do(program string, args ...string) string {
	k.Helper()
	start := time.Now()
	out, err := k.command(context.Background(), program, args...).CombinedOutput()
	k.Logf("%s %.60s: %v", program, strings.Join(args, " "), time.Since(start).Round(time.Second))
	if err != nil {
		k.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

// forward keeps a port of the cluster's open on loopback, whatever becomes of the pod behind it.
func (k *kube) forward(target string, port int, ready string) string {
	address := freeAddress(k.world)
	go func() {
		for ; k.Context().Err() == nil; time.Sleep(200 * time.Millisecond) {
			ports := fmt.Sprint(address[strings.Index(address, ":")+1:], ":", port)
			_ = k.command(k.Context(), "kubectl", "port-forward", target, ports).Run()
		}
	}()
	k.await("http://" + address + ready)
	return "http://" + address
}

func (k *kube) await(url string) {
	testenv.Eventually(k, url+" answers", func() bool {
		resp, err := http.Get(url)
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
}

func (k *kube) secret(name, key string) string {
	field := "jsonpath={.data." + strings.ReplaceAll(key, ".", `\.`) + "}"
	value, err := base64.StdEncoding.DecodeString(k.do("kubectl", "get", "secret", "r1-"+name, "-o", field))
	k.must(err)
	return string(value)
}

func (k *kube) leader() string {
	var report struct {
		Accounts []struct {
			Streams []struct {
				Name    string
				Cluster struct{ Leader string }
			} `json:"stream_detail"`
		} `json:"account_details"`
	}
	_, body := k.get(k.forward("pod/r1-nats-0", 8222, "/healthz")+"/jsz?streams=true", "")
	k.must(json.Unmarshal([]byte(body), &report))
	for _, account := range report.Accounts {
		for _, stream := range account.Streams {
			if stream.Name == contracts.LogStream {
				return stream.Cluster.Leader
			}
		}
	}
	k.Fatal("no log in " + body)
	return ""
}

// jaegerTrace asks Jaeger's query API.
func (w *world) jaegerTrace(url, id string) (spans []span) {
	var answer struct {
		Data []struct {
			Spans []struct {
				SpanID, OperationName, ProcessID string
				References                       []struct{ SpanID string }
			}
			Processes map[string]struct{ ServiceName string }
		}
	}
	_, body := w.get(url+"/api/traces/"+id, "")
	w.must(json.Unmarshal([]byte(body), &answer))
	for _, trace := range answer.Data {
		for _, s := range trace.Spans {
			spans = append(spans, span{id: s.SpanID, name: s.OperationName, service: trace.Processes[s.ProcessID].ServiceName})
			for _, parent := range s.References {
				spans[len(spans)-1].parent = parent.SpanID
			}
		}
	}
	return spans
}

func TestKubeInstallsRunsSurvivesAndUpgrades(t *testing.T) {
	if os.Getenv("R1_KUBE_REGISTRY") == "" {
		t.Skip("this test needs a cluster, and images in a registry; run make e2e-kube")
	}
	k := &kube{office: &office{world: newWorld(t, answerProject, nil)}, namespace: "r1-test-" + journal.RandomID(3)}
	private, public := plainKey(1)
	settings := fmt.Sprintf(kubeValues, os.Getenv("R1_KUBE_REGISTRY"), os.Getenv("R1_KUBE_TAG"), public, scripted.Key)
	k.write(files{"../acme.key": private, "../values.yaml": settings})
	chart, _ := filepath.Abs("../../helm/r1")
	values := []string{"r1", chart, "--wait", "--timeout", "8m", "-f", k.dir + "/values.yaml"}
	if own := os.Getenv("R1_KUBE_VALUES"); own != "" {
		values = append(values, "-f", own)
	}
	k.do("kubectl", "create", "namespace", k.namespace)
	k.do("kubectl", "label", "namespace", k.namespace, "pod-security.kubernetes.io/enforce=restricted")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the namespace is left for you to look at:", k.namespace, k.do("kubectl", "get", "pods"))
		} else {
			k.do("kubectl", "delete", "namespace", k.namespace, "--wait=false")
		}
	})
	k.do("helm", append([]string{"install"}, values...)...)
	k.contains(k.do("helm", "test", "r1", "--logs"), "authentic", "verified")

	k.url = k.forward("service/r1-gateway", 7070, "/readyz")
	k.env = append(k.env, "R1_SERVER="+k.url, "R1_TOKEN="+k.secret("admin", "R1_TOKEN"))
	issued := k.exits(0, "token", "issue", "dev", "--project", "*", "--role", "submit,publish")
	k.env = append(k.env, "R1_TOKEN="+strings.TrimSpace(issued.stdout))
	k.write(files{
		"../demo/pack.yaml":     "name: demo\nversion: 1.0.0",
		"../demo/demo/SKILL.md": markdownSkill("demo", "Advice", "Advice of demo."),
	})
	k.pack(0, "sign", "../demo", "--key", "../acme.key")
	k.pack(0, "publish", "../demo")

	m := decode[contracts.Mission](k.world, simple("--pack", "demo", "--detach")...)
	follower := k.start("events", m.Mission, "--follow")
	reached := func(step string) {
		follower.stdout.await(t, `"preview":"`+step+`"`)
	}
	leader := k.leader()
	reached("sleep 12")
	k.do("kubectl", "delete", "pod", "--selector", "app.kubernetes.io/component=executor", "--wait=false")
	reached("sleep 13")
	k.do("kubectl", "delete", "pod", "--selector", "app.kubernetes.io/component=executor",
		"--grace-period=1", "--wait=false")
	k.do("kubectl", "delete", "pod", leader, "--grace-period=1", "--wait=false")
	r := k.ends(contracts.Verified, "resume", m.Mission, "--json")
	equal(k.world, "log", k.file(r, "log"), "x\n")
	equal(k.world, "what was followed", follower.wait().stdout, k.exits(0, "events", m.Mission).stdout)
	shifts := slices.DeleteFunc(k.events(m.Mission), func(e contracts.Event) bool {
		return e.Type != "r1.work.started" || e.Work != "implement/main"
	})
	equal(k.world, "three executors had a turn", len(shifts) >= 3, true)
	receipt := k.checkReceipt(r.Receipt)
	equal(k.world, "the submitter", receipt.By, "dev")
	equal(k.world, "the packs", fmt.Sprint(receipt.Contract.Spec.Packs), "[demo@1.0.0]")
	equal(k.world, "the keys", receipt.KeyCustody, "per service")
	equal(k.world, "the isolation", fmt.Sprint(receipt.Isolation), "[{landlock landlock loopback}]")
	k.contains(fmt.Sprint(receipt.Skills), "house operator")

	jaeger := k.forward("service/r1-jaeger", 16686, "/api/services")
	k.awaitTrace(wholeTrace, func() []span { return k.jaegerTrace(jaeger, m.TraceID) })
	t.Log("spans in Jaeger:", len(k.jaegerTrace(jaeger, m.TraceID)))
	k.checkStoreRights()

	secrets := func() string {
		return k.secret("admin", "R1_TOKEN") + k.secret("executor", "key.pem") + k.secret("nats", "R1_NATS_LEDGER")
	}
	before, ledgerKey := secrets(), k.secret("ledger", "key.pem")
	upgrade := append([]string{"upgrade", "--set", "keyGenerations.ledger=2,keyGenerations.verifier=2"}, values...)
	rollback := []string{"rollback", "r1", "1", "--wait", "--timeout", "8m"}
	for _, change := range [][]string{upgrade, rollback} {
		during := k.exits(0, simple("--pack", "demo", "--detach")...).Mission
		k.do("helm", change...)
		testenv.Eventually(t, "the old pods have gone", func() bool {
			out, _ := k.command(t.Context(), "kubectl", "get", "pods").Output()
			return !strings.Contains(string(out), "Terminating")
		})
		k.await(k.url + "/readyz")
		k.checkReceipt(k.ends(contracts.Verified, "resume", during, "--json").Receipt)
		k.checkReceipt(r.Receipt)
		equal(k.world, "secrets after "+change[0], secrets() == before && k.secret("ledger", "key.pem") != ledgerKey, true)
	}
	verified := decode[[]contracts.MissionSummary](k.world, "list", "--status", "verified")
	equal(k.world, "verified missions", len(verified), 4)
	k.contains(k.do("kubectl", "exec", "deployment/r1-gateway", "--", "r1", "ledger", "verify"), "intact", "4 missions")
}

// checkStoreRights holds the bundled store to what the executor's keys may do.
func (k *kube) checkStoreRights() {
	keys := settings.Environ{
		"AWS_ACCESS_KEY_ID=" + k.secret("executor", "AWS_ACCESS_KEY_ID"),
		"AWS_SECRET_ACCESS_KEY=" + k.secret("executor", "AWS_SECRET_ACCESS_KEY"),
		"AWS_REGION=us-east-1",
	}
	bucket, err := s3.Open(k.forward("service/r1-s3", 7070, "/healthz")+"/r1-store", keys.Get)
	k.must(err)
	ctx, objects := k.Context(), bucket.Area(s3.Objects)
	d, err := objects.Write(ctx, strings.NewReader(strings.Repeat("large", 4<<20)))
	k.must(err)
	k.must(blob.Store{Backend: objects}.Check(ctx, d))
	_, writesReceipt := bucket.Area(s3.Receipts).Write(ctx, strings.NewReader("x"))
	_, readsHidden := bucket.Area(s3.Hidden).Open(ctx, d)
	writesHead := bucket.Head().Save(ctx, []byte("x"), true)
	removes := objects.Remove(ctx, blob.Item{Digest: d, Written: time.Now().Add(time.Hour)})
	for _, err := range []error{writesReceipt, readsHidden, writesHead, removes} {
		k.contains(strings.ToLower(fmt.Sprint(err)), "denied")
	}
}
