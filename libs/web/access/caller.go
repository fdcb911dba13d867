// Package access says who is calling a server, and what they may do.
package access

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text/lazy"
)

// adminName is who R1_TOKEN stands for on a server.
const adminName = "admin"

// Administrator returns a person who has every right.
func Administrator(person string) contracts.Caller {
	return contracts.Caller{Person: person, Projects: []string{"*"}, Roles: []contracts.Right{contracts.MayAdminister}}
}

var rights = []contracts.Right{
	contracts.MayRead, contracts.MaySubmit, contracts.MayApprove, contracts.MayPublish, contracts.MayAdminister,
}

func isUnknown(r contracts.Right) bool { return !slices.Contains(rights, r) }

// Has reports whether a caller has a right, or one that includes it.
func Has(c contracts.Caller, right contracts.Right) bool {
	return slices.ContainsFunc(c.Roles, func(held contracts.Right) bool {
		includesReading := held == contracts.MaySubmit || held == contracts.MayApprove
		return held == right || held == contracts.MayAdminister || right == contracts.MayRead && includesReading
	})
}

// Sees reports whether a project is one of a caller's. An administrator has them all.
func Sees(c contracts.Caller, project string) bool {
	return Has(c, contracts.MayAdminister) || slices.ContainsFunc(c.Projects, func(glob string) bool {
		matched, _ := path.Match(Fold(glob), Fold(project)) // A malformed glob matches nothing.
		return matched
	})
}

// Fold returns a key for the name of a person or a project. Two names share it just when strings.EqualFold holds.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, name)
}

// Is reports whether a name is the caller's.
func Is(c contracts.Caller, person string) bool { return strings.EqualFold(c.Person, person) }

var (
	personName  = lazy.Regexp(`^[\pL\pN]([\pL\pM\pN ._@+'-]{0,98}[\pL\pM\pN.])?$`)
	projectName = lazy.Regexp(`^[\pL\pN_.][\pL\pM\pN._-]{0,99}$`)
)

// CheckProject returns an error unless a project may have a name.
func CheckProject(name string) error {
	if !projectName.MatchString(name) {
		return fmt.Errorf("%.100q cannot name a project; use up to 100 letters, digits, dots, dashes and underscores", name)
	}
	return nil
}

// Check says what is wrong with a caller who is to get a token.
func Check(c contracts.Caller) error {
	switch {
	case !personName.MatchString(c.Person):
		return fmt.Errorf("%.100q cannot name a person; use a name or an e-mail address of up to 100 characters", c.Person)
	case Is(c, adminName):
		return errors.New("the name admin is kept for R1_TOKEN; choose another")
	case len(c.Roles) == 0 || slices.ContainsFunc(c.Roles, isUnknown):
		return fmt.Errorf("a token needs roles from among %v", rights)
	case Has(c, contracts.MayAdminister) && len(c.Projects) > 0 && !slices.Contains(c.Projects, "*"):
		return errors.New("the role admin covers every project, so it cannot be limited to some; " +
			"leave them out, or choose other roles")
	case Has(c, contracts.MayRead) && !Has(c, contracts.MayAdminister) && len(c.Projects) == 0:
		return errors.New("a token for missions needs its projects; name them, or give * for all")
	}
	for _, glob := range c.Projects {
		if CheckProject(strings.ReplaceAll(glob, "*", "x")) != nil {
			return CheckProject(glob)
		}
	}
	return nil
}
