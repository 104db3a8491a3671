// Package must holds the assertions that the host's tests share. Each ends the test if it does not hold.
package must

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
)

// OK requires that there was no error.
func OK(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Get returns the value of a call that may fail, and panics if it did.
func Get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Be requires that err is want, or wraps it.
func Be(tb testing.TB, err, want error) {
	tb.Helper()
	if !errors.Is(err, want) {
		tb.Fatalf("got error %v, want %v", err, want)
	}
}

// Equal requires deep equality. A failure starts with what, if that is given.
func Equal[T any](tb testing.TB, got, want T, what ...string) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Fatalf("%s\ngot  %+v\nwant %+v", strings.Join(what, " "), got, want)
	}
}

// Contain requires that got, as text, holds want.
func Contain(tb testing.TB, got any, want string) {
	tb.Helper()
	verb := "%v"
	if got != nil && reflect.TypeOf(got).ConvertibleTo(reflect.TypeFor[[]byte]()) {
		verb = "%s"
	}
	if text := fmt.Sprintf(verb, got); !strings.Contains(text, want) {
		tb.Fatalf("%q does not contain %q", text, want)
	}
}

// Eventually requires that holds returns true within a minute.
func Eventually(tb testing.TB, holds func() bool, what ...string) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatal("the condition never held:", strings.Join(what, " "))
		}
	}
}
