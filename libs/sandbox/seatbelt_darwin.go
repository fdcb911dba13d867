package sandbox

import (
	"fmt"
	"os/exec"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/sandbox/inside"
)

func remedy(string) string {
	return "macOS has only the weaker Seatbelt sandbox, in which commands can reach your local servers. " +
		"Ask for it with --sandbox seatbelt or R1_SANDBOX=seatbelt, or run r1 in a Linux virtual machine. " +
		"It needs /usr/bin/sandbox-exec, and does not work inside another sandbox."
}

var backends = []backend{{
	isolation: contracts.Isolation{Sandbox: "seatbelt", Files: "seatbelt", Network: "loopback"},
	inside:    LayoutAt,
	self:      same,
	command: func(exe string, spec Spec) (*exec.Cmd, error) {
		return command(exe, inside.GuardArg, seatbeltProfile(exe, spec)), nil
	},
}}

func caveats(string) []string {
	return []string{"the Seatbelt sandbox is untested: it has never been run on macOS by this project"}
}

var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/System/Library", "/Library/Apple",
	"/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app",
	"/opt/homebrew", "/opt/local", "/nix/store", "/private/var/db/timezone", "/private/var/select",
	"/private/etc/ssl", "/private/etc/hosts", "/private/etc/passwd", "/private/etc/services",
	"/private/etc/protocols", "/private/var/run/resolv.conf",
}

// seatbeltProfile denies by default. Of two rules that match, the later wins.
func seatbeltProfile(exe string, spec Spec) string {
	host := LayoutAt(spec.Root)
	var b strings.Builder
	b.WriteString(`(version 1)(deny default)(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.trustd.agent"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null" "/dev/zero") (subpath "/dev/fd"))
(allow network-bind network-inbound (local ip "localhost:*"))(allow network-outbound (remote ip "localhost:*"))`)
	rule := func(action string, paths []string) {
		for _, p := range resolved(paths) {
			fmt.Fprintf(&b, "(%s (subpath \"%s\"))", action, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(p))
		}
	}
	rule("allow file-read*", without(outermost(resolved(append(systemPaths, spec.ReadOnly...))), resolved(spec.Deny)))
	rule("allow file-read*", []string{exe, host.Tools})
	rule("allow file-read* file-write*", host.writable())
	return b.String()
}
