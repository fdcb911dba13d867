package toolchain

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/sandbox"
)

// Mode says how a session gets its dependencies.
type Mode struct {
	// Network is true for setup and for an agent, which have the proxy.
	Network bool
	// OwnCaches gives the session writable module caches, for a mission whose
	// setup fills them. Otherwise it reads the user's.
	OwnCaches bool
}

// fixed holds what is the same in every session.
var fixed = map[string]string{
	"LANG": "C.UTF-8",

	// Whatever would wait for a person fails or goes on.
	"TERM": "dumb", "PAGER": "cat", "GIT_PAGER": "cat", "EDITOR": "false", "GIT_EDITOR": "false", "GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_NOSYSTEM": "1",
	"PIP_NO_INPUT": "1", "POETRY_NO_INTERACTION": "1", "POETRY_KEYRING_ENABLED": "false", "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0", "COREPACK_ENABLE_AUTO_PIN": "0",

	// Bytecode is judged fresh by its source's second, and so can outlive a quick edit.
	"PYTHONDONTWRITEBYTECODE": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_ROOT_USER_ACTION": "ignore", "PIP_NO_CACHE_DIR": "1", "PIP_BREAK_SYSTEM_PACKAGES": "1",
	"POETRY_VIRTUALENVS_IN_PROJECT": "true", "UV_LINK_MODE": "copy", "RUSTUP_AUTO_INSTALL": "0",
	"npm_config_update_notifier": "false", "npm_config_fund": "false", "npm_config_audit": "false",
	"pnpm_config_verify_deps_before_run": "false", "pnpm_config_confirm_modules_purge": "false", "TURBO_TELEMETRY_DISABLED": "1", "DO_NOT_TRACK": "1",

	// A task runner must run its tasks, and not replay an earlier result.
	"TURBO_FORCE": "true", "TURBO_DAEMON": "false", "NX_SKIP_NX_CACHE": "true", "NX_DAEMON": "false", "NX_NO_CLOUD": "true", "WIREIT_CACHE": "none", "MOON_CACHE": "off",
}

var offline = map[string]string{
	"GOPROXY": "off", "CARGO_NET_OFFLINE": "true", "npm_config_offline": "true", "PIP_RETRIES": "0", "UV_OFFLINE": "1", "UV_NO_SYNC": "1", "YARN_ENABLE_NETWORK": "0",
}

// Env returns the whole environment for a session that sees the given layout.
func (h *Host) Env(inside sandbox.Layout, mode Mode) []string {
	path := []string{inside.Tools + "/bin", inside.Work + "/.venv/bin", inside.Work + "/venv/bin", inside.Home + "/.local/bin", inside.Home + "/go/bin"}
	java := "-Duser.home=" + inside.Home + " -Djava.io.tmpdir=" + inside.Tmp // It goes by neither variable.
	env := map[string]string{
		"PATH": strings.Join(append(path, h.path...), ":"), "HOME": inside.Home, "TMPDIR": inside.Tmp, "USER": cmp.Or(h.vars["USER"], "r1"),

		// Downloads go where they are not copied to every checkout.
		"npm_config_cache": inside.Tmp + "/npm", "UV_CACHE_DIR": inside.Tmp + "/uv", "POETRY_CACHE_DIR": inside.Tmp + "/poetry",
		"pnpm_config_store_dir": inside.Tmp + "/pnpm", "npm_config_prefix": inside.Home + "/.local", "CARGO_HOME": inside.Home + "/.cargo",
		"MAVEN_OPTS": java + " -Dmaven.build.cache.enabled=false", "GRADLE_OPTS": java + " -Dorg.gradle.caching=false", "GRADLE_USER_HOME": inside.Home + "/.gradle",
	}
	maps.Copy(env, fixed)
	maps.Copy(env, h.managers)
	names := slices.Concat(plainVars, pathVars)
	if mode.Network {
		names = append(names, mirrorVars...)
	} else {
		maps.Copy(env, offline)
	}
	for _, name := range names {
		if value := h.vars[name]; value != "" {
			env[name] = value
		}
	}
	for _, name := range h.withKeys {
		env[name] = inside.Tools + "/" + keylessBundle
	}
	env["GOFLAGS"] = strings.TrimSpace(env["GOFLAGS"] + " -modcacherw")
	if mode.Network {
		env["GOPROXY"] = h.goProxy()
	}
	if h.goModules != "" && mode.OwnCaches {
		env["GOPROXY"] = "file://" + filepath.Join(h.goModules, "cache", "download") + "," + env["GOPROXY"]
	} else if h.goModules != "" {
		env["GOMODCACHE"] = h.goModules
	}
	var environ []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		environ = append(environ, name+"="+env[name])
	}
	return environ
}

// goProxy asks the public proxy over plain HTTP, which r1's own proxy makes HTTPS again.
func (h *Host) goProxy() string {
	return strings.Replace(cmp.Or(h.vars["GOPROXY"], "https://proxy.golang.org,direct"), "https://proxy.golang.org", "http://proxy.golang.org", 1)
}
