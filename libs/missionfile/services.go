package missionfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/mission/grant"
)

// onPostgresPath finds the server's programs, which Debian and Red Hat keep off PATH.
const onPostgresPath = `PATH="$(printf '%s\n' /usr/pgsql-*/bin /usr/lib/postgresql/*/bin` +
	` | sort -rV | tr '\n' :)$PATH"; `

// presets are the services that need only a name.
var presets = map[string]contracts.Service{
	"postgres": {
		Command: onPostgresPath + `initdb -D "$R1_DATA" -U postgres -A trust -E UTF8 --no-sync && ` +
			`exec postgres -D "$R1_DATA" -h 127.0.0.1 -p $PORT -k '' -F -c dynamic_shared_memory_type=mmap`,
		Ready: onPostgresPath + "pg_isready -h 127.0.0.1 -p $PORT -U postgres", Port: 5432, Movable: true,
		Env: []string{
			"PGHOST=127.0.0.1", "PGPORT=$PORT", "PGUSER=postgres",
			"DATABASE_URL=postgres://postgres@127.0.0.1:$PORT/postgres",
		},
	},
	"redis": {
		Command: `exec redis-server --bind 127.0.0.1 --port $PORT --dir "$R1_DATA" --save ''`,
		Ready:   "redis-cli -p $PORT ping | grep -q PONG", Port: 6379, Movable: true,
		Env: []string{"REDIS_URL=redis://127.0.0.1:$PORT"},
	},
}

// Services completes services from the presets, and says what is wrong with them.
func Services(given []contracts.Service) ([]contracts.Service, error) {
	var errs []error
	done := slices.Clone(given)
	for i, s := range given {
		var err error
		done[i], err = service(s)
		if err == nil && slices.ContainsFunc(done[:i], func(other contracts.Service) bool {
			return other.Name == s.Name || other.Port != 0 && other.Port == done[i].Port
		}) {
			err = fmt.Errorf("the service %s has the name or the port of another", s.Name)
		}
		errs = append(errs, err)
	}
	return done, errors.Join(errs...)
}

func service(s contracts.Service) (contracts.Service, error) {
	if preset, known := presets[s.Name]; known && s.Command == "" && s.Image == "" {
		s.Command, s.Movable = preset.Command, s.Port == 0
		s.Ready, s.Port = cmp.Or(s.Ready, preset.Ready), cmp.Or(s.Port, preset.Port)
		if s.Env == nil {
			s.Env = preset.Env
		} else { // Its own variables say how the project connects, and the usual ones serve its tools.
			isURL := func(kv string) bool { return strings.Contains(kv, "_URL=") }
			s.Env = append(slices.DeleteFunc(slices.Clone(preset.Env), isURL), s.Env...)
		}
	}
	switch contained := vetContained(s); {
	case !mission.ValidID(s.Name):
		return s, fmt.Errorf("%.80q cannot name a service; use letters, digits, dots, dashes and underscores", s.Name)
	case contained != nil:
		return s, fmt.Errorf("the service %s %w", s.Name, contained)
	case s.Command == "" && s.Image == "":
		return s, fmt.Errorf("the service %s needs a command or an image; only postgres and redis have one built in", s.Name)
	case s.Port != 0 && s.Port < 1024 || s.Port > 65535 || s.Seconds < 0:
		return s, fmt.Errorf("the service %s needs a port from 1024 to 65535, and a time limit that is not negative", s.Name)
	case slices.ContainsFunc(s.Env, func(kv string) bool {
		name, _, ok := strings.Cut(kv, "=")
		return !ok || grant.VetVariable(name) != nil
	}):
		return s, fmt.Errorf("the service %s needs its env as NAME: value", s.Name)
	}
	return s, nil
}

// services reads a list, or a mapping by name as Compose has.
func (r *reader) services(n ast.Node) []contracts.Service {
	list := []contracts.Service{}
	if byName, ok := r.value(n).(*ast.MappingNode); ok {
		for _, pair := range byName.Values {
			list = append(list, r.service(pair.Value, pair.Key.GetToken().Value))
		}
	} else {
		for _, item := range r.items(n) {
			list = append(list, r.service(item, ""))
		}
	}
	list, err := Services(list)
	if err != nil {
		r.fault(n, "%v", err)
	}
	return list
}

func (r *reader) service(n ast.Node, name string) contracts.Service {
	s := contracts.Service{Name: name}
	if _, plain := r.value(n).(ast.ScalarNode); plain && name == "" {
		return contracts.Service{Name: r.text(n)}
	} else if plain {
		return contracts.Service{Name: name, Command: r.text(n)}
	}
	r.mapping(n, fields{
		"name":    func(n ast.Node) { s.Name = r.text(n) },
		"command": func(n ast.Node) { s.Command = r.words(n) },
		"ready":   func(n ast.Node) { s.Ready = r.text(n) },
		"init":    func(n ast.Node) { s.Init = strings.Join(r.texts(n, nil), " &&\n") },
		"port":    func(n ast.Node) { s.Port = r.count(n) },
		"timeout": func(n ast.Node) { s.Seconds = r.seconds(n) },
		"env":     func(n ast.Node) { s.Env = r.variables(n) },

		"image":       func(n ast.Node) { s.Image = r.text(n) },
		"entrypoint":  func(n ast.Node) { s.Entrypoint = r.words(n) },
		"environment": func(n ast.Node) { s.Environment = r.variables(n) },
		"ports":       func(n ast.Node) { s.Ports = r.ports(n) },
		"writable":    func(n ast.Node) { s.Writable = r.texts(n, nil) },
	})
	return s
}

// variables reads a mapping, or a list of NAME=value.
func (r *reader) variables(n ast.Node) []string {
	pairs, ok := r.value(n).(*ast.MappingNode)
	if !ok {
		return r.texts(n, nil)
	}
	variables := []string{}
	for _, pair := range pairs.Values {
		variables = append(variables, pair.Key.GetToken().Value+"="+r.text(pair.Value))
	}
	return variables
}
