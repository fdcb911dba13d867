package toolchain

import (
	"crypto/x509"
	"encoding/pem"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/sandbox"
)

// Mirrors returns the registries that the user's own settings name.
func (h *Host) Mirrors() (mirrors []*url.URL) {
	var settings []string
	for _, name := range known().MirrorVariables {
		settings = append(settings, h.machine.Vars[name])
	}
	all := strings.Join(append(settings, h.machine.Mirrors...), " ")
	for word := range strings.FieldsSeq(strings.NewReplacer(",", " ", "|", " ").Replace(all)) {
		if u, err := url.Parse(word); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
			mirrors = append(mirrors, u)
		}
	}
	return mirrors
}

// localAuthorities match where a system's administrator adds certificates.
var localAuthorities = []string{"usr/local/share/ca-certificates/*", "etc/pki/ca-trust/source/anchors/*"}

// HasOwnAuthority reports whether the system or any of the user's tools has been told to trust further certificates,
// as at a company that inspects TLS. Each tool must be told in its own way, so the others may not know.
func (h *Host) HasOwnAuthority() bool {
	isSet := func(name string) bool { return h.machine.Vars[name] != "" }
	return slices.ContainsFunc(known().AuthorityVariables, isSet) || project.Glob("/", localAuthorities...) != nil
}

// SystemBundles are where systems keep the certificates that they trust.
var SystemBundles = []string{
	"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem",
}

// Authorities returns, in PEM, the certificates that the system and the user's tools trust.
func (h *Host) Authorities() (bundle []byte) {
	files := slices.Clone(SystemBundles)
	for _, name := range known().AuthorityVariables {
		files = append(files, h.machine.Vars[name])
	}
	seen := map[string]bool{}
	for _, file := range slices.Compact(files) {
		data, _ := os.ReadFile(file) // What cannot be read holds none.
		for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" && !seen[string(block.Bytes)] {
				seen[string(block.Bytes)] = true
				bundle = append(bundle, pem.EncodeToMemory(block)...)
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
	s := newSession(inside, Mode{Network: true})
	s.Tools["authorities.pem"] = string(bundle)
	for _, name := range known().AuthorityVariables {
		s.Env[name] = inside.Tools + "/authorities.pem"
	}
	for _, trust := range known().Trust {
		if err := trust(s, certificates); err != nil {
			return nil, err
		}
	}
	return environ(s), writeFiles(host, s)
}

// UseProxy points a session's programs at a proxy, and returns the variables for that.
// They reach loopback and the direct addresses by themselves.
func UseProxy(host, inside sandbox.Layout, proxy project.Proxy, direct []string) (env []string, err error) {
	s := newSession(inside, Mode{Network: true})
	except := strings.Join(append([]string{"localhost", "127.0.0.1", "::1"}, direct...), ",")
	s.Set("NO_PROXY="+except, "no_proxy="+except)
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		s.Env[name] = proxy.String()
	}
	for _, useProxy := range known().Proxy {
		useProxy(s, proxy)
	}
	return environ(s), writeFiles(host, s)
}
