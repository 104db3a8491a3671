package config

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Size is a number of bytes, written as 64MiB, 512KiB, 2MB or a plain number.
type Size int64

var (
	sizeSyntax = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([a-z]*)$`)
	sizeUnits  = map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30,
	}
)

// UnmarshalText reads a size.
func (s *Size) UnmarshalText(text []byte) error {
	if match := sizeSyntax.FindStringSubmatch(strings.ToLower(string(text))); match != nil {
		n, err := strconv.ParseFloat(match[1], 64)
		if unit := sizeUnits[match[2]]; err == nil && unit > 0 && n*unit < 1<<53 {
			*s = Size(math.Round(n * unit))
			return nil
		}
	}
	return errors.New("expected a size, such as 512KiB, 64MiB or 1GiB")
}

// MarshalText writes a size as [Size.String] does.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// String uses the largest unit that divides the size.
func (s Size) String() string {
	unit := "B"
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if s == 0 || s%1024 != 0 {
			break
		}
		s, unit = s/1024, larger
	}
	return strconv.FormatInt(int64(s), 10) + unit
}
