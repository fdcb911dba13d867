package project

import (
	"crypto/x509"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// Toolchain says how a user's compilers, interpreters and caches become usable in a sandbox, without the credentials
// that lie beside them.
type Toolchain struct {
	// Programs match the names of the scripts on PATH that are lent, as launchers or wrappers of its tools.
	Programs Patterns
	// Chief are the programs that are looked for even in a folder that is too large to list.
	Chief []string
	// LauncherMarks are found in the scripts that its installers write.
	LauncherMarks []string
	Installations []Installation
	Managers      []VersionManager
	Versioned     []Versioned
	// PackageFolders are the names of the folders that hold a program's packages, and are lent whole.
	PackageFolders []string
	// ProjectMarks show that a folder is somebody's work, whatever has been installed in it.
	ProjectMarks []string
	// Settings match the files of an installation that may hold a credential, and SystemSettings are those of the system.
	Settings, SystemSettings []string
	// System matches what its tools must read under /etc.
	System []string

	// Only these variables pass into a sandbox. PathVariables name a path, and AuthorityVariables a bundle of
	// certificates, which becomes readable. MirrorVariables pass only to commands that have the proxy.
	Variables, PathVariables, AuthorityVariables, MirrorVariables []string

	Discover []DiscoverFunc
	Proxy    []ProxyFunc
	Trust    []TrustFunc
	Fetch    []FetchFunc
}

type (
	// A DiscoverFunc looks at a machine, and returns the function that prepares each session there.
	DiscoverFunc func(*Machine) func(*Session)
	// A ProxyFunc points a session at r1's proxy, where the usual variables do not.
	ProxyFunc func(*Session, Proxy)
	// A TrustFunc has a session trust some certificates, where the AuthorityVariables do not.
	TrustFunc func(*Session, []*x509.Certificate) error
	// A FetchFunc lets an agent add dependencies, although its session starts with a cache that it can only read.
	FetchFunc func(*Machine, *Session)
)

// Installation is a kind of folder that a toolchain is installed in. Its lists hold patterns under that folder.
type Installation struct {
	// Marks must all be there. If those of several kinds are, the one with the highest Rank decides what is lent.
	Marks []string
	Rank  int
	// Parts are what is lent, since the user may keep files of their own beside them. Nil stands for all of it.
	Parts []string
	// Shared parts are lent too, unless the folder is also a project's. The programs in bin are then lent one by one.
	Shared []string
	// Private parts stay hidden, and Links lead to programs whose own installations are lent too.
	Private, Links []string
	// Also, if set, returns further paths to lend.
	Also func(root string) []string
}

// PrefixParts are the folders of a Unix installation prefix.
var PrefixParts = []string{"bin", "lib", "lib64", "libexec", "include", "share", "ssl", "etc"}

// VersionManager is the name of a folder that is lent with all that is installed in it, and the variable that names it.
type VersionManager struct{ Folder, Variable string }

// Versioned is a toolchain of which a machine may have several versions, and a project may ask for one.
type Versioned struct {
	// Names are what files such as .tool-versions call it. The first is r1's own name for it.
	Names []string
	// Files hold nothing but the versions that a project wants.
	Files []string
	// Program lies in the bin folder of each version, and says which that is when it is given --version.
	Program string
	// Installs match the folders of versions, beyond those of the Managers. They start with a variable, such as $HOME.
	Installs []string
	// Series is how many of a version's numbers another must share, to stand in for it.
	Series int
	// Aliases gives the number for each name of a version. It is empty for a name that any version answers to.
	Aliases map[string]string
	// Override is the variable by which a user overrules the Files, and Announce one that r1 sets to the chosen series.
	Override, Announce string
}

// Machine is the user's computer, as an ecosystem looks at it.
type Machine struct {
	// Home and Config are the user's folders, and Path holds those of PATH that a sandbox may see.
	Home, Config string
	Path         []string
	Vars         map[string]string
	// Lend makes a path readable in a sandbox. It reports false if there is none, or it would expose too much.
	Lend func(path string) bool
	// Hide keeps a path hidden, though it lies under a readable one.
	Hide func(path string)
	// Mirrors lists the registries that no variable names.
	Mirrors []string
}

// Holding lists the folders of Path that have a program.
func (m *Machine) Holding(program string) (dirs []string) {
	for _, dir := range m.Path {
		if Glob(dir, program) != nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Default sets a variable unless it is set. Settings become variables, because their files may hold tokens.
func (m *Machine) Default(name, value string) {
	if name != "" && m.Vars[name] == "" && !strings.Contains(value, "\x00") {
		m.Vars[name] = value
	}
}

// Session is what a sandbox starts with. Ecosystems add to it.
type Session struct {
	// Inside holds its folders as commands see them.
	Inside sandbox.Layout
	// Network is true if it has the proxy, and OwnCaches if it has writable caches in the place of the user's.
	Network, OwnCaches bool
	Env                map[string]string
	// Path lists its own folders of programs, which come before the machine's.
	Path []string
	// Home and Tools hold the files to write in those folders. Links gives the target of each link to make in Home.
	Home, Tools, Links map[string]string
}

// Set sets variables, each given as NAME=value.
func (s *Session) Set(variables ...string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		s.Env[name] = value
	}
}

// Proxy is a session's way out.
type Proxy struct {
	*url.URL
	// EvenLoopback is true if a registry is on loopback, which programs usually reach by themselves.
	EvenLoopback bool
}

// bareUser is a user and a password before a host with no scheme, which some tools accept.
var bareUser = lazy.Regexp(`(^|[\s,|])[^\s,|/@]+:[^\s,|/@]+@`)

// WithoutCredentials cleans the URLs in a setting's value, and drops any word that still holds a credential.
func WithoutCredentials(value string) string {
	words := strings.Split(bareUser().ReplaceAllString(secret.CleanURLs(value), "$1"), " ")
	return strings.Join(slices.DeleteFunc(words, secret.InScript), " ")
}

// ReadSettings reads a file in the manner of INI, if it can. A value may be quoted, or go on in indented lines.
// The last of a key counts.
func ReadSettings(path string) map[string]string {
	file, _ := os.ReadFile(path)
	settings := map[string]string{}
	key, keyIndent := "", 0
	for line := range strings.Lines(text.Decode(file)) {
		bare := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		separator := strings.IndexAny(bare, "=:")
		if strings.HasPrefix(bare, "@") { // The key of a scope holds a colon.
			separator = strings.Index(bare, "=")
		}
		switch {
		case bare == "" || bare[0] == '#' || bare[0] == ';' || strings.Contains(bare, "\x00"):
		case key != "" && indent > keyIndent && (separator < 0 || strings.HasPrefix(bare[separator:], "://")):
			settings[key] = strings.TrimSpace(settings[key] + " " + bare)
		case separator < 0:
			key = ""
		default:
			key, keyIndent = strings.TrimSpace(bare[:separator]), indent
			settings[key] = inQuotes().ReplaceAllString(strings.TrimSpace(bare[separator+1:]), "$1$2")
		}
	}
	return settings
}

var inQuotes = lazy.Regexp(`^"([^"]*)"$|^'([^']*)'$`)
