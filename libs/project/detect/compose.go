package detect

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/image"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
	"github.com/r1/r1/libs/text/safeyaml"
)

// composeService is a service in a Compose file. Most of its keys take either of two forms.
type composeService struct {
	Image                            string
	Build, Command, Entrypoint       any
	Environment, Profiles            any
	EnvFile                          any `yaml:"env_file"`
	Ports, Expose, Volumes           []any
	Secrets, Configs, Extends, Tmpfs any
}

// readCompose adds the services of a Compose file, and names what it leaves out. Of two with one name, the first
// counts.
func (w *Wants) readCompose(file, content string) {
	var compose struct{ Services map[string]composeService }
	if err := safeyaml.Unmarshal([]byte(content), &compose); err != nil {
		w.leaveOut("%s, which cannot be read (%s)", file, yaml.FormatError(err, false, false))
		return
	}
	for _, name := range slices.Sorted(maps.Keys(compose.Services)) {
		if slices.ContainsFunc(w.Contained, func(s contracts.Service) bool { return s.Name == name }) {
			w.leaveOut("what %s says of the service %s", file, name)
			continue
		}
		r := composeReader{Service: contracts.Service{Name: name}}
		if why := r.read(compose.Services[name]); why != "" {
			w.leaveOut("the service %s of %s, since %s", name, file, why)
			continue
		}
		w.Contained = append(w.Contained, r.Service)
		if r.leftOut != nil {
			w.leaveOut("of the service %s, %s", name, text.Some(slices.Compact(r.leftOut), 10))
		}
	}
}

func (w *Wants) leaveOut(format string, args ...any) {
	w.LeftOut = append(w.LeftOut, text.Line(fmt.Sprintf(format, args...), 400))
}

// composeReader turns a service of a Compose file into one of r1's.
type composeReader struct {
	contracts.Service
	leftOut []string
}

// read returns why the service cannot be had, or "".
func (r *composeReader) read(from composeService) (why string) {
	r.Image = r.fill(from.Image)
	_, unnamed := image.Parse(r.Image)
	switch {
	case from.Build != nil:
		return "it is built from a Dockerfile"
	case from.Profiles != nil:
		return "it starts only under a profile"
	case unnamed != nil:
		return "it names no image that r1 can read"
	case !mission.ValidID(r.Name):
		return "r1 allows no such name"
	}
	r.Entrypoint, r.Command = r.words(from.Entrypoint), r.words(from.Command)
	r.readEnvironment(from.Environment)
	if from.Ports == nil {
		from.Ports = from.Expose
	}
	for _, port := range from.Ports {
		r.readPort(port)
	}
	for _, volume := range from.Volumes {
		r.readVolume(volume)
	}
	for _, mount := range listed(from.Tmpfs) {
		dir, _, _ := strings.Cut(mount, ":")
		r.readVolume(dir)
	}
	unread := map[string]any{
		"env_file": from.EnvFile, "secrets": from.Secrets, "configs": from.Configs, "extends": from.Extends,
	}
	for _, key := range slices.Sorted(maps.Keys(unread)) {
		if unread[key] != nil {
			r.leftOut = append(r.leftOut, "its "+key)
		}
	}
	return ""
}

// composeVariable captures the name of a variable in either form, and its default.
var composeVariable = lazy.Regexp(`\$\$|\$(\w+)|\$\{(\w+)(?::?-([^}]*)|[:?+][^}]*)?\}`)

// fill gives each variable its default. The user's own values stay out, since the result is committed.
func (r *composeReader) fill(value string) string {
	return composeVariable().ReplaceAllStringFunc(value, func(used string) string {
		captured := composeVariable().FindStringSubmatch(used)
		if used == "$$" {
			return "$"
		}
		if !strings.Contains(used, "-") {
			r.leftOut = append(r.leftOut, "the value of $"+captured[1]+captured[2])
		}
		return captured[3]
	})
}

// listed returns the items of a list, or a single value as one.
func listed(value any) (items []string) {
	list, isList := value.([]any)
	if !isList && value != nil {
		list = []any{value}
	}
	for _, item := range list {
		items = append(items, fmt.Sprint(item))
	}
	return items
}

// words returns a command as one line.
func (r *composeReader) words(command any) string {
	if line, isLine := command.(string); isLine {
		return strings.Join(strings.Split(strings.TrimSpace(r.fill(line)), "\n"), " ")
	}
	var words []string
	for _, word := range listed(command) {
		words = append(words, text.Word(r.fill(word)))
	}
	return strings.Join(words, " ")
}

func (r *composeReader) readEnvironment(environment any) {
	var variables []string
	byName, isMapping := environment.(map[string]any)
	if !isMapping {
		variables = listed(environment)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if value := byName[name]; value != nil {
			name += "=" + fmt.Sprint(value)
		}
		variables = append(variables, name)
	}
	for _, variable := range variables {
		if name, _, hasValue := strings.Cut(variable, "="); hasValue && name != "" {
			r.Environment = append(r.Environment, r.fill(variable))
		} else {
			r.leftOut = append(r.leftOut, "the value of $"+name)
		}
	}
}

func (r *composeReader) readPort(port any) {
	written := fmt.Sprint(port)
	if long, isLong := port.(map[string]any); isLong {
		published, protocol := cmp.Or(long["published"], long["target"]), cmp.Or[any](long["protocol"], "tcp")
		written = fmt.Sprint(published, ":", long["target"], "/", protocol)
	}
	if mapping, err := image.ParsePorts(r.fill(written)); err == nil {
		r.Ports = append(r.Ports, mapping)
	} else {
		r.leftOut = append(r.leftOut, "the port "+written)
	}
}

// readVolume makes the folder of a volume writable. It starts as the image has it, so files from the host are named.
func (r *composeReader) readVolume(volume any) {
	parts := strings.Split(r.fill(fmt.Sprint(volume)), ":")
	if long, isLong := volume.(map[string]any); isLong {
		parts = []string{fmt.Sprint(cmp.Or[any](long["source"], "")), fmt.Sprint(long["target"])}
	}
	source, target := "", parts[0]
	if len(parts) > 1 {
		source, target = parts[0], parts[1]
	}
	fromHost := strings.ContainsAny(source, "/~") || strings.HasPrefix(source, ".")
	if fromHost {
		r.leftOut = append(r.leftOut, "the files from "+source)
	}
	isFile := fromHost && path.Ext(target) != "" && path.Ext(target) != ".d"
	if path.IsAbs(target) && !isFile {
		r.Writable = append(r.Writable, path.Clean(target))
	}
}
