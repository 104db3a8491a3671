package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

// valueDigest is the same for JSON texts that differ only in spacing, order of keys,
// escapes, or how a number is written.
func valueDigest(text json.RawMessage) ([]byte, error) {
	if !json.Valid(text) {
		return nil, errors.New("not JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	h := sha256.New()
	if err := json.NewEncoder(h).Encode(normalize(value)); err != nil {
		return nil, err
	}
	return h.Sum(nil), nil
}

func normalize(value any) any {
	switch v := value.(type) {
	case json.Number:
		return normalNumber(v)
	case []any:
		for i := range v {
			v[i] = normalize(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = normalize(v[key])
		}
	}
	return value
}

// normalNumber writes a number as its significant digits and an exponent. A float would
// confuse large integers, and arithmetic on 1e999999999 would never end.
func normalNumber(n json.Number) json.Number {
	mantissa, power, scaled := strings.Cut(strings.ToLower(string(n)), "e")
	var exponent int64
	if scaled {
		var err error
		if exponent, err = strconv.ParseInt(power, 10, 32); err != nil {
			return n
		}
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "-0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0"
	}
	exponent += int64(len(digits) - len(significant) - len(fraction))
	if whole[0] == '-' {
		significant = "-" + significant
	}
	return json.Number(significant + "e" + strconv.FormatInt(exponent, 10))
}
