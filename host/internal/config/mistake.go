package config

import "errors"

type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

// Mistake marks an error as one that the operator mends in the configuration or the flags. It keeps nil.
func Mistake(err error) error {
	if err == nil {
		return nil
	}
	return mistake{err}
}

// IsMistake reports whether an error was marked by [Mistake].
func IsMistake(err error) bool { return errors.As(err, new(mistake)) }
