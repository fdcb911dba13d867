package node

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text/lazy"
)

const modules = "node_modules"

func toolchain() project.Toolchain {
	return project.Toolchain{
		Programs:      project.Patterns{`node|npm|npx|pnpm|pnpx|yarn|yarnpkg|corepack|bun|deno`},
		Chief:         []string{"node", "npm"},
		LauncherMarks: []string{`basedir=$(dirname "$(echo "$0"`},
		Installations: []project.Installation{
			{Marks: []string{"include/node"}, Parts: []string{"include/node", "lib/" + modules}, Shared: project.PrefixParts},
			{Marks: []string{"lib/" + modules}, Parts: []string{"lib/" + modules}, Rank: -1},
			{Marks: []string{"global/*/" + modules}, Parts: []string{"global", ".tools", "nodejs"}, Rank: -1}, // pnpm
		},
		Managers: []project.VersionManager{
			{Folder: ".nodenv", Variable: "NODENV_ROOT"}, {Folder: ".volta", Variable: "VOLTA_HOME"},
		},
		Versioned: []project.Versioned{{
			Names:   []string{"node", "nodejs"},
			Files:   []string{".nvmrc", ".node-version"},
			Program: "node",
			Installs: []string{
				"$HOME/.nvm/versions/node/*", "$NVM_DIR/versions/node/*",
				"$HOME/.local/share/fnm/node-versions/*/installation", "$FNM_DIR/node-versions/*/installation",
			},
			Series: 1,
			Aliases: map[string]string{
				"system": "", "latest": "", "node": "", "stable": "", "lts": "", "lts/*": "",
				"lts/erbium": "12", "lts/fermium": "14", "lts/gallium": "16", "lts/hydrogen": "18",
				"lts/iron": "20", "lts/jod": "22", "lts/krypton": "24",
			},
			Override: "NODENV_VERSION",
		}},
		PackageFolders:     []string{modules},
		Settings:           []string{"etc/npmrc"},
		SystemSettings:     []string{"/usr/etc/npmrc", "/usr/local/etc/npmrc"},
		ProjectMarks:       []string{"package.json"},
		Variables:          []string{"NODENV_VERSION"},
		AuthorityVariables: []string{"NODE_EXTRA_CA_CERTS", "npm_config_cafile"},
		MirrorVariables: []string{
			"npm_config_registry", "NPM_CONFIG_REGISTRY", "COREPACK_NPM_REGISTRY", "YARN_NPM_REGISTRY_SERVER",
		},
		Discover: []project.DiscoverFunc{discover},
		Proxy:    []project.ProxyFunc{useProxy},
	}
}

// scopedRegistry matches a line of an .npmrc that gives a scope its registry.
var scopedRegistry = lazy.Regexp(`^@[\w.-]+:registry=https?://\S+$`)

func discover(m *project.Machine) func(*project.Session) {
	var scopes strings.Builder
	for _, file := range []string{m.Home + "/.npmrc", "/etc/npmrc"} {
		settings := project.ReadSettings(file)
		m.Default("npm_config_registry", settings["registry"])
		m.Default("npm_config_cafile", settings["cafile"])
		for _, key := range slices.Sorted(maps.Keys(settings)) {
			if url := project.WithoutCredentials(settings[key]); scopedRegistry.MatchString(key + "=" + url) {
				fmt.Fprintf(&scopes, "%s=%s\n", key, url)
				m.Mirrors = append(m.Mirrors, url)
			}
		}
	}
	return func(s *project.Session) {
		prepare(s)
		if s.Network && scopes.Len() > 0 {
			s.Home[".npmrc"] = scopes.String()
		}
	}
}

func prepare(s *project.Session) {
	// Downloads go where they are not copied to every checkout.
	store := s.Inside.Tmp + "/pnpm"
	s.Set("npm_config_cache="+s.Inside.Tmp+"/npm", "pnpm_config_store_dir="+store)
	s.Set("npm_config_prefix=" + s.Inside.Home + "/.local")
	// Nothing may wait for a person, or call home.
	s.Set("COREPACK_ENABLE_DOWNLOAD_PROMPT=0", "COREPACK_ENABLE_AUTO_PIN=0", "TURBO_TELEMETRY_DISABLED=1")
	s.Set("npm_config_update_notifier=false", "npm_config_fund=false", "npm_config_audit=false")
	s.Set("pnpm_config_verify_deps_before_run=false", "pnpm_config_confirm_modules_purge=false")
	// A task runner must run its tasks, and not replay an earlier result.
	s.Set("TURBO_FORCE=true", "TURBO_DAEMON=false", "WIREIT_CACHE=none", "MOON_CACHE=off")
	s.Set("NX_SKIP_NX_CACHE=true", "NX_DAEMON=false", "NX_NO_CLOUD=true")
	// Without bail, pnpm runs the tests of every package, and still fails if any does.
	s.Home[".config/pnpm/rc"] = "store-dir=" + store + "\nbail=false\nconfirm-modules-purge=false\n"
	if !s.Network {
		s.Set("npm_config_offline=true", "YARN_ENABLE_NETWORK=0")
	}
}

func useProxy(s *project.Session, proxy project.Proxy) {
	s.Set("YARN_HTTP_PROXY="+proxy.String(), "YARN_HTTPS_PROXY="+proxy.String())
	if proxy.EvenLoopback {
		s.Set("npm_config_noproxy=invalid", "pnpm_config_no_proxy=invalid")
	}
}
