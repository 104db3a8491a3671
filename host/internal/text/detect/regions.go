package detect

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/nyaruka/phonenumbers"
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

// defaultRegions are large countries, and some whose numbers have no leading zero to know them by.
var defaultRegions = strings.Fields("US CA GB DE FR IN CN BR ES IT MX RU JP NL AU ID PL PT TR KR")

// regions are the countries whose national numbers are looked for.
type regions struct {
	plans []*plan
	// named is set if the operator chose them. Nearly any number is valid in one of the default ones, so that says less.
	named bool
}

func regionsOf(codes []string) (*regions, error) {
	r := &regions{named: len(codes) > 0}
	if !r.named {
		codes = defaultRegions
	}
	for _, code := range codes {
		if err := CheckRegion(code); err != nil {
			return nil, err
		}
		r.plans = append(r.plans, allPlans().byRegion[strings.ToUpper(code)])
	}
	return r, nil
}

// national returns the first plan in which digits are a valid number as it is dialled at home, and the number without
// its trunk prefix.
func (r *regions) national(digits []byte) (*plan, []byte) {
	for _, p := range r.plans {
		rest, hasTrunk := bytes.CutPrefix(digits, p.trunk)
		if hasTrunk && p.valid(rest) {
			return p, rest
		}
		if len(rest) < len(digits) || !hasTrunk {
			if p.trunkOptional && p.valid(digits) {
				return p, digits
			}
		}
	}
	return nil, nil
}

// international is like national, for digits that start with a calling code.
func international(digits []byte) (*plan, []byte) {
	for n := 1; n <= 3 && digits[0] != '0'; n++ {
		for _, p := range allPlans().byCode[number(digits[:n])] {
			if p.valid(digits[n:]) {
				return p, digits[n:]
			}
			if rest, ok := bytes.CutPrefix(digits[n:], p.trunk); ok && len(p.trunk) > 0 && p.valid(rest) {
				return p, rest
			}
		}
	}
	return nil, nil
}

// plan is a country's numbering plan, from the library's metadata. The library's own Parse and IsValidNumber allocate, and
// are too slow to ask about every number in a hostile text.
type plan struct {
	callingCode   string
	trunk         []byte // dialled before a national number
	trunkOptional bool
	lengths       uint32 // a bit for each length
	general       func() *regexp.Regexp
	assigned      func() *regexp.Regexp
}

func (p *plan) valid(digits []byte) bool {
	return p.lengths>>len(digits)&1 == 1 && p.general().Match(digits) && p.assigned().Match(digits)
}

type planIndex struct {
	byRegion map[string]*plan
	byCode   map[int][]*plan
}

var allPlans = sync.OnceValue(func() planIndex {
	index := planIndex{map[string]*plan{}, map[int][]*plan{}}
	collection, _ := phonenumbers.MetadataCollection() // the library's init has loaded it, or panicked
	for _, m := range collection.GetMetadata() {
		p, code := newPlan(m), int(m.GetCountryCode())
		index.byRegion[m.GetId()] = p
		if m.GetMainCountryForCode() {
			index.byCode[code] = append([]*plan{p}, index.byCode[code]...)
		} else {
			index.byCode[code] = append(index.byCode[code], p)
		}
	}
	return index
})

func newPlan(m *phonenumbers.PhoneMetadata) *plan {
	p := &plan{
		callingCode: strconv.Itoa(int(m.GetCountryCode())),
		trunk:       []byte(m.GetNationalPrefix()),
		general:     lazyRegexp(m.GetGeneralDesc()),
		assigned: lazyRegexp(m.GetMobile(), m.GetFixedLine(), m.GetTollFree(), m.GetVoip(), m.GetPremiumRate(),
			m.GetSharedCost(), m.GetPersonalNumber(), m.GetPager(), m.GetUan(), m.GetVoicemail()),
	}
	for _, n := range m.GetGeneralDesc().GetPossibleLength() {
		p.lengths |= 1 << n
	}
	// People in these countries mostly leave the prefix out.
	p.trunkOptional = p.callingCode == "1" || strings.Contains("BR CN IN RU TR", m.GetId())
	return p
}

func lazyRegexp(descriptions ...*phonenumbers.PhoneNumberDesc) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		var choices []string
		for _, d := range descriptions {
			if pattern := d.GetNationalNumberPattern(); pattern != "" {
				choices = append(choices, pattern)
			}
		}
		return regexp.MustCompile("^(?:" + strings.Join(choices, "|") + ")$")
	})
}
