package missionfile

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/image"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/text"
)

// ValidImage returns an error unless a name is an image's, or asks for none.
func ValidImage(name string) error {
	if name == "" || name == image.None {
		return nil
	}
	_, err := image.Parse(name)
	return err
}

// Images lists the repositories of the images that a submission names.
func Images(s contracts.Submission) (repositories []string) {
	names := []string{s.Image}
	for _, service := range s.Services {
		names = append(names, service.Image)
	}
	for _, written := range names {
		if name, err := image.Parse(written); err == nil && written != image.None {
			repositories = append(repositories, name.Repository())
		}
	}
	return repositories
}

// Asks returns the grants that a file asks for, by listing them or by naming an image.
func (f File) Asks() contracts.Grants {
	return grant.Join(f.Grants, contracts.Grants{PrivateImages: Images(f.Submission)})
}

// image reads the key of that name. With no value, or false, it asks for none.
func (r *reader) image(n ast.Node) string {
	name := r.text(n)
	if slices.Contains([]string{"", "false", image.None}, strings.ToLower(name)) {
		return image.None
	}
	if err := ValidImage(name); err != nil {
		r.fault(n, "%v", err)
	}
	return name
}

func (r *reader) ports(n ast.Node) (ports []contracts.PortMapping) {
	for _, item := range r.items(n) {
		port, err := image.ParsePorts(r.text(item))
		if err != nil {
			r.fault(item, "%v", err)
			continue
		}
		ports = append(ports, port)
	}
	return ports
}

// words reads a command that may be a list of words, as in a Compose file.
func (r *reader) words(n ast.Node) string {
	if _, isList := r.value(n).(*ast.SequenceNode); !isList {
		return r.text(n)
	}
	var words []string
	for _, item := range r.items(n) {
		words = append(words, text.Word(r.text(item)))
	}
	return strings.Join(words, " ")
}

// vetContained says what is wrong with the keys that only a service with an image has.
func vetContained(s contracts.Service) error {
	if s.Image == "" {
		if s.Entrypoint != "" || len(s.Environment)+len(s.Ports)+len(s.Writable) > 0 {
			return errors.New("has no image, so it takes no entrypoint, environment, ports or writable")
		}
		return nil
	}
	if _, err := image.Parse(s.Image); err != nil {
		return fmt.Errorf("needs an image: %w", err)
	}
	switch {
	case slices.ContainsFunc(s.Ports, func(m contracts.PortMapping) bool { return !image.ValidPorts(m) }):
		return errors.New("needs ports from 1 to 65535")
	case slices.ContainsFunc(s.Writable, func(dir string) bool { return !path.IsAbs(dir) || path.Clean(dir) == "/" }):
		return errors.New("needs each folder under writable as a whole path, such as /var/lib/data")
	case slices.ContainsFunc(s.Environment, func(variable string) bool { return strings.Index(variable, "=") < 1 }):
		return errors.New("needs its environment as NAME: value")
	}
	return nil
}

// containedItem writes a service with an image as an item of a list in r1.yaml.
func containedItem(s contracts.Service) string {
	lines := []string{"name: " + scalar(s.Name), "image: " + scalar(s.Image)}
	line := func(key, value string) {
		if value != "" {
			lines = append(lines, key+": "+scalar(value))
		}
	}
	list := func(key string, items []string) {
		if items != nil {
			lines = append(lines, key+":")
		}
		for _, item := range items {
			lines = append(lines, "  - "+scalar(item))
		}
	}
	var ports []string
	for _, port := range s.Ports {
		ports = append(ports, fmt.Sprint(port.Published, ":", port.Target))
	}
	line("entrypoint", s.Entrypoint)
	line("command", s.Command)
	list("environment", s.Environment)
	list("ports", ports)
	list("writable", s.Writable)
	return strings.Join(lines, "\n    ")
}
