package harness

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/git"
)

var (
	rustTestAttribute = re(`#\s*\[\s*(cfg\s*\(\s*(all\s*\((?:[^()]|\([^()]*\))*?)?\btest\b|(\w+::)*(rs)?test\b)`)
	rustTestSwitch    = re(`^#\s*\[\s*cfg\s*\([^\]]*\btest\b`)
	rustModule        = re(`\bmod\s+(\w+)\s*$`)
	rustFunction      = re(`\bfn\s+\w`)
	// rustOpaque is a comment or a literal, inside which brackets mean nothing.
	rustOpaque = re(`(?s)//[^\n]*|/\*.*?\*/|\bb?r"[^"]*"|\bb?r#".*?"#|\bb?r##".*?"##|\bb?r###".*?"###|"(?:[^"\\]|\\.)*"|'(?:[^'\\\n]|\\[^\n][^'\n]*)'`)
)

// rustItem is one item of a file or a module, with what comes before it.
type rustItem struct {
	text string
	test bool
	// module is the name of a module that is written in place, and open and end are where its body lies in text.
	module    string
	open, end int
}

// maxNesting bounds the work on modules within modules.
const maxNesting = 8

func rustItems(source string, nesting int) (items []rustItem) {
	skeleton := blank(source)
	start, depth := 0, 0
	for i := range len(skeleton) {
		switch c := skeleton[i]; c {
		case '{', '(', '[':
			depth++
		case '}', ')', ']':
			depth--
		}
		// An item ends at a closing brace or a semicolon, and an inner attribute at its bracket.
		bare := skeleton[start : i+1]
		if c := skeleton[i]; depth != 0 || c != '}' && c != ';' && (c != ']' || !strings.HasPrefix(strings.TrimSpace(bare), "#!")) {
			continue
		} else if c == '}' && strings.HasPrefix(strings.TrimLeft(skeleton[i+1:], " \t\r\n"), ";") {
			continue
		}
		heading, _, braced := strings.Cut(bare, "{")
		item := rustItem{text: source[start : i+1], test: rustTestAttribute.MatchString(heading)}
		if m := rustModule().FindStringSubmatch(heading); m != nil && braced && !item.test && nesting < maxNesting {
			item.module, item.open, item.end = m[1], len(heading)+1, len(bare)-1
		}
		items, start = append(items, item), i+1
	}
	return append(items, rustItem{text: source[start:]})
}

func (i rustItem) body() string { return i.text[i.open:i.end] }

func (i rustItem) with(body string) string { return i.text[:i.open] + body + i.text[i.end:] }

// SplitRust separates a source file's items that exist only for tests from the rest, whose lines keep their numbers.
func SplitRust(source string) (code string, tests []string) { return splitRust(source, 0) }

func splitRust(source string, nesting int) (code string, tests []string) {
	var rest strings.Builder
	for _, item := range rustItems(source, nesting) {
		if item.test {
			tests, item.text = append(tests, strings.TrimSpace(item.text)), strings.Repeat("\n", strings.Count(item.text, "\n"))
		} else if item.module != "" {
			body, inner := splitRust(item.body(), nesting+1)
			tests, item.text = append(tests, inner...), item.with(body)
		}
		rest.WriteString(item.text)
	}
	return rest.String(), tests
}

// RustTestBranches returns the lines, inside the product's functions, that switch code on or off under test.
func RustTestBranches(source string) (lines []int) {
	code, _ := SplitRust(source)
	skeleton := blank(code)
	line, start, depth := 1, 0, 0 // The depth counts from a function's brace.
	for i := range len(skeleton) {
		switch c := skeleton[i]; {
		case c == '\n':
			line++
		case c == '#' && depth > 0 && rustTestSwitch.MatchString(skeleton[i:min(i+200, len(skeleton))]):
			lines = append(lines, line)
		case c == '{' && (depth > 0 || rustFunction.MatchString(skeleton[start:i])):
			depth++
		case c == '}' && depth > 0:
			depth, start = depth-1, i
		case c == '{', c == '}':
			start = i
		}
	}
	return lines
}

// rustForTests reports whether a file is compiled only for tests, by its own word or that of a module above it.
func rustForTests(ctx context.Context, tree *git.Tree, file string) (bool, error) {
	parents := map[string]string{} // Each declares the module that it maps to, if it exists.
	for module := strings.TrimSuffix(strings.TrimSuffix(file, ".rs"), "/mod"); module != "."; module = path.Dir(module) {
		dir := path.Dir(module)
		for _, parent := range []string{dir + ".rs", path.Join(dir, "mod.rs"), path.Join(dir, "lib.rs"), path.Join(dir, "main.rs")} {
			parents[parent] = path.Base(module)
		}
	}
	sources, err := tree.ReadAll(ctx, append(slices.Collect(maps.Keys(parents)), file))
	for parent, module := range parents {
		declares := func(text string) bool { return strings.Contains(blank(text), "mod "+module+";") }
		if code, tests := SplitRust(sources[parent]); !declares(code) && slices.ContainsFunc(tests, declares) {
			return true, err
		}
	}
	return strings.Contains(blank(sources[file]), "#![cfg(test)]"), err
}

// blank replaces Rust's comments and literals with spaces.
func blank(source string) string {
	return rustOpaque().ReplaceAllStringFunc(source, func(s string) string {
		spaces := []byte(s)
		for i, c := range spaces {
			if c != '\n' {
				spaces[i] = ' '
			}
		}
		return string(spaces)
	})
}

func blendRust(code, harness string) string {
	return blendExamples(blendRustTests(code, harness, 0), harness, rustDocs)
}

func blendRustTests(code, harness string, nesting int) string {
	var rest strings.Builder
	var ours, theirs []string
	modules := map[string][]string{}
	for _, item := range rustItems(harness, nesting) {
		if item.test {
			theirs = append(theirs, strings.TrimSpace(item.text))
		} else if item.module != "" {
			modules[item.module] = append(modules[item.module], item.body())
		}
	}
	same := true
	for _, item := range rustItems(code, nesting) {
		if bodies := modules[item.module]; len(bodies) > 0 { // One name may have a module for each platform.
			body := blendRustTests(item.body(), bodies[0], nesting+1)
			same, modules[item.module], item.text = same && body == item.body(), bodies[1:], item.with(body)
		} else if item.test {
			ours, item.text = append(ours, strings.TrimSpace(item.text)), strings.Repeat("\n", strings.Count(item.text, "\n"))
		}
		rest.WriteString(item.text)
	}
	if same && slices.Equal(ours, theirs) {
		return code
	}
	return strings.TrimRight(rest.String(), "\n") + "\n\n" + strings.Join(theirs, "\n\n") + "\n"
}
