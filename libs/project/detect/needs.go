package detect

import (
	"context"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/sandbox/egress"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// Wants is what a project seems to need from its sandbox.
type Wants struct {
	contracts.Grants
	Services []string
}

var (
	composeFile = lazy.Regexp(`(^|/)(docker-)?compose[\w.-]*\.ya?ml$`)
	lockFile    = lazy.Regexp(`lock|\.sum$`)
	envFile     = lazy.Regexp(`(^|/)\.env(\.(test|testing|ci|local|test\.local))?$`)
	clients     = map[string]lazy.Pattern{
		"postgres": lazy.Regexp(`"(pg|postgres)"\s*:|psycopg|asyncpg|jackc/pgx|lib/pq|org\.postgresql|tokio-postgres|image:\s*\S*postg`),
		"redis":    lazy.Regexp(`"(io)?redis["\[<>=~]|(?m)^redis\b|go-redis|\bjedis\b|image:\s*\S*(redis|valkey)`),
	}
	registryLine = lazy.Regexp(`(?m)^[^#;\n]*(?:registry|[Rr]egistryServer|index-url|index)\s*[=: ]\s*["']?(?:sparse\+)?(https?://[^\s"']+)|^\[\[tool\.(?:uv\.index|poetry\.source)\]\]\n(?:\w.*\n)*?url\s*=\s*["']([^"']+)`)
	tokenLine    = lazy.Regexp(`(?m)^(//[^\s:]+(?::\d+)?[^\s:]*):_(?:authToken|auth|password)\s*=\s*"?\$\{(\w+)`)
)

// Needs looks for signs of services, private registries and ignored settings, given the checkout's ignored files.
func Needs(ctx context.Context, tree *git.Tree, ignored []string) (Wants, error) {
	contents, err := tree.ReadAll(ctx, slices.DeleteFunc(tree.Files.Paths(), func(name string) bool {
		return aside.MatchString(path.Dir(name)+"/") && path.Dir(name) != "." && path.Dir(name) != ".cargo" || !composeFile.MatchString(name) && (!harness.SwaysSetup(name) || lockFile.MatchString(path.Base(name)))
	}))
	return wants(contents, ignored), err
}

func wants(contents map[string]string, ignored []string) (w Wants) {
	var grants []grant.Grant
	for _, content := range contents {
		content = text.Decode([]byte(content))
		for name, client := range clients {
			if client.MatchString(content) {
				w.Services = append(w.Services, name)
			}
		}
		for _, m := range registryLine().FindAllStringSubmatch(content, -1) {
			if u, err := url.Parse(m[1] + m[2]); err == nil && !slices.Contains(egress.Public, u.Host) {
				grants = append(grants, reach(u, content))
			}
		}
	}
	for _, name := range ignored {
		if envFile.MatchString(name) {
			grants = append(grants, grant.Grant{Kind: grant.File, Name: name})
		}
	}
	w.Grants = grant.Of(slices.DeleteFunc(grants, func(g grant.Grant) bool { return g.Vet(g.Name) != nil })...)
	w.Services = slices.Compact(slices.Sorted(slices.Values(w.Services)))
	return w
}

// reach returns the grant for a registry: with its token, if the settings name a variable for one.
func reach(u *url.URL, settings string) grant.Grant {
	for _, m := range tokenLine().FindAllStringSubmatch(settings, -1) {
		if strings.HasPrefix(m[1]+"/", "//"+u.Host+"/") {
			return grant.Grant{Kind: grant.Registry, Name: u.Scheme + ":" + m[1] + "=" + m[2]}
		}
	}
	return grant.Grant{Kind: grant.Host, Name: strings.ToLower(u.Host)}
}
