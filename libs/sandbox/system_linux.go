package sandbox

import (
	"path/filepath"
)

// backends are tried in this order. Bubblewrap is first since receipt policies name it.
var backends = []backend{bubblewrap, namespaces, landlock}

// machinePaths tell programs how many processors and how much memory they have.
var machinePaths = []string{"/sys/devices/system/cpu", "/sys/fs/cgroup"}

// systemPaths lists what every command may read. /etc is listed by entry,
// because it also holds password hashes, private keys and registry tokens.
func systemPaths(bare bool) []string {
	paths := []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"}
	if bare {
		return append(paths, "/etc/alternatives")
	}
	paths = append(paths, machinePaths...)
	for _, pattern := range []string{
		"passwd", "group", "hosts", "host.conf", "resolv.conf", "nsswitch.conf", "gai.conf", "protocols", "services",
		"localtime", "timezone", "locale.*", "os-release", "debian_version", "mime.types", "magic*", "terminfo", "fonts",
		"ld.so.*", "ld-musl-*", "alternatives",
		"ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "crypto-policies",
		"pki/ca-trust", "pki/java", "pki/tls/certs", "pki/tls/cert.pem", "pki/tls/openssl.cnf",
	} {
		found, _ := filepath.Glob("/etc/" + pattern)
		paths = append(paths, found...)
	}
	return paths
}
