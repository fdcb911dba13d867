package jvm

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text/lazy"
)

const maven = "maven"

var methodName = lazy.Regexp(`^\w+`)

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
			class := strings.TrimSuffix(filepath.Base(id.Suite), filepath.Ext(id.Suite))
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
