// A panic ends a package's tests, so this one has a package of its own.
package crash

import (
	"testing"

	"example.com/calc"
)

func TestCrashes(t *testing.T) {
	t.Parallel()
	calc.Divide(6, 0)
}
