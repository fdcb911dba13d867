package jvm

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text/lazy"
)

const (
	maven     = "maven"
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

var (
	packageClause = lazy.Regexp(`(?m)^package [\w.]+;`)
	methodName    = lazy.Regexp(`^\w+`)
)

func plantedName(c *runner.Call) string { return strings.ToUpper(c.Plant[:1]) + c.Plant[1:] + "Test" }

// adaptMaven serves Surefire and Failsafe. The planted test is a class of its own in each module.
func adaptMaven(c *runner.Call) (int, error) {
	runsTests := c.Args.Has("test", "verify", "package", "install", "integration-test", "surefire:test")
	if !runsTests || c.Args.Has("-DskipTests") {
		return 0, runner.ErrNotTests
	}
	c.PlaceLate()
	filter := c.Args.Take("-Dtest")
	var planted map[string]bool
	if c.Narrowed() {
		filter = nil
		for _, id := range c.Only {
			class := strings.TrimSuffix(filepath.Base(id.Suite), ".java")
			filter = append(filter, strings.TrimSuffix(class+"#"+methodName().FindString(id.Name), "#"))
		}
	} else {
		planted = plantClasses(c)
		if filter != nil {
			filter = append(filter, plantedName(c))
		}
	}
	c.Args = append(c.Args, "-Dmaven.test.failure.ignore=true")
	if filter != nil {
		c.Args = append(c.Args, "-Dtest="+strings.Join(filter, ","))
		c.Args = append(c.Args, "-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false")
	}
	start := time.Now()
	output, exit, err := c.Capture(maven, runner.MaxOutput)
	for _, pom := range c.Sources(project.Globs{"pom.xml"}.Match) {
		module := filepath.Dir(pom)
		addModule(c, module, resultsSince(start, module), planted[module])
	}
	if exit != 0 && strings.Contains(output, "maven-compiler-plugin") {
		c.Report.FailSuite(".", output)
	}
	switch {
	case c.Narrowed():
		return 0, err
	case exit == 0 && c.Failed():
		return 1, err
	}
	return exit, err
}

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

func resultsSince(start time.Time, module string) (tests []runner.Test) {
	for _, file := range project.Glob(module, "target/*-reports/TEST-*.xml") {
		if info, err := os.Stat(file); err == nil && !info.ModTime().Before(start) {
			data, _ := os.ReadFile(file) // Results that cannot be read are lost, which the gate notices.
			tests = append(tests, runner.ParseJUnit(data)...)
		}
	}
	return tests
}

func readSurefire(c *runner.Call, results string) {
	addModule(c, c.Root, runner.ParseJUnit([]byte(results)), true)
}

// addModule names each test by its file, and gives each file the fate of the module's planted test.
func addModule(c *runner.Call, module string, tests []runner.Test, planted bool) {
	fate := runner.PlantLost
	var suites []string
	for _, t := range tests {
		class, nested, _ := strings.Cut(t.Suite, "$")
		if t.Name == c.Plant || strings.HasSuffix(class, plantedName(c)) {
			fate = runner.FateOf(t.Status)
			continue
		}
		t.Suite = c.Relative(module + testsRoot + strings.ReplaceAll(class, ".", "/") + ".java")
		if nested != "" {
			t.Name += " in " + nested
		}
		c.Report.Add(t)
		suites = append(suites, t.Suite)
	}
	for _, suite := range suites {
		if planted {
			c.Report.Plant(suite, fate)
		}
	}
}
