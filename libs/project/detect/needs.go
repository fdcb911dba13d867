package detect

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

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
	// OtherImages are those of the services in a Compose file that r1 has no recipe for.
	OtherImages []string
}

var (
	composeFiles = project.Globs{"{,docker-}compose*.y{,a}ml"}
	envFiles     = project.Globs{".env", ".env.{test,testing,ci,local,test.local}"}
)

// Needs looks for signs of services, private registries and ignored settings, given the checkout's ignored files.
func Needs(ctx context.Context, tree *git.Tree, ignored []string) (Wants, error) {
	contents, err := tree.ReadAll(ctx, slices.DeleteFunc(tree.Paths(), func(name string) bool { return !tells(name) }))
	return wants(contents, ignored), err
}

// tells reports whether a file may say what the project needs.
func tells(name string) bool {
	isRootSetting := strings.Count(name, "/") == 1 && name[0] == '.' && ecosystems.All().Paths.SetupSettings.Match(name)
	declares := composeFiles.Match(name) || harness.AffectsSetup(name) && !ecosystems.Manifest(name).Lock
	return isRootSetting || declares && !isAside(name)
}

func wants(contents map[string]string, ignored []string) (w Wants) {
	registries := ecosystems.All().Registries
	clients := map[string]project.Patterns{
		"postgres": registries.Postgres.With(`image:\s*` + postgresImage),
		"redis":    registries.Redis.With(`image:\s*` + redisImage),
	}
	var grants []grant.Grant
	for name, content := range contents {
		content = text.Decode([]byte(content))
		if composeFiles.Match(name) {
			w.OtherImages = append(w.OtherImages, otherImages(content)...)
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
	w.Services = slices.Compact(slices.Sorted(slices.Values(w.Services)))
	w.OtherImages = slices.Compact(slices.Sorted(slices.Values(w.OtherImages)))
	return w
}

// These match the images of the services that r1 can start by name.
const (
	postgresImage = `\S*postg`
	redisImage    = `\S*(redis|valkey)`
)

func otherImages(compose string) (images []string) {
	var file struct {
		Services map[string]struct{ Image string }
	}
	_ = yaml.Unmarshal([]byte(compose), &file) // What can be read of it will do.
	for _, service := range file.Services {
		if service.Image != "" && !(project.Patterns{postgresImage, redisImage}).Match(service.Image) {
			images = append(images, service.Image)
		}
	}
	return images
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
