package pack

import (
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
)

// Starter returns the files of a new pack, which passes the release checks.
func Starter(name string) ([]File, error) {
	skill := strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '_' || r == '-' }), "-")
	return []File{
		{Name: MetaFile, Content: fmt.Appendf(nil, "name: %s\nversion: 0.1.0\ndescription: The %s skills.\ndependencies: []\n", yamlText(name), name)},
		{Name: skill + "/SKILL.md", Content: fmt.Appendf(nil, "---\nname: %s\ndescription: Say here what this skill is for, and when to use it.\n---\n\nWrite here how to do it.\n", yamlText(skill))},
	}, CheckName(name)
}

// yamlText quotes a name that YAML would read as something else.
func yamlText(s string) string {
	encoded, _ := yaml.Marshal(s) // A string encodes.
	return strings.TrimSpace(string(encoded))
}
