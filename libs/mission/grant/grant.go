// Package grant handles what an operator lends to a mission's sandboxes: it
// vets the names, and compares lists of them.
package grant

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// Kind is a kind of grant.
type Kind struct {
	// Key is its name in a file, and Flag on the command line.
	Key, Flag, Noun, Usage string
	Vet                    func(name string) error

	list func(*contracts.Grants) *[]string
}

// The kinds. A registry is named URL=VARIABLE.
var (
	Variable = &Kind{"env", "env", "variable", "`name` of a variable to pass into the sandbox",
		VetVariable, func(g *contracts.Grants) *[]string { return &g.Env }}
	Secret = &Kind{"setup_secrets", "setup-secret", "setup secret", "`name` of a variable that only setup gets",
		VetVariable, func(g *contracts.Grants) *[]string { return &g.SetupSecrets }}
	File = &Kind{"files", "grant-file", "file", "`path` of an ignored file, such as .env, to copy into the sandbox",
		vetFile, func(g *contracts.Grants) *[]string { return &g.Files }}
	Host = &Kind{"hosts", "allow-host", "host", "`HOST[:PORT]` or *.DOMAIN that setup and the agent may reach",
		vetHost, func(g *contracts.Grants) *[]string { return &g.Hosts }}
	Registry = &Kind{"registries", "registry-token", "registry",
		"`URL=VARIABLE` of a private registry, and of its token, which stays outside the sandbox", vetRegistry, nil}
	Endpoint = &Kind{"endpoints", "endpoint", "endpoint", "`HOST:PORT` of a running server that every command may reach",
		vetEndpoint, func(g *contracts.Grants) *[]string { return &g.Endpoints }}
	Image = &Kind{"private_images", "allow-image", "image",
		"`image`, of any tag, that the repository may have r1 pull from a private host or with your credentials",
		vetImage, func(g *contracts.Grants) *[]string { return &g.PrivateImages }}

	Kinds = []*Kind{Variable, Secret, File, Host, Registry, Endpoint, Image}
)

// Grant is one thing that is lent.
type Grant struct {
	*Kind
	Name string
}

func (g Grant) String() string {
	if r := registry(g.Name); g.Kind == Registry {
		return "the registry " + r.URL + " with the token in " + r.Token
	}
	if g.Kind == Image {
		return "access to the image " + g.Name
	}
	return "the " + g.Noun + " " + g.Name
}

// Option returns the flag that gives the grant.
func (g Grant) Option() string { return "--" + g.Flag + " " + text.Word(g.Name) }

// List returns grants one by one.
func List(all contracts.Grants) (list []Grant) {
	for _, kind := range Kinds {
		if kind == Registry {
			for _, r := range all.Registries {
				list = append(list, Grant{kind, r.URL + "=" + r.Token})
			}
			continue
		}
		for _, name := range *kind.list(&all) {
			list = append(list, Grant{kind, name})
		}
	}
	return list
}

// Of undoes List. It sorts the grants, and drops repeats.
func Of(list ...Grant) (all contracts.Grants) {
	byName := func(a, b Grant) int { return strings.Compare(a.Key+a.Name, b.Key+b.Name) }
	list = slices.SortedFunc(slices.Values(list), byName)
	for _, g := range slices.Compact(list) {
		if g.Kind == Registry {
			all.Registries = append(all.Registries, registry(g.Name))
		} else {
			*g.list(&all) = append(*g.list(&all), g.Name)
		}
	}
	return all
}

// Join returns all that is in either.
func Join(a, b contracts.Grants) contracts.Grants { return Of(append(List(a), List(b)...)...) }

// Split parts what is asked for into what is among the allowed, and what is not.
func Split(asked, allowed contracts.Grants) (within, beyond []Grant) {
	may := List(allowed)
	for _, g := range List(asked) {
		if slices.Contains(may, g) {
			within = append(within, g)
		} else {
			beyond = append(beyond, g)
		}
	}
	return within, beyond
}

// Vet says what is wrong with any of the names.
func Vet(all contracts.Grants) error {
	var errs []error
	for _, g := range List(all) {
		if err := g.Vet(g.Name); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", g.Key, err))
		}
	}
	for _, name := range all.Env {
		isToken := slices.ContainsFunc(all.Registries, func(r contracts.Registry) bool { return r.Token == name })
		if isToken || slices.Contains(all.SetupSecrets, name) {
			const format = "env: %s is to be kept from the agent, so it cannot be passed to every command too"
			errs = append(errs, fmt.Errorf(format, name))
		}
	}
	return errors.Join(errs...)
}

var (
	variable  = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)
	imageName = lazy.Regexp(`^[\w\[][\w.:\]-]*(/[a-z0-9][\w.-]*)*(:\w[\w.-]*)?(@\w+:\w+)?$`)
	hostName  = lazy.Regexp(`^(\*\.)?[a-z0-9_]([a-z0-9_.-]*[a-z0-9])?$`)
)

// VetVariable returns an error unless name is the name of an environment variable.
func VetVariable(name string) error {
	if !variable.MatchString(name) {
		return errors.New("give only a variable's name; r1 takes its value from its own environment")
	}
	return nil
}

func vetFile(name string) error {
	inGit := slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
	if !filepath.IsLocal(name) || path.Clean(name) != name || name == "." || inGit {
		return fmt.Errorf("%.200q is not a file's plain path from the repository's root, such as api/.env", name)
	}
	return nil
}

func vetHost(name string) error {
	host, port, err := net.SplitHostPort(name)
	if err != nil {
		host, port = name, "443"
	}
	if n, _ := strconv.Atoi(port); n < 1 || n > 65535 || !hostName.MatchString(host) && net.ParseIP(host) == nil {
		return fmt.Errorf("%.200q is not a host; write it in small letters with no scheme or path, "+
			"as in example.com, example.com:8443 or *.example.com", name)
	}
	return nil
}

func vetEndpoint(name string) error {
	if _, _, err := net.SplitHostPort(name); err != nil || vetHost(name) != nil || name[0] == '*' {
		return fmt.Errorf("%.200q is not an endpoint; write it as HOST:PORT, such as localhost:5432", name)
	}
	return nil
}

func vetImage(name string) error {
	if !imageName.MatchString(name) {
		return fmt.Errorf("%.200q is not an image; write it as in ghcr.io/acme/dev", name)
	}
	return nil
}

func registry(name string) contracts.Registry {
	at := strings.LastIndex("="+name, "=")
	return contracts.Registry{URL: name[:max(0, at-1)], Token: name[at:]}
}

func vetRegistry(name string) error {
	r := registry(name)
	u, err := url.Parse(r.URL)
	isWeb := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.RawQuery == ""
	if !isWeb || vetHost(strings.ToLower(u.Host)) != nil || u.Host[0] == '*' || VetVariable(r.Token) != nil {
		return errors.New("a registry needs an http or https URL, and the name of the variable that holds its token, " +
			"such as https://npm.example.com/ and NPM_TOKEN")
	}
	if _, has := u.User.Password(); has {
		return errors.New("a registry's URL cannot hold a password, which the receipt would show; put it in the variable")
	}
	return nil
}
