package toolchain

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/r1/r1/libs/sandbox"
)

// Mirrors returns the registries that the user's own settings name.
func (h *Host) Mirrors() (mirrors []*url.URL) {
	var settings []string
	for _, name := range mirrorVars {
		settings = append(settings, h.vars[name])
	}
	for _, line := range h.scopes {
		settings = append(settings, line[strings.Index(line, "=")+1:])
	}
	for _, word := range strings.FieldsFunc(strings.Join(settings, " "), func(c rune) bool { return strings.ContainsRune(" ,|", c) }) {
		if u, err := url.Parse(word); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
			mirrors = append(mirrors, u)
		}
	}
	return mirrors
}

// Authorities returns, in PEM, the certificates that the system and the user's tools trust.
func (h *Host) Authorities() (bundle []byte) {
	files := []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"}
	for _, name := range authorityVars {
		files = append(files, h.vars[name])
	}
	seen := map[string]bool{}
	for _, file := range slices.Compact(files) {
		data, _ := os.ReadFile(file)
		for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" && !seen[string(block.Bytes)] {
				bundle, seen[string(block.Bytes)] = append(bundle, pem.EncodeToMemory(block)...), true
			}
		}
	}
	return bundle
}

// Trust has a session's programs trust a bundle of certificates and no other, and returns the variables for that.
func Trust(host, inside sandbox.Layout, bundle []byte) (env []string, err error) {
	var certificates []*x509.Certificate
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		if c, err := x509.ParseCertificate(block.Bytes); err == nil {
			certificates = append(certificates, c)
		}
	}
	var entries []pkcs12.TrustStoreEntry
	for i, c := range certificates {
		entries = append(entries, pkcs12.TrustStoreEntry{Cert: c, FriendlyName: fmt.Sprint(i)})
	}
	store, err := pkcs12.Passwordless.EncodeTrustStoreEntries(entries, "")
	for _, name := range authorityVars {
		env = append(env, name+"="+inside.Tools+"/authorities.pem")
	}
	env = append(env, "JDK_JAVA_OPTIONS=-Djavax.net.ssl.trustStore="+inside.Tools+"/authorities.p12")
	return env, errors.Join(err, put(host.Tools+"/authorities.pem", string(bundle), 0o644), put(host.Tools+"/authorities.p12", string(store), 0o644))
}

const (
	mavenProxy  = "<proxy><id>%[1]s</id><protocol>%[1]s</protocol><host>%s</host><port>%s</port><username>%s</username><password>%s</password></proxy>"
	gradleProxy = "systemProp.%[1]s.proxyHost=%[2]s\nsystemProp.%[1]s.proxyPort=%[3]s\nsystemProp.%[1]s.proxyUser=%[4]s\nsystemProp.%[1]s.proxyPassword=%[5]s\n"
)

// UseProxy points a session's programs at a proxy, and returns the variables for that. They reach loopback and the
// direct addresses by themselves. With evenLoopback the package managers that can be told to do not, since a registry
// is there.
func UseProxy(host sandbox.Layout, proxy *url.URL, direct []string, evenLoopback bool) (env []string, err error) {
	names := []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"}
	except := strings.Join(append([]string{"localhost", "127.0.0.1", "::1"}, direct...), ",")
	env = []string{"NO_PROXY=" + except, "no_proxy=" + except}
	if evenLoopback {
		names, env = append(names, "PIP_PROXY"), append(env, "npm_config_noproxy=invalid", "pnpm_config_no_proxy=invalid")
	}
	for _, name := range names {
		env = append(env, name+"="+proxy.String())
	}
	settings, properties := "<settings><proxies>", "systemProp.jdk.http.auth.tunneling.disabledSchemes=\n"
	for _, scheme := range []string{"http", "https"} {
		password, _ := proxy.User.Password()
		settings += fmt.Sprintf(mavenProxy, scheme, proxy.Hostname(), proxy.Port(), proxy.User.Username(), password)
		properties += fmt.Sprintf(gradleProxy, scheme, proxy.Hostname(), proxy.Port(), proxy.User.Username(), password)
	}
	return env, errors.Join(put(host.Tools+"/"+mavenSettings, settings+"</proxies></settings>\n", 0o644), put(host.Tools+"/"+gradleSettings, properties, 0o644))
}
