package harness

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/git"
)

var (
	word       = re(`[\w@+./-]+`)
	scriptName = re(`\.(sh|bash|bats|py|[cm]?[jt]s|rb|pl|awk|exp)$|(^|/)[^./]+$`)
	checkName  = re(`(?i)(^|[._/-])((run)?tests?|checks?|verify|assert\w*|lint|specs?|ci|helpers?|grade|accept\w*|smoke|expect|compare|selftest)([._/-]|$)`)
	runsTests  = re(`\b(pytest|unittest|jest|vitest|mocha|bats|prove|ctest|rspec)\b|\b(go|cargo|npm|make|mvn|yarn|pnpm)\b.* (test|check)\b|node .*--test`)
	judges     = re(`\bassert|\b(grep|diff|cmp|test) |\[\[? .* \]|AssertionError|FAIL`)
	// lone is a command that is nothing but one script, whose exit code is therefore the check's.
	lone    = re(`^\s*(?:(?:ba)?sh|python3?|node|ruby|perl)?(?:\s+-\w+)*\s*([\w./-]+)\s*$`)
	usesNpm = re(`\b(npm|pnpm|yarn)\b`)
)

// names reports whether a command has a path as one of its words.
func names(command, name string) bool {
	return slices.ContainsFunc(word().FindAllString(command, -1), func(w string) bool { return path.Clean(w) == name })
}

// calledScripts follows commands through the base's scripts, Makefile and
// package.json. A check calls the product too, so a script counts only if it
// is named like a check, starts a test runner, or is the check itself and judges something.
func calledScripts(ctx context.Context, base *git.Tree, commands []string) (map[string]side, error) {
	byName := map[string][]string{}
	for p, f := range base.Files {
		if f.IsRegular() && (scriptName.MatchString(p) || path.Base(p) == "package.json" && isManifest(p)) {
			byName[path.Base(p)] = append(byName[path.Base(p)], p)
		}
	}
	sides, seen, texts := map[string]side{}, map[string]bool{}, slices.Clone(commands)
	for depth := 0; len(texts) > 0 && depth < 6; depth++ {
		called := slices.DeleteFunc(mentioned(texts, byName), func(p string) bool { return seen[p] })
		contents, err := base.ReadAll(ctx, called)
		if err != nil {
			return nil, err
		}
		callers := texts
		texts = nil
		for _, p := range called {
			content := contents[p]
			whole := slices.ContainsFunc(callers, func(caller string) bool {
				m := lone().FindStringSubmatch(caller)
				return m != nil && path.Clean(m[1]) == p
			})
			seen[p] = true
			switch {
			case path.Base(p) == "package.json":
				var manifest struct{ Scripts map[string]string }
				_ = json.Unmarshal([]byte(content), &manifest) // One that cannot be read calls nothing.
				texts = slices.AppendSeq(texts, maps.Values(manifest.Scripts))
			case runnerConfig.MatchString(p), IsTest(p) && isShell(p, content):
				texts = append(texts, content)
			case checkName.MatchString(p) && (depth == 0 || whole || isShell(p, content) || judges.MatchString(content)), isShell(p, content) && runsTests.MatchString(content):
				sides[p], texts = firm, append(texts, content)
			case whole && judges.MatchString(content):
				sides[p], texts = doubtful, append(texts, content)
			}
		}
	}
	return sides, nil
}

func isShell(name, content string) bool {
	first, _, _ := strings.Cut(content, "\n")
	return strings.HasSuffix(name, "sh") || strings.HasPrefix(first, "#!") && strings.Contains(first, "sh")
}

// mentioned returns the scripts that some texts may call.
func mentioned(texts []string, byName map[string][]string) (paths []string) {
	for _, text := range texts {
		if usesNpm.MatchString(text) {
			paths = append(paths, byName["package.json"]...)
		}
		for _, w := range word().FindAllString(text, -1) {
			if w == "make" {
				paths = append(paths, "GNUmakefile", "makefile", "Makefile")
			}
			for _, p := range byName[path.Base(w)] {
				if tail := strings.TrimLeft(path.Clean(w), "./"); strings.HasSuffix("/"+p, "/"+tail) || strings.HasSuffix(tail, "/"+p) {
					paths = append(paths, p)
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}
