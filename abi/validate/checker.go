package validate

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/baton/baton/abi"
)

// MaxProblems is how many faults of one document are named. One more entry says that there are others.
const MaxProblems = 100

// What a checker does about a key that the contract does not define.
const (
	ignoreUnknown = iota
	warnUnknown
	refuseUnknown
)

// checker reads one document and collects its faults. Its readers return the zero value for a
// field that is absent or at fault, so that a caller can go on to the next field.
type checker struct {
	code     abi.Code
	unknown  int
	problems []abi.Problem
	warnings []Finding
}

func (c *checker) add(code abi.Code, field, reason string) {
	switch {
	case len(c.problems) < MaxProblems:
		c.problems = append(c.problems, abi.Problem{Code: code, Field: field, Reason: reason})
	case len(c.problems) == MaxProblems:
		c.problems = append(c.problems, abi.Problem{Code: code, Reason: "has more faults than these: mend them first"})
	}
}

func (c *checker) full() bool { return len(c.problems) > MaxProblems }

func (c *checker) fail(field, format string, args ...any) {
	if !c.full() {
		c.add(c.code, field, fmt.Sprintf(format, args...))
	}
}

func (c *checker) warn(field, format string, args ...any) {
	if len(c.warnings) < MaxProblems {
		c.warnings = append(c.warnings, Finding{field, fmt.Sprintf(format, args...)})
	}
}

// field is a value with its place. The path is put together only when there is a fault to name.
type field struct {
	value
	parent, key string
	index       int
}

func (f field) path() string {
	if f.index > 0 {
		return item(f.parent, f.index-1)
	}
	return join(f.parent, f.key)
}

// object holds the members of a JSON object that the contract defines, less those that are null.
type object struct {
	path   string
	keys   []string
	values [12]value
}

func (o *object) get(key string) field {
	return field{value: o.values[slices.Index(o.keys, key)], parent: o.path, key: key}
}

// document parses data, which must be an object with these keys.
func (c *checker) document(data []byte, keys []string) (value, object, bool) {
	v, err := parse(data)
	if err != nil {
		c.add(c.code, err.Field, err.Reason)
		return nil, object{}, false
	}
	o, ok := c.object(field{value: v}, keys)
	return v, o, ok
}

func (c *checker) object(f field, keys []string) (object, bool) {
	o := object{keys: keys}
	if !c.is(f, f.isObject(), "an object") {
		return o, false
	}
	o.path = f.path()
	for key, member := range f.members() {
		if member.isNull() {
			continue
		}
		name := key[1 : len(key)-1]
		if i := slices.IndexFunc(keys, func(k string) bool { return k == string(name) }); i >= 0 {
			o.values[i] = member
		} else if c.unknown == refuseUnknown && !c.full() {
			c.fail(child(o.path, key.text()), "is not a known field: %s", suggest(key.text(), keys))
		} else if c.unknown == warnUnknown && len(c.warnings) < MaxProblems {
			c.warn(child(o.path, key.text()), "is not a known field, and is ignored: %s", suggest(key.text(), keys))
		}
	}
	return o, true
}

// suggest tells the author of an unknown key what to write.
func suggest(key string, keys []string) string {
	fold := func(s string) string {
		s = strings.ReplaceAll(strings.ReplaceAll(s, "_", ""), "-", "")
		return strings.TrimSuffix(strings.ToLower(s), "s")
	}
	for _, known := range keys {
		if fold(known) == fold(key) {
			return fmt.Sprintf("write %q", known)
		}
	}
	return "remove it, or use one of " + strings.Join(keys, ", ")
}

// is reports whether f is present and has the right type, and names it if it has another.
func (c *checker) is(f field, right bool, want string) bool {
	if f.value != nil && !right && !c.full() {
		c.fail(f.path(), "must be %s, not %s", want, f.kind())
	}
	return right
}

// need names f if it is absent, with advice on what to write there.
func (c *checker) need(f field, advice string) field {
	if f.value == nil && !c.full() {
		c.fail(f.path(), "is missing: %s", advice)
	}
	return f
}

func (c *checker) text(f field) (string, bool) {
	if !c.is(f, f.isString(), "a string") {
		return "", false
	}
	return f.text(), true
}

// short reads a string of at most limit characters.
func (c *checker) short(f field, limit int) (string, bool) {
	text, ok := c.text(f)
	if len(text) > limit && utf8.RuneCountInString(text) > limit {
		c.fail(f.path(), "is longer than %d characters: shorten it", limit)
		return "", false
	}
	return text, ok
}

// filled reads a string that must be there and say something.
func (c *checker) filled(f field, limit int, advice string) string {
	text, ok := c.short(c.need(f, advice), limit)
	if ok && blank(text) {
		c.fail(f.path(), "is blank: %s", advice)
		return ""
	}
	return text
}

// choice reads a string that must be one of a few.
func (c *checker) choice(f field, choices ...string) string {
	if f.isString() {
		for _, choice := range choices {
			if choice == string(f.value[1:len(f.value)-1]) {
				return choice
			}
		}
	}
	advice := "write one of " + strings.Join(choices, ", ")
	if text, ok := c.text(c.need(f, advice)); ok {
		c.fail(f.path(), "cannot be %s: %s", quote(text), advice)
	}
	return ""
}

func (c *checker) boolean(f field) bool {
	return c.is(f, f.isBool(), "true or false") && f.value[0] == 't'
}

func (c *checker) number(f field) (float64, bool) {
	if !c.is(f, f.isNumber(), "a number") {
		return 0, false
	}
	n, _ := strconv.ParseFloat(string(f.value), 64) // too large is infinite, which no range admits
	return n, true
}

// noLimit is the limit of a field that something else bounds, such as the token budget.
const noLimit = math.MaxInt

// list reads an array of at most limit elements, and keeps those that read accepts. The result is
// nil only when f is absent or is not an array.
func list[T any](c *checker, f field, limit int, read func(field) (T, bool)) []T {
	if !c.is(f, f.isArray(), "an array") {
		return nil
	}
	out, path := []T{}, f.path()
	for i, element := range f.items() {
		if i == limit {
			c.fail(path, "has more than %d entries: remove some", limit)
			break
		}
		if c.full() {
			break
		}
		if v, ok := read(field{value: element, parent: path, index: i + 1}); ok {
			out = append(out, v)
		}
	}
	return out
}

// schema reads a JSON Schema.
func (c *checker) schema(f field) *Schema {
	if f.value == nil {
		return nil
	}
	schema, err := compileCached(f.value)
	if err != nil {
		c.add(c.code, join(f.path(), err.Field), err.Reason)
	}
	return schema
}
