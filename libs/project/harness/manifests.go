package harness

import (
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/r1/r1/libs/text/lazy"
)

// A blend returns the first text with the harness of the second, and returns it unchanged if their harnesses agree.
type blend func(code, harness string) string

// blender returns how to blend a file that holds both product and harness, or nil for any other.
func blender(name string) blend {
	switch path.Base(name) {
	case "package.json":
		return byKey(json.Unmarshal, spliceJSON, "scripts", "config", "jest", "mocha", "ava", "tap", "c8", "nyc", "babel", "workspaces")
	case "pyproject.toml":
		return byKey(toml.Unmarshal, encodeTOML, "tool.pytest", "tool.coverage", "tool.tox", "tool.hatch.envs", "tool.poe", "tool.pdm.scripts", "project.entry-points.pytest11")
	case "Cargo.toml":
		return byKey(toml.Unmarshal, encodeTOML, "test", "profile", "lib.test", "lib.doctest", "lib.harness", "package.autotests", "workspace.default-members", "workspace.exclude")
	case "setup.cfg":
		return bySection("", re(`(?m)^\[(tool:pytest|tox:tox|testenv|coverage:\w+)\].*\n(?:(?:[^\[\n].*)?\n)*`))
	case "pom.xml":
		return bySection("</project>", re(`(?s)<profiles>.*?</profiles>`), re(`(?s)<build>.*</build>`), re(`(?s)<modules>.*?</modules>`), mavenSwitch)
	}
	switch path.Ext(name) {
	case ".rs":
		return blendRust
	case ".py":
		return blendPython
	}
	return nil
}

var mavenSwitch = re(`<(skipTests|test|groups|excludedGroups|argLine|maven\.test\.[\w.]+|surefire\.[\w.]*(?:skip|clude)[\w.]*)>[^<]*</[\w.]+>`)

// table is a manifest, whose keys are not ours to know.
type table = map[string]any

// byKey blends a structured manifest, given the dotted keys that belong to the harness.
func byKey(decode func([]byte, any) error, encode func(original string, values table, keys []string) string, keys ...string) blend {
	return func(code, harness string) string {
		var ours, theirs table
		if decode([]byte(strings.TrimPrefix(code, "\uFEFF")), &ours) != nil || decode([]byte(strings.TrimPrefix(harness, "\uFEFF")), &theirs) != nil || ours == nil {
			return code // The check will say what is wrong with it.
		}
		changed := false
		for _, key := range keys {
			changed = copyKey(ours, theirs, strings.Split(key, ".")) || changed
		}
		if !changed {
			return code
		}
		return encode(code, ours, keys)
	}
}

func encodeTOML(_ string, values table, _ []string) string {
	encoded, _ := toml.Marshal(values) // What was decoded encodes.
	return string(encoded)
}

// spliceJSON re-encodes only the given keys, since the order of others, such as exports, has meaning.
func spliceJSON(original string, values table, keys []string) string {
	var raw map[string]json.RawMessage
	_ = json.Unmarshal([]byte(strings.TrimPrefix(original, "\uFEFF")), &raw) // It was decoded once already.
	for _, key := range keys {
		delete(raw, key)
		if values[key] != nil {
			raw[key], _ = json.Marshal(values[key])
		}
	}
	spliced, _ := json.MarshalIndent(raw, "", "  ")
	return string(spliced) + "\n"
}

// copyKey makes a key of to what it is in from, and reports whether that changed it.
func copyKey(to, from table, key []string) bool {
	name := key[0]
	if len(key) == 1 {
		same := reflect.DeepEqual(to[name], from[name])
		to[name] = from[name]
		if to[name] == nil {
			delete(to, name)
		}
		return !same
	}
	inner, _ := to[name].(table)
	if inner == nil {
		inner = table{}
	}
	source, _ := from[name].(table)
	if !copyKey(inner, source, key[1:]) {
		return false
	}
	to[name] = inner
	return true
}

// bySection blends text whose harness is what some patterns match. Sections that code lacks go before end.
func bySection(end string, patterns ...lazy.Pattern) blend {
	return func(code, harness string) string {
		for _, pattern := range patterns {
			wanted := pattern().FindAllString(harness+"\n", -1)
			if slices.EqualFunc(pattern().FindAllString(code+"\n", -1), wanted, func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }) {
				continue
			}
			code = pattern().ReplaceAllStringFunc(code+"\n", func(string) (section string) {
				if len(wanted) > 0 {
					section, wanted = wanted[0], wanted[1:]
				}
				return section
			})
			if at := strings.LastIndex(code, end); at >= 0 && pattern() != mavenSwitch() {
				code = code[:at] + strings.Join(wanted, "\n") + code[at:]
			}
		}
		return code
	}
}
