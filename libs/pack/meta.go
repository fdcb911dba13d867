package pack

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
	"github.com/r1/r1/libs/text/safeyaml"
)

// Meta is pack.yaml.
type Meta struct {
	Name         string `yaml:"name"`
	Version      string `yaml:"version"`
	Description  string `yaml:"description"`
	MinR1        string `yaml:"min_r1_version"`
	Upstream     string `yaml:"upstream_api_version"`
	SkillCount   int    `yaml:"skill_count"`
	Dependencies []Need `yaml:"dependencies"`

	unknown []string
}

// Limits on pack.yaml.
const (
	maxMeta         = 64 << 10
	maxDependencies = 100
)

var validName = lazy.Regexp(`^[a-z0-9]([a-z0-9._-]{0,62}[a-z0-9])?$`)

// CheckName returns an error unless a pack may have a name.
func CheckName(name string) error {
	if !validName.MatchString(name) || strings.HasSuffix(name, ".lock") {
		return fmt.Errorf("%.80q cannot name a pack; use up to 64 lower-case letters and digits, "+
			"with dots, dashes or underscores between", name)
	}
	return nil
}

// checkVersion refuses build metadata, by which two versions could rank the same.
func checkVersion(version string) error {
	if semver.Canonical("v"+version) != "v"+version || len(version) > 64 {
		return fmt.Errorf("%.80q is not a version such as 1.2.0 or 2.0.0-rc.1", version)
	}
	return nil
}

// Compare orders two versions.
func Compare(a, b string) int { return semver.Compare("v"+a, "v"+b) }

func parseMeta(data []byte) (m Meta, err error) {
	if len(data) > maxMeta {
		return m, invalid("%s is over %d KiB", MetaFile, maxMeta>>10)
	}
	data = []byte(text.Decode(data))
	if err := safeyaml.Unmarshal(data, &m); err != nil {
		return m, invalid("%s: %s", MetaFile, yaml.FormatError(err, false, false))
	}
	m.Version, m.MinR1 = strings.TrimPrefix(m.Version, "v"), strings.TrimPrefix(m.MinR1, "v")
	m.Description = text.Line(m.Description, 1024)
	var written map[string]yaml.RawMessage
	_ = safeyaml.Unmarshal(data, &written) // It has just been read.
	m.unknown = slices.DeleteFunc(graph.Names(written), func(key string) bool { return slices.Contains(metaKeys, key) })

	// A version is shown as it was written, since YAML reads 1.0 as the number 1.
	const notVersion = "%s: %s: %.80s is not a version such as 1.2.0 or 2.0.0-rc.1"
	switch {
	case written["name"] == nil:
		return m, invalid("%s has no name; add one", MetaFile)
	case CheckName(m.Name) != nil:
		return m, invalid("%s: %v", MetaFile, CheckName(m.Name))
	case written["version"] == nil:
		return m, invalid("%s has no version; add one", MetaFile)
	case checkVersion(m.Version) != nil:
		return m, invalid(notVersion, MetaFile, "version", bytes.TrimSpace(written["version"]))
	case m.MinR1 != "" && checkVersion(m.MinR1) != nil:
		return m, invalid(notVersion, MetaFile, "min_r1_version", bytes.TrimSpace(written["min_r1_version"]))
	}
	misnamed := func(n Need) bool { return n.Name == m.Name || n.Name == "" }
	if len(m.Dependencies) > maxDependencies || slices.ContainsFunc(m.Dependencies, misnamed) {
		return m, invalid("%s: dependencies must name up to %d packs other than this one", MetaFile, maxDependencies)
	}
	return m, nil
}

var metaKeys = []string{
	"name", "version", "description", "min_r1_version", "upstream_api_version", "skill_count", "dependencies",
}

// RunsOn returns an error if an r1 is too old for the pack. A build that is no release is taken to be new.
func (m Meta) RunsOn(r1 string) error {
	r1 = strings.TrimSuffix(r1, "+dirty")
	if m.MinR1 != "" && semver.IsValid(r1) && !module.IsPseudoVersion(r1) && semver.Compare(r1, "v"+m.MinR1) < 0 {
		return invalid("%s needs r1 %s, and this is %s; upgrade r1", m.Name, m.MinR1, r1)
	}
	return nil
}

// Need names a pack. With no Version, any will do.
type Need struct {
	Name, Version string
	// Exact is false if later versions will do too.
	Exact bool
}

// ParseNeed reads NAME, NAME@VERSION or NAME>=VERSION.
func ParseNeed(s string) (n Need, err error) {
	name, version, atLeast := strings.Cut(strings.Replace(s, "@>=", ">=", 1), ">=")
	if !atLeast {
		name, version, n.Exact = strings.Cut(s, "@")
	}
	n.Name, n.Version = strings.TrimSpace(name), strings.TrimPrefix(strings.TrimSpace(version), "v")
	if n.Version == "latest" {
		n.Version, n.Exact = "", false
	} else if atLeast || n.Exact {
		err = checkVersion(n.Version)
	}
	return n, cmp.Or(CheckName(n.Name), err)
}

// UnmarshalYAML reads a dependency, whose version is always a minimum.
func (n *Need) UnmarshalYAML(decode func(any) error) (err error) {
	var written string
	if decode(&written) != nil {
		var long struct {
			Name    string `yaml:"name"`
			Version string `yaml:"version"`
			Min     string `yaml:"min_version"`
		}
		if err := decode(&long); err != nil {
			return err
		}
		written = strings.TrimSuffix(long.Name+"@"+cmp.Or(long.Min, long.Version), "@")
	}
	*n, err = ParseNeed(written)
	n.Exact = false
	return err
}

func (n Need) String() string {
	if n.Exact {
		return n.Name + "@" + n.Version
	}
	return strings.TrimSuffix(n.Name+">="+n.Version, ">=")
}

// Takes reports whether a version meets the need.
func (n Need) Takes(version string) bool {
	return n.Version == "" || version == n.Version || !n.Exact && Compare(version, n.Version) > 0
}

// Starter returns the files of a new pack, which passes the release checks.
func Starter(name string) ([]File, error) {
	skill := strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '_' || r == '-' }), "-")
	const meta = "name: %s\nversion: 0.1.0\ndescription: The %s skills.\ndependencies: []\n"
	const guide = "---\nname: %s\ndescription: Say here what this skill is for, and when to use it.\n---\n\n" +
		"Write here how to do it.\n"
	return []File{
		{Name: MetaFile, Content: fmt.Appendf(nil, meta, yamlText(name), name)},
		{Name: skill + "/SKILL.md", Content: fmt.Appendf(nil, guide, yamlText(skill))},
	}, CheckName(name)
}

// yamlText quotes a name that YAML would read as something else.
func yamlText(s string) string {
	encoded, _ := yaml.Marshal(s) // A string encodes.
	return strings.TrimSpace(string(encoded))
}
