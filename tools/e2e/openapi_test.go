package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/gateway"
	packregistry "github.com/r1/r1/services/pack-registry"
)

// documents returns a compiler that has all that contracts publishes, and one document decoded.
func documents(w *world, name string, into any) *jsonschema.Compiler {
	compiler := jsonschema.NewCompiler()
	w.must(fs.WalkDir(contracts.Documents, ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, _ := contracts.Documents.ReadFile(path)
		if strings.HasSuffix(path, ".yaml") {
			var value any
			w.must(yaml.Unmarshal(data, &value))
			data, err = json.Marshal(value)
			w.must(err)
		}
		if path == name {
			w.must(json.Unmarshal(data, into))
		}
		doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		w.must(err)
		return compiler.AddResource("/"+path, doc)
	}))
	return compiler
}

func (w *world) conforms(compiler *jsonschema.Compiler, location, body string) {
	w.Helper()
	schema, err := compiler.Compile(location)
	w.must(err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(body))
	w.must(err)
	if schema.Validate(value) != nil {
		w.Errorf("%v\n%s", schema.Validate(value), body)
	}
}

type response struct {
	Ref     string `json:"$ref"`
	Content map[string]struct{ Schema json.RawMessage }
}

type operation struct {
	Security  []map[string][]string
	Responses map[string]response
}

// api is openapi.yaml, with its operations under "METHOD path".
type api struct {
	*office
	compiler   *jsonschema.Compiler
	operations map[string]operation
	responses  map[string]response
	succeeded  map[string]bool
}

