package detect

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
)

func everything(string) bool { return true }

func TestComposeServicesAreTakenOverOrNamed(t *testing.T) {
	const compose = "\ufeff" + `x-common: &common
  image: rabbitmq:${VERSION:-3}
services:
  app: {build: .}
  debug: {image: adminer, profiles: [tools]}
  queue:
    <<: *common
    command: [serve, --name, "a b", $$HOME]
    environment: {LEVEL: 3, TOKEN: "${TOKEN}", INHERITED: }
    ports: [5672, "127.0.0.1:8080:15672", {target: 81, published: "8081"}, 53/udp]
    volumes: ["data:/var/lib/rabbitmq", "./my.conf:/etc/my.conf:ro"]
    env_file: .env
`
	w := wants(map[string]string{"compose.yaml": strings.ReplaceAll(compose, "\n", "\r\n")}, nil, everything)
	want := contracts.Service{
		Name: "queue", Image: "rabbitmq:3", Command: "serve --name 'a b' '$HOME'",
		Environment: []string{"LEVEL=3", "TOKEN="}, Writable: []string{"/var/lib/rabbitmq"},
		Ports: []contracts.PortMapping{
			{Published: 5672, Target: 5672}, {Published: 8080, Target: 15672}, {Published: 8081, Target: 81},
		},
	}
	if !reflect.DeepEqual(w.Contained, []contracts.Service{want}) {
		t.Errorf("the services are %+v", w.Contained)
	}
	for _, named := range []string{"app", "debug", "$TOKEN", "$INHERITED", "53/udp", "./my.conf", "env_file"} {
		if !strings.Contains(fmt.Sprint(w.LeftOut), named) {
			t.Errorf("%s is not among %q", named, w.LeftOut)
		}
	}
}

func TestAnInstalledServerStandsInOnlyForAPlainImage(t *testing.T) {
	for _, c := range []struct {
		service   string
		installed bool
		want      string
	}{
		{"{image: 'postgres:16'}", true, "[postgres] 0"},
		{"{image: 'postgres:16'}", false, "[] 1"},
		{"{image: postgis/postgis}", true, "[] 1"},
		{"{image: postgres, environment: [POSTGRES_DB=shop]}", true, "[] 1"},
	} {
		files := map[string]string{"compose.yaml": "services:\n  db: " + c.service, "requirements.txt": "psycopg2\n"}
		w := wants(files, nil, func(string) bool { return c.installed })
		if got := fmt.Sprint(w.Services, len(w.Contained)); got != c.want {
			t.Errorf("%+v: by name and by image, there are %s", c, got)
		}
	}
}

func TestDevcontainerSettings(t *testing.T) {
	for content, want := range map[string]string{
		"\ufeff// Ours.\r\n{\r\n\"image\": \"dev:1\", // Pinned.\r\n} // The end.": "dev:1 [] <nil>",
		`{"image": "dev:1", "features": {"go": {}}, "postCreateCommand": "make"}`:  "[the feature go postCreateCommand]",
		`{"features": {"go": {}}}`:             "it has features",
		`{"build": {"dockerfile": "a"}}`:       "it builds a Dockerfile",
		`{"dockerComposeFile": "compose.yml"}`: "a Compose file",
		`{"image": 1}`:                         "it cannot be read",
		``:                                     "it cannot be read",
	} {
		c := readDevcontainer(content)
		if got := fmt.Sprintf("%s %v %v", c.Image, c.LeftOut, c.Unusable); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", content, got, want)
		}
	}
}
