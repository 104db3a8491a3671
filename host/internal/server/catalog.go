package server

import (
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/market/catalog"
	"github.com/baton/baton/host/internal/server/wire"
)

// maxCatalogWords is in bytes, and maxChoices bounds the grants, denials and secrets of one request together.
const maxCatalogWords, maxChoices = 1000, 500

func init() {
	mount(
		route{method: http.MethodGet, path: "/v1/catalog", roles: auditors, handle: review((*Server).searchCatalog)},
		route{method: http.MethodPost, path: "/v1/catalog/plan", roles: admins, handle: review((*Server).planAdmission)},
		route{method: http.MethodPost, path: "/v1/catalog/install", roles: admins, handle: review((*Server).applyAdmission)},
	)
}

func (s *Server) searchCatalog(c *call) error {
	limit, errLimit := c.number("limit", catalog.DefaultLimit, 1, catalog.MaxLimit)
	period, errPeriod := c.period()
	unrouted, errUnrouted := c.isSet("unrouted")
	refresh, errRefresh := c.isSet("refresh")
	words := c.query("search")
	switch err := errors.Join(errLimit, errPeriod, errUnrouted, errRefresh); {
	case err != nil:
		return err
	case len(words) > maxCatalogWords:
		return wire.Invalid("a search of the catalogue has %d bytes at most", maxCatalogWords)
	case unrouted && words != "", !unrouted && !period.Since.IsZero(), !period.Until.IsZero():
		return wire.Invalid("give either search, or unrouted with its since")
	}
	offered, err := s.market.Catalog(c.ctx, refresh)
	if err != nil {
		return err
	}
	var result catalog.Result
	if unrouted {
		result, err = s.market.Suggest(c.ctx, offered, period.Since, limit)
	} else {
		result, err = s.market.Search(c.ctx, offered, words, limit)
	}
	return c.replyOrFail(struct {
		catalog.Result
		Warnings []string `json:"warnings"`
	}{result, result.Warnings()}, err)
}

// admission is the body of both steps. Its fields are the flags of `baton install` and `baton upgrade`.
type admission struct {
	Reference      string            `json:"reference"`
	Name           string            `json:"name"`
	Upgrade        bool              `json:"upgrade"`
	Share          int               `json:"share"`
	Grant          []string          `json:"grant"`
	Deny           []string          `json:"deny"`
	Secrets        map[string]string `json:"secrets"`
	AllowUntrusted bool              `json:"allow_untrusted"`
	AllowMovedTag  bool              `json:"allow_moved_tag"`
	AllowDowngrade bool              `json:"allow_downgrade"`
	NewSigner      bool              `json:"new_signer"`
	KeepData       bool              `json:"keep_data"`
	SkipChecks     bool              `json:"skip_checks"`
}

func (s *Server) plan(c *call, wanted admission, consent market.Consent) (*market.Plan, error) {
	switch {
	case len(wanted.Grant)+len(wanted.Deny)+len(wanted.Secrets) > maxChoices:
		return nil, wire.Invalid("grant, deny and secrets have %d entries at most, together", maxChoices)
	case !wanted.Upgrade && (wanted.Share != 0 || wanted.AllowDowngrade):
		return nil, wire.Invalid("share and allow_downgrade are for an upgrade")
	case wanted.Upgrade && wanted.KeepData:
		return nil, wire.Invalid("keep_data is for an install; an upgrade always keeps the agent's data")
	}
	plan, err := s.market.PlanOffer(c.ctx, wanted.Upgrade, market.Request{
		Source: wanted.Reference, Name: wanted.Name, Share: wanted.Share, Consent: consent,
		Choices:        market.Choices{Grant: wanted.Grant, Deny: wanted.Deny, Secrets: wanted.Secrets},
		AllowUntrusted: wanted.AllowUntrusted, AllowMovedTag: wanted.AllowMovedTag, AllowDowngrade: wanted.AllowDowngrade,
		NewSigner: wanted.NewSigner, KeepData: wanted.KeepData, SkipChecks: wanted.SkipChecks,
	})
	if err = refused(err); err == nil {
		return plan, nil
	} else if status, _ := wire.Status(err); status == http.StatusInternalServerError {
		// A registry or a model failed. The caller is the operator, who needs to know which.
		return nil, wire.Errorf(http.StatusBadGateway, "plan_failed", "%s", validate.Shorten(err.Error(), 1000))
	}
	return nil, err
}

func (s *Server) planAdmission(c *call) error {
	var wanted admission
	if err := c.decode(&wanted); err != nil {
		return err
	}
	plan, err := s.plan(c, wanted, market.Consent{})
	if err != nil {
		return err
	}
	secrets := []object{}
	for _, name := range slices.Sorted(maps.Keys(s.config.Secrets)) {
		secrets = append(secrets, object{"name": name, "for": s.config.Secrets[name].For})
	}
	return c.reply(object{"plan": plan, "terms": plan.Terms(), "consent": plan.Consent().String(), "secrets": secrets})
}

func (s *Server) applyAdmission(c *call) error {
	var agreed struct {
		admission
		Consent string `json:"consent"`
	}
	if err := c.decode(&agreed); err != nil {
		return err
	}
	consent, err := market.ParseConsent(agreed.Consent)
	if err != nil {
		return err
	}
	plan, err := s.plan(c, agreed.admission, consent)
	if err != nil {
		return err
	}
	err = s.market.ApplyAgreed(c.ctx, plan, c.by())
	return c.replyOrFail(object{"plan": plan, "outcome": plan.Outcome()}, refused(err))
}

// refused gives a refusal of the marketplace its status and code.
func refused(err error) error {
	if refusal, ok := errors.AsType[*market.Refusal](err); ok {
		return wire.Errorf(http.StatusConflict, refusal.Code, "%s", refusal.Message)
	}
	return err
}
