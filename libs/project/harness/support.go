package harness

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/text/lazy"
)

var (
	helperName = lazy.Regexp(`(?i)test|(^|[._-])(helpers?|support|assert\w*|checks?|expect\w*|fixtures?|harness|` +
		`matchers?|verify|compare|cases|golden)([._-]|$)`)
	asserts = lazy.Regexp(`\bassert|\bthrow\b|AssertionError|\bt\.(Error|Fatal)|\bexpect\(|(?i)expected`)
)

// helper recognises test support that lies among the product: only tests use it, and it looks like it.
func (s *Split) helper(ctx context.Context, p string) (side, error) {
	usesLibrary := ecosystems.All().Code.TestImports.Match(s.before[p])
	name := ModuleOf(p)
	namedSo := helperName.MatchString(name)
	if !usesLibrary && (!namedSo || !asserts.MatchString(s.before[p])) {
		return product, nil
	}
	byFolder := ecosystems.Tests(p).ByFolder
	inPackage := func(other string) bool { return other == p || byFolder && path.Dir(other) == path.Dir(p) }
	if byFolder && usesLibrary {
		if slices.ContainsFunc(s.base.Files.Paths(), func(other string) bool { return inPackage(other) && IsTest(other) }) {
			return doubtful, nil
		}
		return firm, nil
	}
	tests, others, err := s.users(ctx, name)
	usedByProduct := slices.ContainsFunc(others, func(user string) bool { return !inPackage(user) && IsProductCode(user) })
	hasOwnTests := slices.ContainsFunc(tests, func(user string) bool { return strings.Contains(path.Base(user), name) })
	switch {
	case usedByProduct, hasOwnTests:
		return product, err
	case usesLibrary && namedSo:
		return firm, err
	}
	return doubtful, err
}

// fixture recognises data that lies among the product: tests name it, and nothing else does.
func (s *Split) fixture(ctx context.Context, p string) (side, error) {
	if named, err := s.testsMayName(ctx, p); err != nil || !named {
		return product, err
	}
	if !slices.ContainsFunc(s.base.Files.Paths(), IsProductCode) {
		return product, nil
	}
	tests, others, err := s.users(ctx, path.Base(p))
	isProducts := func(user string) bool { return user != p && !documents.Match(user) }
	if len(tests) == 0 || slices.ContainsFunc(others, isProducts) {
		return product, err
	}
	return doubtful, err
}

// fileNameEnd is the last word of a file's name, with its extension.
var fileNameEnd = lazy.Regexp(`\w*\.\w+$`)

// testsMayName is false for a data file that no test names. It searches the base once for each extension, so that a
// change to thousands of data files needs a search of its own only for those few that may be fixtures.
func (s *Split) testsMayName(ctx context.Context, p string) (bool, error) {
	ext := path.Ext(p)
	if s.namedByTests[ext] == nil {
		files, err := s.base.Mentioning(ctx, strings.TrimPrefix(ext, "."))
		if err != nil {
			return false, err
		}
		files = slices.DeleteFunc(files, func(file string) bool { return !IsTest(file) && !ecosystems.Tests(file).Inline() })
		sources, err := s.base.ReadAll(ctx, files)
		if err != nil {
			return false, err
		}
		names := map[string]bool{anyName: len(sources) < len(files)}
		pattern := regexp.MustCompile(`\w*` + regexp.QuoteMeta(ext) + `\b`)
		for _, source := range sources {
			for _, name := range pattern.FindAllString(source, -1) {
				names[name] = true
			}
		}
		s.namedByTests[ext] = names
	}
	names := s.namedByTests[ext]
	return names[anyName] || names[fileNameEnd().FindString(p)], nil
}

// anyName is set among the names in tests when one of those was too large to read.
const anyName = "*"

var commentLine = lazy.Regexp(`^\s*(//|#[^\[!a-z]|/\*|\* )`)

// users returns the base's files that have a word outside their comments, by whether it is in a test.
func (s *Split) users(ctx context.Context, word string) (tests, others []string, err error) {
	files, err := s.base.Mentioning(ctx, word)
	if err != nil {
		return nil, nil, err
	}
	sources, err := s.base.ReadAll(ctx, slices.DeleteFunc(slices.Clone(files), IsTest))
	lineUses := func(line string) bool { return strings.Contains(line, word) && !commentLine.MatchString(line) }
	uses := func(source string) bool { return slices.ContainsFunc(strings.Split(source, "\n"), lineUses) }
	for _, file := range files {
		source, read := sources[file]
		var inline []string
		if layout := ecosystems.Tests(file); layout.Inline() {
			source, inline = layout.Split(source)
		}
		if IsTest(file) || slices.ContainsFunc(inline, uses) {
			tests = append(tests, file)
		}
		if !IsTest(file) && (!read || uses(source)) {
			others = append(others, file)
		}
	}
	return tests, others, err
}
