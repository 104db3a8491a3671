package wire

import (
	"strconv"
	"time"
)

func (r *reader) bool() bool {
	if r.word("true") {
		return true
	}
	if !r.word("false") {
		r.fail("true or false")
	}
	return false
}

func (r *reader) int() int {
	n, err := strconv.Atoi(share(r.raw()))
	if err != nil {
		r.fail("a whole number")
	}
	return n
}

func (r *reader) float() float64 {
	text := share(r.raw())
	// A short fraction, such as a confidence, is one exact division.
	if len(text) == 1 || len(text) > 2 && len(text) < 12 && text[1] == '.' {
		fraction, scale := text[min(len(text), 2):], 1
		for range len(fraction) {
			scale *= 10
		}
		if whole, part := digits(text[:1]), digits(fraction); whole >= 0 && part >= 0 {
			return float64(whole*scale+part) / float64(scale)
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		r.fail("a number")
	}
	return f
}

// time reads the form that the host writes, in UTC, and leaves any other to package time.
func (r *reader) time() (t time.Time) {
	data := r.raw()
	const seconds = len(`"2006-01-02T15:04:05`)
	if s := share(data); len(s) >= seconds+2 && len(s) <= seconds+12 && s[len(s)-2:] == `Z"` &&
		s[0] == '"' && s[5] == '-' && s[8] == '-' && s[11] == 'T' && s[14] == ':' && s[17] == ':' {
		nanos := 0
		if fraction := s[seconds : len(s)-2]; len(fraction) > 1 && fraction[0] == '.' {
			nanos = digits(fraction[1:])
			for range 10 - len(fraction) {
				nanos *= 10
			}
		} else if fraction != "" {
			nanos = -1
		}
		year, month, day := digits(s[1:5]), digits(s[6:8]), digits(s[9:11])
		hour, minute, second := digits(s[12:14]), digits(s[15:17]), digits(s[18:20])
		if min(year, month-1, day-1, hour, minute, second, nanos) >= 0 && month <= 12 && hour < 24 && minute < 60 && second < 60 {
			if t = time.Date(year, time.Month(month), day, hour, minute, second, nanos, time.UTC); day <= 28 || t.Day() == day {
				return t
			}
		}
	}
	r.check(t.UnmarshalJSON(data))
	return t
}

// digits returns the number that a few digits spell, or -1 if any is not a digit.
func digits(s string) (n int) {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return -1
		}
		n = 10*n + int(s[i]-'0')
	}
	return n
}
