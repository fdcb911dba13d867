package project

import (
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/r1/r1/libs/text/lazy"
)

// Manifest is a kind of file that declares or locks dependencies.
type Manifest struct {
	// File is a glob.
	File string
	// Read takes what it can from one. A file that is malformed fails setup, which says so.
	Read func(*Facts, string)
	// Lock is true for a lock file, which lists indirect dependencies too.
	Lock bool
}

// Registries says where packages come from.
type Registries struct {
	// Hosts are the public ones, which setup may reach. Indexes are the public ones that lie on a code host.
	Hosts, Indexes []string
	// Redirecting hosts send downloads on to a store that anyone can write to. So a sandbox asks them over plain HTTP,
	// and r1's proxy makes that HTTPS again and follows the redirects itself.
	Redirecting []string
	// Settings capture the URL of a project's own registry. Tokens capture the same without its scheme, and then the
	// variable that holds its token.
	Settings, Tokens Patterns
	// Postgres and Redis match a dependency on a client of that service.
	Postgres, Redis Patterns
}

// URLSetting returns a pattern that captures the URL in a line such as "key = URL", outside a comment.
func URLSetting(keys string) string {
	return `^[^#;\n]*(?:` + keys + `)\s*[=: ]\s*["']?(?:\w+\+)?(https?://[^\s"']+)`
}

// Facts are what a manifest says.
type Facts struct {
	// Needs holds each dependency as "NAME VERSION".
	Needs []string
	// Addresses are texts in which any URL is a source of packages. Sources are those that have no URL.
	Addresses, Sources []string
	// Scripts holds what runs on installation, by name.
	Scripts map[string]string
}

// Need notes a dependency. The version may be empty.
func (f *Facts) Need(name, version string) {
	f.Needs = append(f.Needs, strings.TrimSpace(name+" "+version))
}

// From notes texts that may hold the URLs of packages.
func (f *Facts) From(texts ...string) { f.Addresses = append(f.Addresses, texts...) }

var remark = lazy.Regexp(`(?m)(^|\s)[#;].*`)

// WithoutRemarks drops the comments of a file of settings.
func WithoutRemarks(content string) string { return remark().ReplaceAllString(content, "") }

// ReadAddresses reads any file in which an address can only be that of a registry.
func ReadAddresses(f *Facts, content string) { f.From(WithoutRemarks(content)) }

// WalkTOML visits each value of a document, with its key as in ".a.b". It enters a table if visit returns true.
func WalkTOML(content string, visit func(key string, value any) (enter bool)) {
	var walk func(key string, value any)
	walk = func(key string, value any) {
		if inner, _ := value.(table); visit(key, value) {
			for name, value := range inner {
				walk(key+"."+name, value)
			}
		}
	}
	var document table
	_ = toml.Unmarshal([]byte(content), &document) // What can be read of it will do.
	walk("", document)
}

// NeedTable notes the dependencies in a table, where each has a version or a table with one.
func (f *Facts) NeedTable(value any) {
	f.From(fmt.Sprint(value))
	entries, _ := value.(table)
	for name, entry := range entries {
		if details, ok := entry.(table); ok {
			entry = details["version"]
		}
		version, _ := entry.(string)
		f.Need(name, version)
	}
}

var lockedPlace = lazy.Regexp(`\b(source|url|git|registry) = "[^"]*"`)

// ReadTOMLLock reads a lock file that is a list of [[package]] tables.
func ReadTOMLLock(f *Facts, content string) {
	var lock struct {
		Package []struct{ Name, Version string }
	}
	_ = toml.Unmarshal([]byte(content), &lock) // What can be read of it will do.
	for _, p := range lock.Package {
		f.Need(p.Name, p.Version)
	}
	f.From(lockedPlace().FindAllString(content, -1)...)
}
