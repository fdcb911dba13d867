package image

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text/lazy"
)

var portForm = lazy.Regexp(`^(?:(?:[\d.]+:|\[[\da-f:]+\]:)?(\d*):)?(\d+)(?:/tcp)?$`)

// ParsePorts reads a TCP port as Docker writes it: 5432, 15432:5432 or 127.0.0.1:15432:5432.
func ParsePorts(written string) (m contracts.PortMapping, _ error) {
	if captured := portForm().FindStringSubmatch(written); captured != nil {
		m.Published, _ = strconv.Atoi(captured[1]) // It may be left out.
		m.Target, _ = strconv.Atoi(captured[2])
		m.Published = cmp.Or(m.Published, m.Target)
	}
	if !ValidPorts(m) {
		return m, fmt.Errorf("%.80q is not a TCP port; write it as 5432, or as 15432:5432 to reach it at the first", written)
	}
	return m, nil
}

// ValidPorts reports whether both numbers are ports.
func ValidPorts(m contracts.PortMapping) bool {
	return min(m.Published, m.Target) >= 1 && max(m.Published, m.Target) <= 65535
}
