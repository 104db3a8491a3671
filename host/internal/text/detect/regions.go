package detect

import (
	"fmt"
	"strings"

	"github.com/nyaruka/phonenumbers/v2"
)

// CheckRegion says why code names no region whose phone numbers are known, if it does not.
func CheckRegion(code string) error {
	switch code = strings.ToUpper(code); {
	case phonenumbers.GetSupportedRegions()[code]:
		return nil
	case code == "UK":
		return fmt.Errorf("%q is not an ISO country code; write GB", code)
	}
	return fmt.Errorf("%q is not a country with phone numbers; use a two-letter ISO code, such as US or DE", code)
}

// regions are the countries whose national numbers are known by their digits alone.
type regions struct {
	codes []string
	named bool // by the operator
}

func regionsOf(codes []string) (*regions, error) {
	if len(codes) == 0 {
		// These have no leading zero to know them by. With many more, nearly any order number would be valid somewhere.
		return &regions{codes: []string{"US", "CN"}}, nil
	}
	r := &regions{named: true}
	for _, code := range codes {
		if err := CheckRegion(code); err != nil {
			return nil, err
		}
		r.codes = append(r.codes, strings.ToUpper(code))
	}
	return r, nil
}

// national returns the number that digits are in the first region that has it, or nil. A fixed line needs its trunk
// prefix, since in some plans nearly any digits are one without it.
func (r *regions) national(digits []byte) *phonenumbers.PhoneNumber {
	for _, code := range r.codes {
		if n := validNumber(string(digits), code); n != nil && (isMobile(n) || r.named && nationalDigits(n) == string(digits)) {
			return n
		}
	}
	return nil
}

// international is like national, for digits that start with a calling code.
func international(digits []byte) *phonenumbers.PhoneNumber {
	return validNumber("+"+string(digits), "")
}

func validNumber(text, region string) *phonenumbers.PhoneNumber {
	if n, err := phonenumbers.Parse(text, region); err == nil && phonenumbers.IsValidNumber(n) {
		return n
	}
	return nil
}

func isMobile(n *phonenumbers.PhoneNumber) bool {
	kind := phonenumbers.GetNumberType(n)
	return kind == phonenumbers.MOBILE || kind == phonenumbers.FIXED_LINE_OR_MOBILE
}

func nationalDigits(n *phonenumbers.PhoneNumber) string {
	return phonenumbers.NormalizeDigitsOnly(phonenumbers.Format(n, phonenumbers.NATIONAL))
}

// canonical is the E.164 form of a number whose country is known, and else its digits. Guessing the country from the
// default regions could give two people's numbers one placeholder.
func (r *regions) canonical(digits []byte, abroad bool) string {
	var n *phonenumbers.PhoneNumber
	var plus string
	if abroad {
		n, plus = international(digits), "+"
	} else if r.named {
		n = r.national(digits)
	}
	if n == nil {
		return plus + string(digits)
	}
	return phonenumbers.Format(n, phonenumbers.E164)
}
