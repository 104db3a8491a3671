package market

import (
	"context"
	"maps"
	"slices"

	"github.com/baton/baton/host/internal/agents/trials"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

// maxTrials bounds the agents on trial at once. Each mix of their versions may need a router of its own.
const maxTrials = 8

var errShare = invalid("a share is a percentage of the new conversations, from 1 to 100")

// mayTry holds a gradual upgrade to what a rollback can wholly undo, and to versions whose usage can be told apart.
func (p *Plan) mayTry(market *store.Market) error {
	_, running := market.Trials[p.Name]
	switch {
	case p.Share == 0:
		return nil
	case p.Share < 0 || p.Share > 100:
		return errShare
	case p.From.Serial == 0:
		return notInstalled(p.Name)
	case p.From.Digest == p.To.Digest:
		return refuse(CodeNotGradual, "%s is already the current version of %s, so there is nothing to try; leave out --share", label(p.To), p.Name)
	case p.To.Signer != "" && p.To.Signer != market.Bindings[p.Name].Signer:
		return refuse(CodeNotGradual, "the name %s would pass to %s, which cannot happen for a share of conversations; leave out --share",
			p.Name, keyLabel(market, p.To.Signer))
	case !running && len(market.Trials) >= maxTrials:
		return refuse(CodeNotGradual, "%d agents are on trial, which is the most at once; end one with `baton promote` or `baton rollback`", maxTrials)
	}
	return nil
}

func (p *Plan) beginTrial(market *store.Market) (events []trail.Event) {
	if _, running := market.Trials[p.Name]; running {
		events = append(events, trials.End(market, p.Name, p.To.By, "another version is on trial"))
	}
	versions := market.Agents[p.Name].With(p.To)
	serial := versions.Current().Serial
	market.Agents[p.Name], market.Trials[p.Name] = versions.Serving(p.From.Serial), store.Trial{Serial: serial, Share: p.Share, Act: p.To.Act}
	p.To = market.OnTrial(p.Name)
	return append(events, p.trialEvent("trial", p.To.By)...)
}

func (p *Plan) reshare(market *store.Market, by string) ([]trail.Event, error) {
	trial := market.Trials[p.Name]
	switch {
	case trial.Serial != p.To.Serial:
		return nil, conflict(p.Name)
	case trial.Share == p.Share:
		return nil, nil
	}
	trial.Share = p.Share
	market.Trials[p.Name] = trial
	return p.trialEvent(ActionShare, by), nil
}

// Reshare is another share for a trial.
type Reshare struct {
	Share int `json:"share"`
	// Of, unless empty, must name the version on trial, as in a [Rollback]. From, unless zero, must be its share.
	Of   string `json:"of"`
	From int    `json:"from"`
}

// Reshare changes the percentage of new conversations that the version on trial gets.
func (a *Admin) Reshare(ctx context.Context, name string, wanted Reshare, by string) error {
	if wanted.Share < 1 || wanted.Share > 100 {
		return errShare
	}
	return a.change(ctx, nil, func(market *store.Market) ([]trail.Event, error) {
		tried, err := versionOnTrial(market, name, wanted.Of)
		if err != nil {
			return nil, err
		}
		if share := market.Trials[name].Share; wanted.From != 0 && wanted.From != share {
			return nil, refuse(CodeConflict, "you expected a share of %d%%, but %s %s has %d%%; nothing was changed", wanted.From, name, label(tried), share)
		}
		return (&Plan{Name: name, To: tried, Share: wanted.Share}).reshare(market, by)
	})
}

// versionOnTrial returns an agent's version on trial, which expected must name unless it is empty.
func versionOnTrial(market *store.Market, name, expected string) (store.Version, error) {
	tried := market.OnTrial(name)
	switch versions := market.Agents[name]; {
	case versions == nil:
		return tried, notInstalled(name)
	case tried.Serial == 0 && versions[len(versions)-1].Withdrawn != "":
		last := versions[len(versions)-1]
		return tried, refuse(CodeNoTrial, "%s %s was withdrawn, since %s", name, label(last), last.Withdrawn)
	case tried.Serial == 0:
		return tried, refuse(CodeNoTrial, "no version of %s is on trial; `baton upgrade %[1]s --share 10` begins one", name)
	}
	return tried, isAsExpected(name, tried, expected)
}

func (p *Plan) trialEvent(action, by string) []trail.Event {
	return event(p.Name, record.Change{Action: action, Digest: p.To.Digest, Version: p.To.Version, By: by}, struct {
		store.Version
		Share int `json:"share"`
	}{p.To, p.Share})
}

// endOvertakenTrials ends those whose agent a change has moved or removed, or whose version it has revoked.
func endOvertakenTrials(before, after *store.Market) (events []trail.Event) {
	for _, name := range slices.Sorted(maps.Keys(after.Trials)) {
		was, is, tried := before.Agents[name].Current(), after.Agents[name].Current(), after.OnTrial(name)
		switch {
		case was.Serial != is.Serial || !was.At.Equal(is.At):
			delete(after.Trials, name)
			events = append(events, trials.End(before.Clone(), name, "", "the version that it was tried against has gone"))
		case after.Revoked(tried.Digest, tried.Signer) != "":
			events = append(events, trials.End(after, name, "", "it is revoked"))
		}
	}
	return events
}

// Trial compares an agent's two versions, or returns nil if it is not on trial.
func (a *Admin) Trial(ctx context.Context, name string) (*trials.Comparison, error) {
	market, err := a.store.Market(ctx)
	if err != nil {
		return nil, err
	}
	return trials.Compare(ctx, a.store, market, name)
}

// Promote makes the version on trial the current one, and returns it. expected, unless empty, must name that version.
func (m *Market) Promote(ctx context.Context, name, expected, by string) (store.Version, error) {
	market, err := m.store.Market(ctx)
	if err != nil {
		return store.Version{}, err
	}
	tried, err := versionOnTrial(market, name, expected)
	if err != nil {
		return tried, err
	}
	if err := m.reinstatable(market, name, tried); err != nil {
		return tried, err
	}
	return m.serve(ctx, market, name, tried, "promote", by)
}
