package toolchain

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// The variables that pass into a sandbox. Everything else stays out.
var (
	plainVars = []string{
		"LANG", "LC_ALL", "TZ", "GOFLAGS", "GOTOOLCHAIN", "GOEXPERIMENT", "GOPRIVATE", "GONOSUMDB", "GONOPROXY", "GOSUMDB",
		"CGO_ENABLED", "PYENV_VERSION", "RUSTUP_TOOLCHAIN", "PIP_FIND_LINKS",
	}
	// pathVars name a path, which becomes readable. Those among them that name a bundle of certificates are
	// authorityVars.
	pathVars      = append([]string{"GOROOT", "JAVA_HOME", "SSL_CERT_DIR"}, authorityVars...)
	authorityVars = []string{
		"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO", "PIP_CERT", "npm_config_cafile",
	}
	// mirrorVars pass only to commands that have the proxy.
	mirrorVars = []string{
		"GOPROXY", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "UV_DEFAULT_INDEX", "npm_config_registry", "NPM_CONFIG_REGISTRY", "COREPACK_NPM_REGISTRY", "YARN_NPM_REGISTRY_SERVER",
	}
)

var (
	scope = lazy.Regexp(`^@[\w.-]+:registry=https?://\S+$`)
	// bareUser is a user and a password before a host with no scheme, which Go accepts for a proxy.
	bareUser = lazy.Regexp(`(^|[\s,|])[^\s,|/@]+:[^\s,|/@]+@`)
)

// withoutCredentials cleans the URLs in a variable's value, and drops any word that still holds a credential.
func withoutCredentials(value string) string {
	words := strings.Split(bareUser().ReplaceAllString(secret.CleanURLs(value), "$1"), " ")
	return strings.Join(slices.DeleteFunc(words, secret.InScript), " ")
}

// readSettings turns the mirrors and certificates in the user's configuration
// files into variables, because the files themselves may hold tokens.
func (h *Host) readSettings() {
	config := cmp.Or(h.vars["XDG_CONFIG_HOME"], filepath.Join(h.home, ".config"))
	npm := map[string]string{"registry": "npm_config_registry", "cafile": "npm_config_cafile"}
	pip := map[string]string{"index-url": "PIP_INDEX_URL", "extra-index-url": "PIP_EXTRA_INDEX_URL", "trusted-host": "PIP_TRUSTED_HOST", "cert": "PIP_CERT"}
	for _, file := range []struct {
		path string
		// names maps keys to variables. Nil means that the keys are variables.
		names map[string]string
	}{
		{cmp.Or(h.vars["GOENV"], config+"/go/env"), nil},
		{h.home + "/Library/Application Support/go/env", nil},
		{h.home + "/.npmrc", npm}, {"/etc/npmrc", npm},
		{config + "/pip/pip.conf", pip}, {h.home + "/.pip/pip.conf", pip}, {"/etc/pip.conf", pip},
	} {
		data, _ := os.ReadFile(file.path)
		for key, value := range settingsIn(data) {
			if line := key + "=" + withoutCredentials(value); scope.MatchString(line) {
				h.scopes = append(h.scopes, line)
			} else if file.names != nil {
				key = file.names[strings.ReplaceAll(key, "_", "-")]
			}
			if key != "" && key[0] != '@' && h.vars[key] == "" {
				h.vars[key] = value
			}
		}
	}
	for _, name := range slices.Concat(plainVars, pathVars, mirrorVars) {
		h.vars[name] = withoutCredentials(h.vars[name])
	}
}

// settingsIn reads the settings of Go, npm or pip. A value may be quoted, or go on in indented lines. The last of a key
// counts.
func settingsIn(file []byte) map[string]string {
	settings, key, depth := map[string]string{}, "", 0
	for line := range strings.Lines(text.Decode(file)) {
		bare := strings.TrimSpace(line)
		indent, at := len(line)-len(strings.TrimLeft(line, " \t")), strings.IndexAny(bare, "=:")
		if strings.HasPrefix(bare, "@") {
			at = strings.Index(bare, "=")
		}
		switch {
		case bare == "" || bare[0] == '#' || bare[0] == ';' || strings.Contains(bare, "\x00"):
		case key != "" && indent > depth && (at < 0 || strings.HasPrefix(bare[at:], "://")):
			settings[key] = strings.TrimSpace(settings[key] + " " + bare)
		case at < 0:
			key = ""
		default:
			key, depth = strings.TrimSpace(bare[:at]), indent
			value := strings.TrimSpace(bare[at+1:])
			if len(value) > 1 && (value[0] == '"' || value[0] == '\'') && strings.IndexByte(value[1:], value[0]) == len(value)-2 && !strings.HasPrefix(key, "GO") {
				value = value[1 : len(value)-1]
			}
			settings[key] = value
		}
	}
	return settings
}
