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
	f, err := strconv.ParseFloat(share(r.raw()), 64)
	if err != nil {
		r.fail("a number")
	}
	return f
}

func (r *reader) time() (t time.Time) {
	r.check(t.UnmarshalJSON(r.raw()))
	return t
}
