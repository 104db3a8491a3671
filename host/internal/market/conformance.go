package market

import (
	"context"
	"fmt"
	"slices"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/devkit/conformance"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
)

// conform runs the conformance check, unless these very bytes have passed it.
func (m *Market) conform(ctx context.Context, p *Plan, plugin *registry.Plugin) (review store.Review, err error) {
	switch {
	case p.Remote != nil:
		return remoteReview, nil
	case p.From.Digest == p.To.Digest && (p.request.SkipChecks || roster.Verdict(p.From.Review) == roster.ChecksVerified):
		return p.From.Review, nil
	case p.request.SkipChecks:
		return store.Review{Skipped: []validate.Finding{{Field: "all", Message: "the operator passed --skip-checks"}}}, nil
	}
	m.progress("checking that %s behaves as it declares", p.Name)
	report, err := conformance.Check(ctx, m.runtime, plugin, conformance.Options{Config: m.configForReview(p), Getenv: m.Getenv, Name: p.Name})
	if err != nil {
		return review, fmt.Errorf("the conformance check could not run: %w; mend that, or pass --skip-checks", err)
	}
	for _, check := range report.Failed() {
		// A fault in the identity alone costs a plugin that field, and not its mode.
		if check.Name != loader.CheckDeclaration || plugin.Mode != registry.ModeDeclared {
			review.Failed = append(review.Failed, validate.Finding{Field: check.Name, Message: check.Message})
		}
	}
	for _, check := range report.Skipped() {
		review.Skipped = append(review.Skipped, validate.Finding{Field: check.Name, Message: check.Message})
	}
	return review, nil
}

// configForReview lends the operator's model only to a plugin that is to be granted it.
func (m *Market) configForReview(p *Plan) *config.Config {
	if slices.ContainsFunc(p.Rights, func(right Right) bool { return right.Kind == "model" && right.Granted }) {
		return m.cfg
	}
	cfg, own := *m.cfg, m.cfg.Agents[p.Name]
	cfg.Model, cfg.Defaults.Model, own.Model = config.Model{}, config.Model{}, config.Model{}
	cfg.Agents = map[string]config.Agent{p.Name: own}
	return &cfg
}
