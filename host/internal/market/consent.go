package market

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

// Consent names a plan that a person has read, for when the plan itself cannot be kept until they answer. Any replica
// can make the plan again, and tell whether it is the same.
type Consent struct {
	// generation is the marketplace's, module a digest of what was fetched, and terms one of all that would be given to it.
	generation    int64
	module, terms string
}

func (c Consent) String() string { return fmt.Sprintf("%d-%s-%s", c.generation, c.module, c.terms) }

// ParseConsent reads what [Consent.String] wrote.
func ParseConsent(text string) (Consent, error) {
	if parts := strings.Split(text, "-"); len(parts) == 3 && len(parts[1]) == 2*sha256.Size && len(parts[2]) == 2*sha256.Size {
		if generation, err := strconv.ParseInt(parts[0], 10, 64); err == nil {
			return Consent{generation, parts[1], parts[2]}, nil
		}
	}
	return Consent{}, invalid("this needs the consent that came with its plan; ask for the plan, and read its terms")
}

func digestOf(values ...any) string {
	encoded, _ := json.Marshal(values) // Only strings, numbers and times.
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

// Consent stands for the plan as it is before it is applied.
func (p *Plan) Consent() Consent {
	// A check that asks a model may be worded otherwise each time, so checks count by their names.
	terms := slices.DeleteFunc(p.Terms(), func(s Section) bool { return s.Kind == kindChecks })
	names := func(findings []validate.Finding) []string {
		return mapped(findings, func(finding validate.Finding) string { return finding.Field })
	}
	return Consent{p.generation, digestOf(p.To.Digest, p.To.Manifest), digestOf(
		terms, p.Action, p.Share, pinOf(p.To), p.startsAfresh(), p.Mode, names(p.To.Review.Failed), names(p.To.Review.Skipped),
	)}
}

// The methods that check a Consent pass if it is zero.

func (c Consent) checkMarket(market *store.Market) error {
	if c != (Consent{}) && c.generation != market.Generation {
		return outdated("the marketplace has changed")
	}
	return nil
}

func (c Consent) checkModule(source string, got fetched) error {
	if c != (Consent{}) && c.module != digestOf(got.digest, got.manifest) {
		return outdated(source + " has come to name another module")
	}
	return nil
}

func outdated(what string) error {
	return refuse(CodeConflict, "%s since you were shown the plan, so nothing was changed; read the plan again", what)
}

// ApplyAgreed is [Market.Apply] for a plan that was made again for its request's Consent. It refuses one that differs
// from the plan that was read.
func (m *Market) ApplyAgreed(ctx context.Context, plan *Plan, by string) error {
	agreed := plan.request.Consent
	if plan.Consent() != agreed {
		return outdated("the grants or other terms have changed")
	}
	return m.change(ctx, map[string][]byte{plan.To.Digest: plan.wasm}, func(market *store.Market) ([]trail.Event, error) {
		if err := agreed.checkMarket(market); err != nil {
			return nil, err
		}
		return plan.apply(market, by)
	})
}
