//go:build integration

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/services/gateway"
	"github.com/r1/r1/services/host/provision"
)

// render returns the chart's objects as JSON, under "Kind/name".
func (w *world) render(flags ...string) map[string]string {
	w.Helper()
	chart, _ := filepath.Abs("../../helm/r1")
	w.exec("helm", append([]string{"lint", "--strict", "--kube-version", "1.34.0", chart}, flags...)...)
	objects := map[string]string{}
	rendered := w.exec("helm", append([]string{"template", "r1", chart, "--kube-version", "1.34.0"}, flags...)...)
	for doc := range strings.SplitSeq(rendered, "\n---\n") {
		var value any
		var head struct {
			Kind     string
			Metadata struct{ Name string }
		}
		w.must(yaml.Unmarshal([]byte(doc), &value))
		data, err := json.Marshal(value)
		w.must(err)
		w.must(json.Unmarshal(data, &head))
		objects[head.Kind+"/"+head.Metadata.Name] = string(data)
	}
	return objects
}

func TestRealHelmRendersEachServiceWithOnlyItsOwn(t *testing.T) {
	testenv.Need(t, "helm")
	w := newWorld(t, nil, nil)
	examples, _ := filepath.Abs("../../deploy/values")
	trial := w.render("-f", examples+"/trial.yaml",
		"--set", "modelSecret=models,grantSecret=grants,gateway.tlsSecret=tls",
		"--set", "services.executor.runtimeClassName=gvisor")
	secretName := regexp.MustCompile(`"secretName":"([^"]+)"|"secret(?:Ref)?":\{"name":"([^"]+)"`)
	otherSecrets := map[string][]string{
		"executor":      {"grants", "models"},
		"verifier":      {"grants", "models"},
		"planner":       {"models"},
		"critic":        {"models"},
		"gateway":       {"r1-admin", "tls"},
		"pack-registry": {"r1-admin"},
	}
	production := w.render("-f", examples+"/production.yaml", "--set", "nats.externalURL=tls://nats.example.com")
	for _, name := range provision.Services {
		pod := trial["Deployment/r1-"+name]
		var secrets []string
		for _, m := range secretName.FindAllStringSubmatch(pod, -1) {
			secrets = append(secrets, m[1]+m[2])
		}
		want := append([]string{"r1-" + name, "r1-trust"}, otherSecrets[name]...)
		slices.Sort(want)
		slices.Sort(secrets)
		equal(w, "the secrets of "+name, fmt.Sprint(slices.Compact(secrets)), fmt.Sprint(want))
		w.contains(pod, "readinessProbe", "livenessProbe", `"requests"`, "r1-jaeger:4318")
		w.contains(pod, `"automountServiceAccountToken":false`)
		w.contains(trial["NetworkPolicy/r1-"+name]+trial["PodDisruptionBudget/r1-"+name], "policyTypes", "maxUnavailable")
		w.contains(production["ServiceAccount/r1-"+name], "role/r1-"+name)
	}
	for name, object := range trial {
		if strings.Contains(object, `"containers"`) {
			w.contains(name+object,
				`"runAsNonRoot":true`, `"type":"RuntimeDefault"`, `"allowPrivilegeEscalation":false`, `"drop":["ALL"]`)
		}
	}
	w.contains(trial["Deployment/r1-executor"], `"runtimeClassName":"gvisor"`)
	w.contains(trial["NetworkPolicy/r1-executor"], "169.254.0.0/16")
	w.contains(trial["ConfigMap/r1-nats"], "sync_interval: always")
	w.lacks(trial["NetworkPolicy/r1-ledger"], "ipBlock")
	w.contains(trial["StatefulSet/r1-s3"], "--port=127.0.0.1:7071",
		`"durable-store",":7070","http://127.0.0.1:7071","/data"`)
	w.contains(production["Deployment/r1-verifier"], "toolchains:1", "copy-r1")
	w.contains(production["Ingress/r1-gateway"], "r1.example.com")
	w.contains(production["HorizontalPodAutoscaler/r1-executor"], `"maxReplicas":20`)
	w.lacks(fmt.Sprint(production), "StatefulSet", "AWS_SECRET_ACCESS_KEY")
	w.lacks(production["Deployment/r1-executor"], `"replicas"`)

	// The chart's secrets are those that r1 provision makes, which then has nothing to add but its copies.
	for name, object := range trial {
		var secret struct{ Data map[string][]byte }
		if folder, is := strings.CutPrefix(name, "Secret/r1-"); is {
			w.must(json.Unmarshal([]byte(object), &secret))
			for file, content := range secret.Data {
				w.write(files{"secrets/" + folder + "/" + file: string(content)})
			}
		}
	}
	stable := func() string {
		return w.exec("sh", "-c", "cat secrets/*/key.pem secrets/*/R1_NATS_* secrets/*/AWS_* secrets/admin/*")
	}
	before := stable()
	w.exits(0, "provision", "secrets", "secrets", "--store-keys")
	equal(w, "unchanged", stable() == before, true)
	w.lacks(w.disk("secrets/trust/trust.json"), "retired")
	w.contains(w.exits(0, "provision", "secrets", "secrets").stdout, "there already")
	for range 2 {
		w.exits(0, "provision", "secrets", "secrets", "--store-keys", "--generation", "critic=2")
	}
	equal(w, "retired keys", strings.Count(w.disk("secrets/ledger/trust.json"), "retired"), 1)

	w.env = append(w.env, "R1_S3_URL=s3://bucket/r1")
	rights := w.exits(0, "provision", "iam-policy", "executor").stdout
	w.contains(rights, "s3:PutObject", "arn:aws:s3:::bucket/r1/")
	w.lacks(rights, "hidden", "s3:DeleteObject")

	var config struct{ Data map[string]string }
	w.must(json.Unmarshal([]byte(production["ConfigMap/r1-config"]), &config))
	policy, err := gateway.ParsePolicy([]byte(config.Data["server.yaml"]), llm.BuiltIn(), "")
	w.must(err)
	const ownPolicy = `{"models": {"allowed": [{"name": "openai/local", "price": {"input": 0}}]}, ` +
		`"gate": {"checks": [{"command": "make lint", "timeout": "2m"}]}}`
	own := w.render("--set-json", "policy="+ownPolicy)
	w.must(json.Unmarshal([]byte(own["ConfigMap/r1-config"]), &config))
	timed, err := gateway.ParsePolicy([]byte(config.Data["server.yaml"]), llm.BuiltIn(), "")
	w.must(err)
	equal(w, "a check's time limit", timed.Gate.Checks[0].Seconds, 120)
	bare := w.render(
		"--set", "policy=null,config=null,keyGenerations=null,publishers=null,ingress=null,tracing=null,jaeger=null",
		"--set", "test=null,defaults.autoscaling=null,networkPolicy.subscribersFrom=null")
	w.contains(bare["ConfigMap/r1-config"]+bare["Deployment/r1-gateway"], "default: anthropic/", `"sizeLimit":"40Gi"`)
	w.lacks(own["ConfigMap/r1-config"], "anthropic")
	w.contains(trial["ConfigMap/r1-config"], "default: anthropic/")
	equal(w, "a cap", *policy.Caps.Total, 10000)
	for _, wrong := range []string{
		"services.executer.replicas=2", "nats.replicas=2", "policy.gate.selfapproval=true",
		"s3.externalURL=bucket", "nats=null", "defaults.scratchSize=null",
	} {
		helm := exec.Command("helm", "template", "r1", "../../helm/r1", "--kube-version", "1.34.0", "--set", wrong)
		out, _ := helm.CombinedOutput()
		w.contains(string(out), "schema")
	}

	single, cluster := w.render("--set", "nats.replicas=1")["StatefulSet/r1-nats"], trial["StatefulSet/r1-nats"]
	w.contains(w.renderOver(single, "nats.replicas=3"), "back up and restore")
	w.contains(w.renderOver(cluster, "nats.replicas=1"), "back up and restore")
	w.lacks(w.renderOver(cluster, "nats.replicas=5")+w.renderOver(single, "nats.replicas=1"), "nats.yaml")
}

// renderOver returns what Helm says when it renders the chart for a stand-in cluster that has one StatefulSet. It gets
// no further than the templates.
func (w *world) renderOver(statefulSet, values string) string {
	answers := map[string]string{
		"/version": `{"major": "1", "minor": "34", "gitVersion": "v1.34.0"}`,
		"/apis/apps/v1": `{"kind": "APIResourceList", "groupVersion": "apps/v1",
			"resources": [{"name": "statefulsets", "kind": "StatefulSet", "namespaced": true}]}`,
		"/apis/apps/v1/namespaces/default/statefulsets/r1-nats": statefulSet,
	}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		out.Header().Set("Content-Type", "application/json")
		fmt.Fprint(out, cmp.Or(answers[r.URL.Path], "{}"))
	}))
	defer server.Close()
	helm := exec.Command("helm", "template", "r1", "../../helm/r1", "--dry-run=server",
		"--kube-apiserver", server.URL, "--kube-version", "1.34.0", "--set", "generateSecrets=false,"+values)
	helm.Env = w.env
	out, _ := helm.CombinedOutput()
	return string(out)
}
