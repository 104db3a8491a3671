package config_test

import (
	"testing"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestAMaskThatCannotFindItsValuesIsAMistake(t *testing.T) {
	for yaml, want := range map[string]string{
		`mask: {passport: {}}`:                   "mask.passport: give a pattern",
		`mask: {passport: {pattern: '(?<=x)a'}}`: "mask.passport.pattern: error parsing regexp",
		`mask: {passport: {pattern: '\d*'}}`:     "mask.passport.pattern: the pattern can match the empty text",
		`mask: {card: {pattern: '\d{1,900}'}}`:   "mask.card.pattern: the pattern compiles to",
		`mask: {card: {regions: [DE]}}`:          "mask.card.regions: this is for phone alone",
		`mask: {phone: {regions: [DE, UK]}}`:     `mask.phone.regions[1]: "UK" is not an ISO country code; write GB`,
	} {
		_, err := config.Parse([]byte(yaml), t.TempDir(), nil)
		must.Contain(t, err, want)
	}
	cfg := must.Get(config.Parse([]byte(`mask: {card: {}, phone: {regions: [de, NO]}, passport: {pattern: '\b[A-Z]\d{7}\b'}}`), t.TempDir(), nil))
	must.Equal(t, cfg.Mask["phone"].Regions, []string{"de", "NO"})
}
