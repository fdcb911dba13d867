package php

import (
	_ "embed"
	"os"

	"github.com/r1/r1/libs/project"
)

const install = "r1-composer-install"

//go:embed helpers/composer-install.sh
var installScript string

func toolchain() project.Toolchain {
	return project.Toolchain{
		Programs: project.Patterns{`php|composer|phpunit`},
		Chief:    []string{"php", "composer", phpunit},
		Installations: []project.Installation{
			{Marks: []string{"bin/php", "lib/php"}, Shared: project.PrefixParts, Parts: []string{"lib/php"}},
		},
		Managers:           []project.VersionManager{{Folder: ".phpenv", Variable: "PHPENV_ROOT"}},
		ProjectMarks:       []string{manifest},
		System:             []string{"php/*/cli/conf.d", "php/*/mods-available", "php.d", "php[0-9]*/conf.d"},
		Variables:          []string{"COMPOSER_DISABLE_NETWORK"},
		AuthorityVariables: []string{"COMPOSER_CAFILE"},
		Discover:           []project.DiscoverFunc{discover},
	}
}

// password matches a setting that holds one, by itself or in an address.
var password = project.Patterns{
	`(?i)^[^;\n]*(_pw|pass(word)?|auth|secret|token|license)\s*=\s*"?[^\s";]`, `^[^;\n]*://\S*@`,
}

func discover(m *project.Machine) func(*project.Session) {
	for _, file := range project.Glob("/etc", "php.ini", "php/*/cli/php.ini", "php[0-9]*/php.ini") {
		if content, err := os.ReadFile(file); err == nil && !password.Match(string(content)) {
			m.Lend(file)
		}
	}
	return prepare
}

func prepare(s *project.Session) {
	s.Set("COMPOSER_NO_INTERACTION=1", "COMPOSER_ALLOW_SUPERUSER=1", "COMPOSER_NO_AUDIT=1", "COMPOSER_PROCESS_TIMEOUT=0")
	s.Tools["bin/"+install] = installScript
}
