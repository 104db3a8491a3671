package market

import (
	"errors"
	"reflect"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/trust"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/signing"
)

// GrantsToReview spells what a reviewer signs: all that the plugin asks for, less what is denied, and with the
// URLs that are granted. A URL or a media type under one that it asks for takes that one's place.
func GrantsToReview(needs abi.Needs, choices Choices) ([]string, error) {
	described, grants := registry.DescribeNeeds(needs), []string{}
	others := choices
	others.Grant = nil
	for _, choice := range choices.Grant {
		need := parseNeed(choice)
		asked := slices.ContainsFunc(described, func(n registry.Need) bool { return spelling(n) == choice })
		narrows := slices.ContainsFunc(needs.Attachments, func(whole string) bool { return isNarrower(kindAttachments, need.Value, whole) })
		if !asked && need.Kind == kindAttachments && narrows {
			grants = append(grants, choice)
		} else if asked || need.Kind != kindLinks && (need.Kind != "http" || need.Value == "") {
			others.Grant = append(others.Grant, choice)
		} else if _, err := egress.ParsePrefix(need.Value); err != nil {
			return nil, invalid("--grant %.200q: %v", choice, err)
		} else {
			grants = append(grants, choice)
		}
	}
	if err := others.check(described, nil); err != nil {
		return nil, err
	}
	for _, need := range described {
		narrowed := len(choices.under(need.Kind, need.Value)) > 0
		if slices.Contains(choices.Grant, spelling(need)) || !covers(choices.Deny, need) && !narrowed {
			grants = append(grants, spelling(need))
		}
	}
	return grants, nil
}

// Reviewer is a trusted key that has countersigned a module, with what it signed.
type Reviewer struct {
	Name string `json:"name"`
	ID   string `json:"id"`
	signing.Review
}

func reviewersOf(market *store.Market, digest string, brought signing.Set) (reviewers []Reviewer) {
	for _, review := range trust.Reviews(market, digest, brought) {
		reviewers = append(reviewers, Reviewer{Name: market.Keys[review.KeyID()].Name, ID: review.KeyID(), Review: *review.Review})
	}
	return reviewers
}

// reviewRefusal turns an error of [roster.Agent.CheckReview] or [trust.Required] into a refusal.
func reviewRefusal(subject string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, roster.ErrBeyondReview):
		return refuse(CodeBeyondReview, "%s: %v", subject, err)
	}
	return refuse(CodeUnreviewed, "%s: %v", subject, err)
}

// newReviews returns the reviews that the market lacks, or has only an earlier one for.
func newReviews(market *store.Market, digest string, reviews signing.Set) signing.Set {
	kept := market.Reviews[digest]
	return slices.DeleteFunc(kept.With(reviews...), func(review signing.Signature) bool {
		return slices.ContainsFunc(kept, func(other signing.Signature) bool { return reflect.DeepEqual(other, review) })
	})
}

// keepReviews stores them by the module and not by its version, so that a rollback, another name or an old copy
// of a signature file brings back no review that its key has replaced.
func keepReviews(market *store.Market, name, digest string, reviews signing.Set, by string) (events []trail.Event) {
	for _, review := range newReviews(market, digest, reviews) {
		market.Reviews[digest] = market.Reviews[digest].With(review)
		change := record.Change{Action: ActionReview, Digest: digest, By: by, Reason: "reviewed by " + keyLabel(market, review.KeyID())}
		events = append(events, event(name, change, review)...)
	}
	return events
}

// reviewedBy lists the installed agents whose current version has a review by that key.
func reviewedBy(market *store.Market, id string) (names []string) {
	for name, versions := range market.Agents {
		if slices.ContainsFunc(market.Reviews[versions.Current().Digest], func(review signing.Signature) bool { return review.KeyID() == id }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
