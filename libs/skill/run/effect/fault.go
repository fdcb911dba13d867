package effect

import "errors"

// unavailable is a fault of the place where a skill runs, and not of the skill or its input.
type unavailable struct{ error }

func (u unavailable) Unwrap() error { return u.error }

// environment marks an error as such a fault. Nil stays nil.
func environment(err error) error {
	if err == nil {
		return nil
	}
	return unavailable{err}
}

// Unavailable reports whether a run failed for want of something: a sandbox, a program, a model, a connection, an
// answer or r1's own state.
func Unavailable(err error) bool { return errors.As(err, new(unavailable)) }
