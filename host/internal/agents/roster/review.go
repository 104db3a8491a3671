package roster

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/trust"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry/signing"
)

// ErrBeyondReview means that an agent has a right that its reviewer did not sign.
var ErrBeyondReview = errors.New("its grants are wider than were reviewed")

// CheckReview holds the agent to require_review, which has those names. One review must cover all its rights,
// since two rights may be safe apart and not together. The error matches [trust.ErrUnreviewed] or [ErrBeyondReview].
func (a *Agent) CheckReview(market *store.Market, names []string) error {
	reviews, err := trust.Required(market, names, a.Digest, a.Origin.Reviews)
	if len(reviews) == 0 {
		return err
	}
	closest := slices.MinFunc(reviews, func(x, y signing.Signature) int { return len(a.beyond(x.Review)) - len(a.beyond(y.Review)) })
	excess := a.beyond(closest.Review)
	if len(excess) == 0 {
		return nil
	}
	list := func(grants []string) string { return validate.Shorten(strings.Join(grants, ", "), 500) }
	allowed := "no grants"
	if grants := closest.Review.Grants; len(grants) > 0 {
		allowed = list(grants)
	}
	return fmt.Errorf("%w: %s signed %s, and not %s; withhold that, with --deny or under grants in the configuration, or ask for a wider review",
		ErrBeyondReview, market.Keys[closest.KeyID()].Name, allowed, list(excess))
}

// beyond spells the agent's rights that a review leaves out.
func (a *Agent) beyond(review *signing.Review) (excess []string) {
	check := func(kind string, values ...string) {
		for _, value := range values {
			if grant := strings.TrimSuffix(kind+":"+value, ":"); !slices.Contains(review.Grants, grant) {
				excess = append(excess, grant)
			}
		}
	}
	if a.Rights.Model {
		check("model", "")
	}
	if a.Rights.KV {
		check("kv", "")
	}
	check("secrets", slices.Sorted(maps.Keys(a.Rights.Secrets))...)
	check("context", a.Rights.Context...)
	check("tools", a.Rights.Tools...)
	check("delegate", a.Rights.Delegate...)
	check("share", a.Rights.Share...)

	var types config.MediaTypes
	for _, grant := range review.Grants {
		if kind, ok := strings.CutPrefix(grant, "attachments:"); ok {
			types = append(types, kind)
		}
	}
	check("attachments", slices.DeleteFunc(slices.Clone(a.Rights.Attachments), types.Cover)...)

	covered := func(kind string, url egress.Prefix) bool {
		return slices.ContainsFunc(review.Grants, func(grant string) bool {
			value, isKind := strings.CutPrefix(grant, kind+":")
			reviewed, err := egress.ParsePrefix(FillConfig(value, a.Settings.Config))
			return isKind && err == nil && reviewed.Covers(url)
		})
	}
	for _, url := range a.Rights.HTTP {
		if !covered("http", url) {
			excess = append(excess, "http:"+url.String())
		}
	}
	// A grant of http that the plugin does not need still lets it link there.
	for _, url := range a.Rights.Links {
		kind := "links:"
		if slices.Contains(a.Rights.GrantedHTTP, url) {
			kind = "http:"
		}
		if grant := kind + url.String(); !covered("http", url) && !covered("links", url) && !slices.Contains(excess, grant) {
			excess = append(excess, grant)
		}
	}
	return excess
}

// UnknownReviewers lists the names under require_review that no trusted key has.
func (r *Roster) UnknownReviewers() []string {
	if r.market == nil {
		return nil
	}
	return trust.UnknownNames(r.market, r.cfg.RequireReview)
}
