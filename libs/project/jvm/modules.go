package jvm

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text/lazy"
)

const (
	testsRoot = "/src/test/java/"
	// plantedClass takes a package clause, the names of the class and the test, and a framework.
	plantedClass = "%s\npublic class %s {\n  @%[4]s\n  public void %[3]s() { %[5]s.assertEquals(1L, 2L); }\n}\n"
)

// frameworks pairs the annotation of each with its assertions.
var frameworks = []struct{ annotation, assertions string }{
	{"org.junit.jupiter.api.Test", "org.junit.jupiter.api.Assertions"},
	{"org.junit.Test", "org.junit.Assert"},
	{"org.testng.annotations.Test", "org.testng.Assert"},
}

var packageClause = lazy.Regexp(`(?m)^package [\w.]+;`)

func plantedName(c *runner.Call) string { return strings.ToUpper(c.Plant[:1]) + c.Plant[1:] + "Test" }

// plantClasses returns the modules that it planted a test in.
func plantClasses(c *runner.Call) map[string]bool {
	c.BeginEdits()
	done := map[string]bool{}
	for _, file := range c.Sources(project.Globs{"src/test/java/**/*.java"}.Match) {
		content, _ := os.ReadFile(file) // One that cannot be read imports no framework.
		code := string(content)
		module, _, _ := strings.Cut(file, testsRoot)
		for _, f := range frameworks {
			importsAll := "import " + strings.TrimSuffix(f.annotation, "Test") + "*;"
			if done[module] || !strings.Contains(code, f.annotation+";") && !strings.Contains(code, importsAll) {
				continue
			}
			name := filepath.Join(filepath.Dir(file), plantedName(c))
			clause := packageClause().FindString(code)
			class := fmt.Sprintf(plantedClass, clause, plantedName(c), c.Plant, f.annotation, f.assertions)
			done[module] = c.Create(name+".java", class, strings.Replace(name, testsRoot, "/target/test-classes/", 1)+".class")
		}
	}
	return done
}

// addModule names each test by its file, and gives each file the fate of the module's planted test.
func addModule(c *runner.Call, module string, tests []runner.Test, planted bool) {
	fate := runner.PlantLost
	suites := map[string]string{}
	for _, t := range tests {
		class, nested, _ := strings.Cut(t.Suite, "$")
		if t.Name == c.Plant || strings.HasSuffix(class, plantedName(c)) {
			fate = runner.FateOf(t.Status)
			continue
		}
		if suites[class] == "" {
			suites[class] = c.Relative(fileOf(module, class))
		}
		t.Suite = suites[class]
		if nested != "" {
			t.Name += " in " + nested
		}
		c.Report.Add(t)
	}
	for _, suite := range suites {
		if planted {
			c.Report.Plant(suite, fate)
		}
	}
}

// fileOf returns the source of a class of tests, or where that would usually be.
func fileOf(module, class string) string {
	stem := strings.ReplaceAll(class, ".", "/")
	found := project.Glob(module, "src/*[tT]est*/*/"+stem+".*")
	if len(found) != 1 {
		return module + testsRoot + stem + ".java"
	}
	return found[0]
}
