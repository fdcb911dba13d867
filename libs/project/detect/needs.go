package detect

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/text"
)

// Wants is what a project seems to need from its sandbox.
type Wants struct {
	contracts.Grants
	Services []string
	// Contained are the services of its Compose files that run from their images, and LeftOut what r1 cannot take over.
	Contained []contracts.Service
	LeftOut   []string
}

var (
	composeFiles = project.Globs{"{,docker-}compose*.y{,a}ml"}
	envFiles     = project.Globs{".env", ".env.{test,testing,ci,local,test.local}"}
)

// Needs looks for signs of services, private registries and ignored settings, given the checkout's ignored files and
// a way to tell whether a program is installed.
func Needs(ctx context.Context, tree *git.Tree, ignored []string, installed func(string) bool) (Wants, error) {
	contents, err := tree.ReadAll(ctx, slices.DeleteFunc(tree.Paths(), func(name string) bool { return !tells(name) }))
	return wants(contents, ignored, installed), err
}

// tells reports whether a file may say what the project needs.
func tells(name string) bool {
	isRootSetting := strings.Count(name, "/") == 1 && name[0] == '.' && ecosystems.All().Paths.SetupSettings.Match(name)
	declares := composeFiles.Match(name) || harness.AffectsSetup(name) && !ecosystems.Manifest(name).Lock
	return isRootSetting || declares && !isAside(name)
}

func wants(contents map[string]string, ignored []string, installed func(string) bool) (w Wants) {
	registries := ecosystems.All().Registries
	clients := map[string]project.Patterns{"postgres": registries.Postgres, "redis": registries.Redis}
	var grants []grant.Grant
	shortestFirst := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(contents), shortestFirst) { // A main file comes before its variants.
		content := text.Decode([]byte(contents[name]))
		if composeFiles.Match(name) {
			w.readCompose(name, content)
		}
		for service, client := range clients {
			if client.Match(content) {
				w.Services = append(w.Services, service)
			}
		}
		for _, captured := range registries.Settings.Captures(content) {
			if u, err := url.Parse(captured[0]); err == nil && !slices.Contains(registries.Hosts, u.Host) {
				grants = append(grants, reach(u, content))
			}
		}
	}
	for _, name := range ignored {
		if envFiles.Match(name) {
			grants = append(grants, grant.Grant{Kind: grant.File, Name: name})
		}
	}
	w.Grants = grant.Of(slices.DeleteFunc(grants, func(g grant.Grant) bool { return g.Vet(g.Name) != nil })...)
	w.chooseServers(installed)
	w.Services = slices.Compact(slices.Sorted(slices.Values(w.Services)))
	return w
}

// builtIn describes the services that r1 can start by name.
var builtIn = map[string]struct {
	// program is its server's. Plain matches the images that hold no more than that, and kin all that can stand for it.
	program    string
	plain, kin project.Patterns
}{
	"postgres": {
		"postgres", project.Patterns{official + `postgres([:@]|$)`}, project.Patterns{`postg|pgvector|timescale`},
	},
	"redis": {"redis-server", project.Patterns{official + `redis([:@]|$)`}, project.Patterns{`redis|valkey`}},
}

const official = `^(docker\.io/)?(library/)?`

// chooseServers settles, for each service that r1 can start by name, between that and a Compose file's image. The
// machine's own server needs no download, and works in every sandbox.
func (w *Wants) chooseServers(installed func(program string) bool) {
	for name, service := range builtIn {
		isPlain := func(s contracts.Service) bool { return service.plain.Match(s.Image) }
		isKin := func(s contracts.Service) bool { return service.kin.Match(s.Image) }
		kin := slices.DeleteFunc(slices.Clone(w.Contained), func(s contracts.Service) bool { return !isKin(s) })
		switch {
		case len(kin) == 1 && isPlain(kin[0]) && !isConfigured(kin[0]) && installed(service.program):
			w.Contained = slices.DeleteFunc(w.Contained, isKin)
			w.Services = append(w.Services, name)
		case len(kin) > 0:
			w.Services = slices.DeleteFunc(w.Services, func(wanted string) bool { return wanted == name })
		}
	}
}

// isConfigured reports whether a service is set up in a way that its name alone would lose.
func isConfigured(s contracts.Service) bool {
	isMoved := func(port contracts.PortMapping) bool { return port.Published != port.Target }
	return s.Command != "" || s.Environment != nil || slices.ContainsFunc(s.Ports, isMoved)
}

// reach returns the grant for a registry: with its token, if the settings name a variable for one.
func reach(u *url.URL, settings string) grant.Grant {
	for _, captured := range ecosystems.All().Registries.Tokens.Captures(settings) {
		if address, variable := captured[0], captured[1]; strings.HasPrefix(address+"/", "//"+u.Host+"/") {
			return grant.Grant{Kind: grant.Registry, Name: u.Scheme + ":" + address + "=" + variable}
		}
	}
	return grant.Grant{Kind: grant.Host, Name: strings.ToLower(u.Host)}
}
