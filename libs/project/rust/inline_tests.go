package rust

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text/lazy"
)

// Rust keeps tests among the product's code. They are found by matching brackets, and not by the finder,
// since they must be told apart in a file that does not parse too.

var (
	// forTests matches "#[test]", "#[tokio::test]", "#[cfg(test)]" and "#[cfg(all(unix, test))]".
	forTests     = lazy.Regexp(`#\s*\[\s*(cfg\s*\(\s*(all\s*\((?:[^()]|\([^()]*\))*?)?\btest\b|(\w+::)*(rs)?test\b)`)
	switchOnTest = lazy.Regexp(`^#\s*\[\s*cfg\s*\([^\]]*\btest\b`)
	opensModule  = lazy.Regexp(`\bmod\s+(\w+)\s*$`)
	isFunction   = lazy.Regexp(`\bfn\s+\w`)
	// opaque matches a comment, a raw string, a string or a character, inside which brackets mean nothing.
	opaque = lazy.Regexp(`(?s)//[^\n]*|/\*.*?\*/|` + `\bb?r(?:"[^"]*"|#".*?"#|##".*?"##|###".*?"###)|` +
		`"(?:[^"\\]|\\.)*"|` + `'(?:[^'\\\n]|\\[^\n][^'\n]*)'`)
)

// item is one item of a file or a module, with what comes before it.
type item struct {
	text string
	test bool
	// module is the name of a module that is written in place, and open and end are where its body lies in text.
	module    string
	open, end int
}

func (i item) body() string { return i.text[i.open:i.end] }

func (i item) with(body string) string { return i.text[:i.open] + body + i.text[i.end:] }

// emptied returns only the item's line breaks.
func (i item) emptied() string { return strings.Repeat("\n", strings.Count(i.text, "\n")) }

// maxNesting bounds the work on modules within modules.
const maxNesting = 8

func itemsOf(code string, nesting int) (items []item) {
	skeleton := blank(code)
	start, depth := 0, 0
	for i := range len(skeleton) {
		switch skeleton[i] {
		case '{', '(', '[':
			depth++
		case '}', ')', ']':
			depth--
		}
		bare := skeleton[start : i+1]
		if depth != 0 || !endsItem(bare, skeleton[i+1:]) {
			continue
		}
		heading, _, braced := strings.Cut(bare, "{")
		next := item{text: code[start : i+1], test: forTests.MatchString(heading)}
		if m := opensModule().FindStringSubmatch(heading); m != nil && braced && !next.test && nesting < maxNesting {
			next.module, next.open, next.end = m[1], len(heading)+1, len(bare)-1
		}
		items = append(items, next)
		start = i + 1
	}
	return append(items, item{text: code[start:]})
}

// endsItem reports whether a text is a whole item, or an inner attribute.
func endsItem(text, rest string) bool {
	switch text[len(text)-1] {
	case '}':
		return !strings.HasPrefix(strings.TrimLeft(rest, " \t\r\n"), ";")
	case ']':
		return strings.HasPrefix(strings.TrimSpace(text), "#!")
	}
	return strings.HasSuffix(text, ";")
}

// blank replaces comments and literals with spaces.
func blank(code string) string {
	return opaque().ReplaceAllStringFunc(code, func(s string) string {
		spaces := []byte(s)
		for i, c := range spaces {
			if c != '\n' {
				spaces[i] = ' '
			}
		}
		return string(spaces)
	})
}

func splitTests(file string) (code string, tests []string) { return splitModule(file, 0) }

func splitModule(module string, nesting int) (code string, tests []string) {
	var rest strings.Builder
	for _, item := range itemsOf(module, nesting) {
		if item.test {
			tests = append(tests, strings.TrimSpace(item.text))
			item.text = item.emptied()
		} else if item.module != "" {
			body, inner := splitModule(item.body(), nesting+1)
			tests = append(tests, inner...)
			item.text = item.with(body)
		}
		rest.WriteString(item.text)
	}
	return rest.String(), tests
}

func testBranches(file string) (lines []int) {
	code, _ := splitTests(file)
	skeleton := blank(code)
	line, start, depth := 1, 0, 0 // The depth counts from a function's brace.
	for i := range len(skeleton) {
		switch c := skeleton[i]; {
		case c == '\n':
			line++
		case c == '#' && depth > 0 && switchOnTest.MatchString(skeleton[i:min(i+200, len(skeleton))]):
			lines = append(lines, line)
		case c == '{' && (depth > 0 || isFunction.MatchString(skeleton[start:i])):
			depth++
		case c == '}' && depth > 0:
			depth--
			start = i
		case c == '{', c == '}':
			start = i
		}
	}
	return lines
}

// isOnlyForTests reports whether a file is compiled only for tests, by its own word or that of a module above it.
func isOnlyForTests(ctx context.Context, e project.Edit) (bool, error) {
	if path.Ext(e.Path) != ".rs" {
		return false, nil
	}
	tree := e.Base
	if e.Added() {
		tree = e.Head
	}
	parents := map[string]string{} // Each declares the module that it maps to, if it exists.
	for module := strings.TrimSuffix(strings.TrimSuffix(e.Path, ".rs"), "/mod"); module != "."; module = path.Dir(module) {
		for _, ending := range []string{".rs", "/mod.rs", "/lib.rs", "/main.rs"} {
			parents[path.Clean(path.Dir(module)+ending)] = path.Base(module)
		}
	}
	files, err := tree.ReadAll(ctx, append(slices.Collect(maps.Keys(parents)), e.Path))
	for parent, module := range parents {
		declares := func(text string) bool { return strings.Contains(blank(text), "mod "+module+";") }
		if code, tests := splitTests(files[parent]); !declares(code) && slices.ContainsFunc(tests, declares) {
			return true, err
		}
	}
	return strings.Contains(blank(files[e.Path]), "#![cfg(test)]"), err
}

func blend(code, harness string) string {
	return project.BlendExamples(blendTests(code, harness, 0), harness, docs)
}

func blendTests(code, harness string, nesting int) string {
	var ours, theirs []string
	modules := map[string][]string{} // One name may have a module for each platform.
	for _, item := range itemsOf(harness, nesting) {
		if item.test {
			theirs = append(theirs, strings.TrimSpace(item.text))
		} else if item.module != "" {
			modules[item.module] = append(modules[item.module], item.body())
		}
	}
	var rest strings.Builder
	same := true
	for _, item := range itemsOf(code, nesting) {
		if bodies := modules[item.module]; len(bodies) > 0 {
			modules[item.module] = bodies[1:]
			body := blendTests(item.body(), bodies[0], nesting+1)
			same = same && body == item.body()
			item.text = item.with(body)
		} else if item.test {
			ours = append(ours, strings.TrimSpace(item.text))
			item.text = item.emptied()
		}
		rest.WriteString(item.text)
	}
	if same && slices.Equal(ours, theirs) {
		return code
	}
	return strings.TrimRight(rest.String(), "\n") + "\n\n" + strings.Join(theirs, "\n\n") + "\n"
}