func newAPI(o *office) *api {
	var doc struct {
		Paths      map[string]map[string]json.RawMessage
		Components struct{ Responses map[string]response }
	}
	a := &api{office: o, operations: map[string]operation{}, succeeded: map[string]bool{}}
	a.compiler = documents(o.world, "openapi.yaml", &doc)
	a.responses = doc.Components.Responses
	for path, item := range doc.Paths {
		for method, raw := range item {
			var op operation
			if method != "parameters" {
				o.must(json.Unmarshal(raw, &op))
				a.operations[strings.ToUpper(method)+" "+path] = op
			}
		}
	}
	return a
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// call makes a request, with the values for its path in order, and holds the answer to the document.
func (a *api) call(name, token string, values []string, body string, header ...string) (int, string) {
	a.Helper()
	method, path, _ := strings.Cut(name, " ")
	target := placeholder.ReplaceAllStringFunc(path, func(string) (value string) {
		value = "absent"
		if len(values) > 0 {
			value, values = values[0], values[1:]
		}
		return value
	})
	if strings.HasSuffix(path, "/events") {
		target += "?follow=false"
	}
	status, got, answer := a.request(method, target, token, body, header...)
	code := fmt.Sprint(status)
	if _, listed := a.operations[name].Responses[code]; !listed {
		code = code[:1] + "XX"
	}
	described, listed := a.operations[name].Responses[code]
	pointer := strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(path)
	location := "#/paths/" + pointer + "/" + strings.ToLower(method) + "/responses/" + code
	if described.Ref != "" {
		location, described = described.Ref, a.responses[strings.TrimPrefix(described.Ref, "#/components/responses/")]
	}
	kind, _, _ := mime.ParseMediaType(got.Get("Content-Type"))
	if content, offered := described.Content[kind]; !listed || !offered {
		a.Errorf("%s answered %d in %q, which is not documented: %s", name, status, kind, answer)
	} else if content.Schema != nil {
		a.conforms(a.compiler, "/openapi.yaml"+location+"/content/application~1json/schema", answer)
	}
	a.succeeded[name] = a.succeeded[name] || status < 300
	return status, answer
}

// refusesWeakerTokens asks every route with no token, a revoked one, and one with each role but those that the document
// says will do. Wrong tokens are slowed, so only one route gets those.
func (a *api) refusesWeakerTokens() {
	tokens, revoked := map[string]string{}, a.token("gone", "admin")
	a.exits(0, "token", "revoke", "gone")
	for _, role := range []string{"read", "submit", "approve", "publish"} {
		tokens[role] = a.token("holder", role, "*")
	}
	forged := tokens["read"][:len(tokens["read"])-4] + "AAAA"
	for _, token := range []string{"wrong", forged} {
		status, _ := a.call("GET /v1/missions", token, nil, "")
		equal(a.world, "the answer to a wrong token", status, http.StatusUnauthorized)
	}
	for name, op := range a.operations {
		if len(op.Security) == 0 {
			a.contains("GET /healthz GET /readyz GET /metrics", name)
			continue
		}
		for _, token := range []string{"", revoked} {
			status, _ := a.call(name, token, nil, "")
			equal(a.world, name+" without a valid token", status, http.StatusUnauthorized)
		}
		for role, token := range tokens {
			enough := false
			for _, either := range op.Security {
				needs := either["token"]
				enough = enough || len(needs) == 0 || needs[0] == role || needs[0] == "read" && role != "publish"
			}
			status, _ := a.call(name, token, nil, "")
			equal(a.world, name+" is forbidden to "+role, status == http.StatusForbidden, !enough)
		}
	}
}

func TestTheHandlersAreAsOpenAPIDescribes(t *testing.T) {
	script, reached := hold(0, turns(fix, done))
	a := newAPI(newOffice(newWorld(t, answerProject, script), "gate: {self_approval: true}"))
	routes, served := web.Router(nil), []string{}
	handlers := gateway.NewAPI(t.Context(), gateway.New(gateway.Config{}), access.Guard{})
	handlers.MissionRoutes(routes)
	handlers.ServerRoutes(routes)
	packregistry.New(packregistry.Config{}).Routes(routes)
	a.must(chi.Walk(routes, func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		served = append(served, method+" "+route)
		return nil
	}))
	slices.Sort(served)
	equal(a.world, "routes", strings.Join(served, "\n"), strings.Join(slices.Sorted(maps.Keys(a.operations)), "\n"))
	a.refusesWeakerTokens()

	ask := func(name, body string, values ...string) (m contracts.Mission) {
		a.Helper()
		_, answer := a.call(name, adminToken, values, body)
		_ = json.Unmarshal([]byte(answer), &m)
		return m
	}
	submit := func() (m contracts.Mission) {
		const mission = `{"goal": "fix it", "no_plan": true, "critic": "rules", "checks": [],
			"hidden_checks": [{"check": {"command": "true", "advisory": true}}]}`
		a.conforms(a.compiler, "/schemas/api.Submission.json", mission)
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		a.must(form.WriteField("bundle", a.exec("git", "bundle", "create", "-q", "-", "main")))
		a.must(form.WriteField("mission", mission))
		a.must(form.Close())
		_, answer := a.call("POST /v1/missions", adminToken, nil, body.String(), "Content-Type", form.FormDataContentType())
		a.must(json.Unmarshal([]byte(answer), &m))
		return m
	}
	const mission = " /v1/missions/{id}"
	id := submit().Mission
	<-reached
	ask("POST"+mission+"/steer", `{"text": "be brief"}`, id)
	for _, step := range []struct {
		order string
		then  contracts.Status
	}{
		{"pause", contracts.Paused},
		{"resume", contracts.Running},
		{"reject", contracts.Rejected},
		{"cancel", contracts.Cancelled},
		{"approve", contracts.Verified},
	} {
		if step.order == "approve" {
			id = submit().Mission
		}
		switch step.order {
		case "resume":
			edited := ask("PUT"+mission+"/plan", `{"tasks": [{"id": "main", "goal": "fix it well"}]}`, id)
			equal(a.world, "the edited task", edited.Tasks[0].Goal, "fix it well")
		case "approve", "reject":
			a.exits(0, "events", id, "--follow")
		}
		route := "POST" + mission + "/" + step.order
		equal(a.world, "after "+step.order, ask(route, "{}", id).Status, step.then)
		if step.order != "resume" { // The mission may have ended by now.
			equal(a.world, "after it is repeated", ask(route, "{}", id).Status, step.then)
		}
	}
	ask("GET"+mission+"/blobs/{digest}", "", id, string(logged[contracts.MissionSubmitted](a.world, id)[0].Spec.Base.Pack))
	ask("GET /v1/schemas/{name}", "", "event.json")
	ask("POST /v1/tokens", `{"person": "another", "roles": ["publish"]}`)
	ask("DELETE /v1/tokens/{name}", "", "another")

	private, public := plainKey(1)
	a.write(files{"../acme.key": private, "../acme.pub": public})
	a.host.exits(0, "trust", "add", "acme", "../acme.pub")
	a.pack(0, "init", "demo")
	a.pack(0, "sign", "demo", "--key", "../acme.key")
	a.pack(0, "archive", "demo", "../demo.tar.gz")
	ask("POST /v1/packs", a.disk("../demo.tar.gz"))
	for name := range a.operations {
		if strings.HasPrefix(name, "GET /v1/packs") {
			ask(name, "", "demo", "0.1.0")
		} else if strings.HasPrefix(name, "GET ") {
			ask(name, "", id)
		}
	}
	rival := a.token("other", "publish")
	status, _ := a.call("POST /v1/packs/{name}/{version}/revoke", rival, []string{"demo", "0.1.0"}, "")
	equal(a.world, "another publisher revokes", status, http.StatusForbidden)
	ask("POST /v1/packs/{name}/{version}/revoke", `{"reason": "a test"}`, "demo", "0.1.0")
	for name := range a.operations {
		equal(a.world, name+" has succeeded", a.succeeded[name], true)
	}

	var page contracts.MissionPage
	for _, want := range []contracts.Status{contracts.Verified, contracts.Cancelled} {
		_, _, body := a.request(http.MethodGet, "/v1/missions?limit=1&after="+page.Next, adminToken, "")
		page = contracts.MissionPage{}
		a.must(json.Unmarshal([]byte(body), &page))
		equal(a.world, "missions on a page", len(page.Missions), 1)
		equal(a.world, "its status", page.Missions[0].Status, want)
		equal(a.world, "it is the last page", page.Next == "", want == contracts.Cancelled)
	}
	for line := range strings.Lines(a.exits(0, "events", "--all").stdout) {
		a.conforms(a.compiler, "/asyncapi.yaml#/components/messages/event/payload", line)
	}
}
