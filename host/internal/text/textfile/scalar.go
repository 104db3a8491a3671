package textfile

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// setScalar quotes a value as it was written, since what it expands to may be a secret.
func (d *Document) setScalar(n *yaml.Node, v reflect.Value, tag reflect.StructTag) error {
	if n.Kind != yaml.ScalarNode {
		return fmt.Errorf("expected a single value, found %s", describe(n))
	}
	text, err := d.expand(n.Value)
	if err != nil {
		return err
	}
	if err = parseScalar(v, text); err == nil {
		err = checkTag(v, tag)
	}
	if err != nil {
		return fmt.Errorf("%w, found %s", err, describe(n))
	}
	return nil
}

func parseScalar(v reflect.Value, text string) (err error) {
	switch target := v.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *time.Duration:
		*target, err = ParseDuration(text)
		return err
	}
	digits := strings.ReplaceAll(text, "_", "")
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		b, ok := plainValue(text, "").(bool)
		if !ok {
			return errors.New("expected true or false")
		}
		v.SetBool(b)
	case v.CanInt():
		i, err := strconv.ParseInt(digits, 10, v.Type().Bits())
		if err != nil {
			return errors.New("expected a whole number")
		}
		v.SetInt(i)
	case v.CanFloat():
		f, err := strconv.ParseFloat(digits, v.Type().Bits())
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return errors.New("expected a number")
		}
		v.SetFloat(f)
	default:
		return fmt.Errorf("a %s cannot be read from YAML", v.Type())
	}
	return nil
}

func checkTag(v reflect.Value, tag reflect.StructTag) error {
	if enum := tag.Get("enum"); enum != "" && !slices.Contains(strings.Split(enum, ","), v.String()) {
		return fmt.Errorf("expected one of %s", strings.ReplaceAll(enum, ",", ", "))
	}
	number := func(v reflect.Value) float64 { return v.Convert(reflect.TypeFor[float64]()).Float() }
	bound := func(text string) float64 {
		b := reflect.New(v.Type()).Elem()
		if err := parseScalar(b, text); err != nil {
			panic(fmt.Sprintf("textfile: bad bound in the tag %s: %v", tag, err))
		}
		return number(b)
	}
	if least := tag.Get("min"); least != "" && number(v) < bound(least) {
		return fmt.Errorf("expected at least %s", least)
	}
	if most := tag.Get("max"); most != "" && number(v) > bound(most) {
		return fmt.Errorf("expected at most %s", most)
	}
	return nil
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// plainValue types an unquoted scalar as JSON would, so that 007 and no stay text.
func plainValue(text string, tag reflect.StructTag) any {
	switch text {
	case "true", "True", "TRUE":
		return true
	case "false", "False", "FALSE":
		return false
	}
	if !jsonNumber.MatchString(text) {
		return text
	}
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		return i
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, ".eE") {
		return f
	}
	if tag.Get("schema") != "" && !strings.ContainsAny(text, ".eE") {
		return json.Number(text)
	}
	return text // such as a tracking number, which a float would round
}

var leadingDays = regexp.MustCompile(`^(\d+(?:\.\d+)?)d(\d.*)?$`)

// ParseDuration is [time.ParseDuration] with days of 24 hours too, as in 30d or 1d12h, and with
// nothing negative.
func ParseDuration(text string) (time.Duration, error) {
	invalid := errors.New("expected a duration with a unit, such as 30s, 5m, 2h or 30d")
	var days time.Duration
	if match := leadingDays.FindStringSubmatch(text); match != nil {
		asHours, err := time.ParseDuration(match[1] + "h")
		if err != nil || asHours > math.MaxInt64/24 {
			return 0, invalid
		}
		days, text = 24*asHours, "0"+match[2]
	}
	rest, err := time.ParseDuration(text)
	if err != nil || rest < 0 || days+rest < 0 {
		return 0, invalid
	}
	return days + rest, nil
}
