// Package jvm is the ecosystem of Java and its kin, with Maven and Gradle.
package jvm

import (
	"slices"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/source"
)

// Ecosystem describes it.
func Ecosystem() project.Ecosystem {
	return project.Ecosystem{
		Name: "jvm",
		Languages: source.Languages{
			java,
			source.Unparsed(source.SlashComments, ".kt .kts .scala .sc .groovy", ""),
			source.Unparsed(source.Comments{Line: []string{";"}}, ".clj", ""),
		},
		Runners: []runner.Runner{
			{Name: maven, Extensions: []string{".java", ".kt"}, Narrowing: runner.BySuiteName, Read: readSurefire},
			{Name: gradle, Extensions: []string{".java", ".kt"}, Narrowing: runner.BySuiteName, Read: readGradleRecords},
		},
		Shims: []runner.Shim{
			{Programs: []string{"mvn"}, Adapt: adaptMaven},
			{Programs: []string{gradle}, Adapt: adaptGradle, Assets: assets},
			{Programs: []string{"java"}, Needs: []string{wrapper, "*/" + wrapper}, Home: "JAVA_HOME", Adapt: adaptGradle},
		},
		Detectors: []project.Detector{
			{Markers: []string{"pom.xml"}, Detect: project.Usually(detectMaven)},
			{Markers: slices.Concat(gradleBuilds, gradleRoots), Detect: project.Usually(detectGradle)},
		},
		Manifests: []project.Manifest{
			{File: "pom.xml", Read: readPOM},
			{File: "{*.gradle,*.gradle.kts,*.versions.toml}", Read: readGradle},
		},
		Registries: project.Registries{
			Hosts: []string{
				"repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org", distributions,
			},
			Redirecting: []string{distributions},
			Postgres:    project.Patterns{`org\.postgresql`},
			Redis:       project.Patterns{`\bjedis\b`},
		},
		Paths: project.Paths{
			Code:           project.Globs{"*.{java,kt}"},
			TestPlaces:     project.Globs{"src/{test,testFixtures,*Test}/"},
			RunnerSettings: project.Globs{"mvnw", ".mvn/", wrapper},
			BuildSettings:  project.Globs{"*.gradle{,.kts}", gradleSettings, "/{buildSrc,build-logic}/", "gradle/wrapper/"},
			SetupSettings:  project.Globs{".mvn/*.{xml,config}", gradleSettings, "gradle/wrapper/"},
		},
		Harness: project.Harness{Mixed: []project.Mixed{{File: "pom.xml", Blend: blendPOM}}},
		Commands: project.Commands{
			Routine:     project.Patterns{`^(mvnw?|gradlew?|java)( |$)`},
			RunsProject: project.Patterns{`java -jar `},
			RunsTests:   project.Patterns{`\b(mvn|gradlew?)\b.* (test|check)\b`},
			RunsNone: project.Patterns{
				`(^|\s)(test-)?compile(\s|$)`, `\bmvnw? (.* )?(package|install)\b`, `\bgradlew? (.* )?(build|-x \S*test)\b`,
			},
			Builds: project.Patterns{`\bjavac\b`},
		},
		Output: project.Output{
			Mismatches:      project.Patterns{`Assertion\w*Error`, `ComparisonFailure`},
			Nulls:           project.Patterns{`expected: not <null>`, `Expecting actual not to be null`}, // JUnit, AssertJ
			Crashes:         project.Patterns{project.Thrown},
			UnwantedCrashes: project.Patterns{`Unexpected exception thrown`},
			CompileErrors:   project.Patterns{`COMPILATION ERROR`, `\.java:\d+: error\b`, `^e: \S+\.kt:`},
			Misfits:         project.Patterns{`cannot find symbol`},
			UndefinedBelow:  project.Patterns{`cannot find symbol`},
			Cached:          project.Patterns{`[Tt]est (FROM-CACHE|UP-TO-DATE)`},
			Uninstalled: project.Patterns{
				`No cached version of \S+`, `Plugin \[id: .*\] was not found`, `^Downloading \S+/gradle-\S+\.zip$`,
				`Cannot find a Java installation`, `No matching toolchains found`, `Unsupported class file major version \d+`,
				`JAVA_HOME is not set`, `SDK location not found`, `in offline mode and the artifact \S+`,
			},
		},
		Code: project.Code{
			Declarations:   project.Patterns{`\bvoid NAME\(`},
			Groups:         project.Patterns{`^\s*class (\w+)`},
			Equalities:     []project.Equality{{Pattern: `^\s*assertEquals\((.*)\);?\s*$`, Operands: 2, ExpectedFirst: true}},
			TestDetection:  project.Patterns{`["'](org\.junit|surefire)`},
			Callers:        project.Patterns{`getMethodName\(\)|getClassName\(\)`},
			SwitchedOff:    project.Patterns{`^\s*@(Disabled|Ignore)\b`},
			Unimplemented:  project.Patterns{`^\s*throw new UnsupportedOperationException\(\)`, `^\s*TODO\(\)\s*$`},
			EqualsAnything: project.Patterns{`boolean equals\(Object \w+\) \{\s*return true;`},
			NewSources: []project.FileRule{
				{Files: project.Globs{"pom.xml"}, Lines: project.Patterns{`(?i)<(plugin)?repository>`}},
			},
		},
		Toolchain: toolchain(),
		Folders: project.Folders{
			Foreign: []string{"target"},
			Marked:  []project.MarkedFolder{{Marker: "maven-status"}},
			Litter:  []string{".gradle/"},
		},
	}
}
