package missionfile

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/detect"
)

func TestAStarterWithImagesReadsBack(t *testing.T) {
	queue := contracts.Service{
		Name: "queue", Image: "rabbitmq:3", Entrypoint: "sh -c", Command: `'echo "a: #b"'`,
		Environment: []string{"A=1: 2", "B="}, Writable: []string{"/data"},
		Ports: []contracts.PortMapping{{Published: 8080, Target: 80}},
	}
	wants := detect.Wants{Services: []string{"redis"}, Contained: []contracts.Service{queue}, LeftOut: []string{"the app"}}
	f, err := ParseDefaults(DefaultsName, []byte(Starter(detect.Project{}, wants)))
	if err != nil || len(f.Services) != 2 || !reflect.DeepEqual(f.Services[1], queue) {
		t.Fatalf("it reads back as %+v: %v", f.Services, err)
	}
	if got := fmt.Sprint(f.Asks().PrivateImages); got != "[docker.io/library/rabbitmq]" {
		t.Errorf("it asks for %s", got)
	}
}

func TestImageKeys(t *testing.T) {
	for content, want := range map[string]string{
		"image: python:3.13": "python:3.13 <nil>",
		"image: false":       "none <nil>",
		"image: Not One":     "r1.yaml:1: \"Not One\" is not an image",
		"services: [{name: a, command: b, ports: [1]}]":   "has no image",
		"services: [{name: a, image: db, ports: [1-9]}]":  "is not a TCP port",
		"services: [{name: a, image: db, writable: [d]}]": "as a whole path",
	} {
		f, err := ParseDefaults(DefaultsName, []byte(content))
		if got := fmt.Sprint(f.Image, " ", err); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", content, got, want)
		}
	}
}
