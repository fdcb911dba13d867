package runner

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

var (
	javaPackage = lazy.Regexp(`(?m)^package [\w.]+;`)
	// javaFrameworks pairs each framework's annotation with its assertions.
	javaFrameworks = [][2]string{
		{"org.junit.jupiter.api.Test", "org.junit.jupiter.api.Assertions"}, {"org.junit.Test", "org.junit.Assert"}, {"org.testng.annotations.Test", "org.testng.Assert"},
	}
	javaMethod = lazy.Regexp(`^\w+`)
)

const javaTests = "/src/test/java/"

// maven adapts Surefire and Failsafe. The planted test is a class of its own in each module.
func maven(c *call) (int, error) {
	if !c.has("test", "verify", "package", "install", "integration-test", "surefire:test") || c.has("-DskipTests") {
		return 0, errNotTests
	}
	c.placeLate()
	class := strings.ToUpper(c.Name[:1]) + c.Name[1:] + "Test"
	filter := c.take("-Dtest")
	var planted map[string]bool
	if c.narrowed() {
		filter = nil
		for _, id := range c.Only {
			filter = append(filter, strings.TrimSuffix(strings.TrimSuffix(filepath.Base(id.Suite), ".java")+"#"+javaMethod().FindString(id.Name), "#"))
		}
	} else if planted = c.plantJava(class); filter != nil {
		filter = append(filter, class)
	}
	c.args = append(c.args, "-Dmaven.test.failure.ignore=true")
	if filter != nil {
		c.args = append(c.args, "-Dtest="+strings.Join(filter, ","), "-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false")
	}
	start, said := time.Now(), text.Capture{Limit: maxOutput}
	out := io.MultiWriter(os.Stdout, &said)
	exit, err := c.run("maven", out, out)
	for _, pom := range c.sources(func(path string) bool { return filepath.Base(path) == "pom.xml" }) {
		c.addSurefireResults(filepath.Dir(pom), class, start, planted[filepath.Dir(pom)])
	}
	if exit != 0 && strings.Contains(said.String(), "maven-compiler-plugin") {
		c.report.Add(Test{ID: ID{Suite: "."}, Status: Fail, Output: said.String()})
	}
	switch {
	case c.narrowed():
		return 0, err
	case exit == 0 && c.failed():
		return 1, err
	}
	return exit, err
}

// plantJava returns the modules that it planted a test in.
func (c *call) plantJava(class string) map[string]bool {
	c.beginEdits()
	done := map[string]bool{}
	for _, file := range c.sources(func(path string) bool {
		return strings.Contains("/"+path, javaTests) && strings.HasSuffix(path, ".java")
	}) {
		source, _ := os.ReadFile(file)
		module, _, _ := strings.Cut(file, javaTests)
		i := slices.IndexFunc(javaFrameworks, func(f [2]string) bool {
			return strings.Contains(string(source), f[0]+";") || strings.Contains(string(source), "import "+strings.TrimSuffix(f[0], "Test")+"*;")
		})
		if i < 0 || done[module] {
			continue
		}
		planted := filepath.Join(filepath.Dir(file), class+".java")
		done[module] = os.WriteFile(planted, fmt.Appendf(nil, "%s\npublic class %s {\n  @%s\n  public void %s() { %s.assertEquals(1L, 2L); }\n}\n",
			javaPackage().Find(source), class, javaFrameworks[i][0], c.Name, javaFrameworks[i][1]), 0o644) == nil
		compiled := strings.Replace(strings.TrimSuffix(planted, ".java"), javaTests, "/target/test-classes/", 1) + ".class"
		c.undo = append(c.undo, func() { os.Remove(planted); os.Remove(compiled) })
	}
	return done
}

func (c *call) addSurefireResults(module, class string, start time.Time, planted bool) {
	files, _ := filepath.Glob(module + "/target/*-reports/TEST-*.xml")
	var status Status
	var suites []string
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || info.ModTime().Before(start) {
			continue
		}
		data, _ := os.ReadFile(file)
		for _, t := range ParseJUnit(data) {
			outer, nested, _ := strings.Cut(t.Suite, "$")
			if t.Name == c.Name || strings.HasSuffix(outer, class) {
				status = t.Status
				continue
			}
			t.Suite = c.relative(module + javaTests + strings.ReplaceAll(outer, ".", "/") + ".java")
			if nested != "" {
				t.Name += " in " + nested
			}
			c.report.Add(t)
			suites = append(suites, t.Suite)
		}
	}
	for _, suite := range suites {
		if planted {
			c.report.plant(suite, fateOf(status))
		}
	}
}
