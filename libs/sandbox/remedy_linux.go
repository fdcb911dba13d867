package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/r1/r1/libs/text"
)

// restriction is one way in which systems forbid user namespaces.
type restriction struct {
	// It is in force if one of the files exists, and holds the value if there is one.
	files  []string
	value  string
	remedy string
}

func restrictions(exe string) []restriction {
	profile := fmt.Sprintf("abi <abi/4.0>, profile r1 %q flags=(unconfined) { userns, }", exe)
	return []restriction{{
		[]string{"/proc/sys/kernel/apparmor_restrict_unprivileged_userns"}, "1",
		"On Ubuntu 24.04 or later, AppArmor forbids them (kernel.apparmor_restrict_unprivileged_userns). " +
			"Allow them to r1: echo " + text.Quote(profile) +
			" | sudo tee /etc/apparmor.d/r1 && sudo apparmor_parser -r /etc/apparmor.d/r1",
	}, {
		[]string{"/proc/sys/kernel/unprivileged_userns_clone"}, "0",
		"On Debian, run: sudo sysctl kernel.unprivileged_userns_clone=1",
	}, {
		[]string{"/proc/sys/user/max_user_namespaces"}, "0",
		"Where their number is limited to none, run: sudo sysctl user.max_user_namespaces=15000",
	}, {
		[]string{"/.dockerenv", "/run/.containerenv", "/run/secrets/kubernetes.io"}, "",
		"A container must be started with: --security-opt seccomp=unconfined --security-opt apparmor=unconfined " +
			"--security-opt systempaths=unconfined",
	}}
}

func (r restriction) inForce() bool {
	return slices.ContainsFunc(r.files, func(file string) bool {
		content, err := os.ReadFile(file)
		return !os.IsNotExist(err) && (r.value == "" || strings.TrimSpace(string(content)) == r.value)
	})
}

// remedy says how to get a sandbox on a machine where none worked. What seems to be the cause comes first.
func remedy(exe string) string {
	var likely, others []string
	for _, r := range restrictions(exe) {
		if r.inForce() {
			likely = append(likely, "- (this machine) "+r.remedy)
		} else {
			others = append(others, "- "+r.remedy)
		}
	}
	return strings.Join(slices.Concat(
		[]string{"r1 needs user namespaces, and before Linux 5.12 the program bubblewrap too."}, likely, others,
		[]string{"Or ask for the weaker sandbox with --sandbox landlock or R1_SANDBOX=landlock (Linux 5.19). " +
			"There, commands can reach your local servers and change the modes of your files."}), "\n")
}
