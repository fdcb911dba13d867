package graph

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Capabilities are all that a skill may do besides compute. The analyzer and the interpreter ask the same questions of
// them. An empty list is kept in JSON, since in a constitution it differs from one that is left out.
type Capabilities struct {
	Network struct {
		Domains []string `json:"allow_domains,omitzero"`
		Methods []string `json:"allow_methods,omitzero"`
	} `json:"network,omitzero"`
	FS struct {
		Read  []string `json:"read_paths,omitzero"`
		Write []string `json:"write_paths,omitzero"`
	} `json:"fs,omitzero"`
	Shell struct {
		Commands []string `json:"allow_commands,omitzero"`
	} `json:"shell,omitzero"`
	LLM struct {
		BudgetUSD float64  `json:"budget_usd,omitempty"`
		Models    []string `json:"allowed_models,omitzero"`
		MaxCalls  int      `json:"max_calls,omitempty"`
	} `json:"llm,omitzero"`
	Ledger struct {
		Read  []string `json:"read_node_types,omitzero"`
		Write []string `json:"write_node_types,omitzero"`
	} `json:"ledger,omitzero"`
	Skill struct {
		Callees []string `json:"allowed_callees,omitzero"`
	} `json:"skill,omitzero"`
}

func denied(what, list string, allowed []string) error {
	return fmt.Errorf("%s is not allowed by %s %q", what, list, allowed)
}

// MayUse returns nil if an HTTP method is allowed. With none listed, that is GET.
func (c Capabilities) MayUse(method string) error {
	if hasMethod(c.Network.Methods, method) || len(c.Network.Methods) == 0 && method == "GET" {
		return nil
	}
	return denied("the method "+method, "network.allow_methods", c.Network.Methods)
}

// MayReach returns nil if a URL's host is allowed.
func (c Capabilities) MayReach(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return fmt.Errorf("%q is not an http or https URL", address)
	}
	if !hasDomain(c.Network.Domains, u.Hostname()) && !hasDomain(c.Network.Domains, u.Host) {
		return denied("the host "+u.Host, "network.allow_domains", c.Network.Domains)
	}
	return nil
}

// hasDomain reports whether a list has a host, itself or under an entry such as *.example.com.
func hasDomain(list []string, host string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		parent, wild := strings.CutPrefix(strings.ToLower(entry), "*.")
		return entry == "*" || strings.EqualFold(entry, host) || wild && strings.HasSuffix(strings.ToLower(host), "."+parent)
	})
}

// HasName reports whether a list has a name, itself or by an entry that ends in a star.
func HasName(list []string, name string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		start, open := strings.CutSuffix(entry, "*")
		return entry == name || open && (strings.HasPrefix(name, start) || name+" " == start)
	})
}

// MayRun returns nil if a command is allowed.
func (c Capabilities) MayRun(command string) error {
	if !HasName(c.Shell.Commands, command) {
		return denied("the command `"+command+"`", "shell.allow_commands", c.Shell.Commands)
	}
	return nil
}

// HasPath reports whether a list of files, folders and globs covers a path.
func HasPath(list []string, name string) bool {
	name = path.Clean(name)
	return name != ".." && !strings.HasPrefix(name, "../") && slices.ContainsFunc(list, func(entry string) bool {
		entry = path.Clean(entry)
		matches := doublestar.MatchUnvalidated(entry, name) || doublestar.MatchUnvalidated(path.Join(entry, "**"), name)
		return path.IsAbs(entry) == path.IsAbs(name) && (entry == "." || entry == name || matches)
	})
}

// Paths returns the paths that may be written, or else read, and the name of that list.
func (c Capabilities) Paths(write bool) ([]string, string) {
	if write {
		return c.FS.Write, "fs.write_paths"
	}
	return c.FS.Read, "fs.read_paths"
}

// MayOpen returns nil if a path is allowed. Nothing may write git's own files, since git would run them.
func (c Capabilities) MayOpen(name string, write bool) error {
	if list, key := c.Paths(write); !HasPath(list, name) || write && inGit(name) {
		return denied("the path "+name, key, list)
	}
	return nil
}

func inGit(name string) bool {
	return slices.Contains(strings.Split(strings.ToLower(path.Clean(name)), "/"), ".git")
}

func hasMethod(list []string, method string) bool {
	return slices.ContainsFunc(list, func(m string) bool { return strings.EqualFold(m, method) })
}

// MayOpenSome returns nil if some path that starts with a text is allowed.
func (c Capabilities) MayOpenSome(start string, write bool) error {
	list, key := c.Paths(write)
	folder, _ := path.Split(start)
	if write && inGit(folder) || !slices.ContainsFunc(list, func(entry string) bool { return CanStart(entry, start) }) {
		return denied("a path that starts with `"+start+"`", key, list)
	}
	return nil
}

// CanStart reports whether a file, a folder or a glob can cover a path that starts with a text, and does not climb from
// there.
func CanStart(entry, start string) bool {
	folder, stem := path.Split(start)
	if stem == "." || stem == ".." {
		folder, stem = start, ""
	}
	given, wanted := segments(folder), segments(entry)
	if start != "" && path.IsAbs(start) != path.IsAbs(entry) || slices.Contains(given, "..") {
		return false
	}
	for i, pattern := range wanted {
		switch {
		case pattern == "**" || strings.Contains(pattern, "{"): // These can span folders.
			return true
		case i == len(given):
			fixed := pattern[:strings.IndexAny(pattern+"*", `*?[\`)]
			return strings.HasPrefix(pattern, stem) || fixed != pattern && strings.HasPrefix(stem, fixed)
		case pattern != given[i] && !doublestar.MatchUnvalidated(pattern, given[i]):
			return false
		}
	}
	return true
}

func segments(name string) []string {
	return slices.DeleteFunc(strings.Split(path.Clean(name), "/"), func(s string) bool { return s == "" || s == "." })
}

// CheckArtifactName returns nil if an artifact can have a name.
func CheckArtifactName(name string) error {
	if !filepath.IsLocal(name) || filepath.Clean(name) == "." || len(name) > 200 {
		return fmt.Errorf("%.80q cannot name an artifact; use a relative path of up to 200 bytes", name)
	}
	return nil
}

// CheckRecordType returns nil if a skill can write ledger records of a type, given the capability.
func CheckRecordType(name string) error {
	if strings.HasPrefix(name, "r1.") {
		return errors.New("the types that start with r1. are the ledger's own")
	}
	return nil
}
