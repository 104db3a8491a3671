// Package trials compares the two versions of an agent in a gradual upgrade, and withdraws a new one that is plainly worse.
package trials

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

// Comparison is how an agent's two versions have done since its trial began.
type Comparison struct {
	Share   int       `json:"share"`
	Since   time.Time `json:"since"`
	By      string    `json:"by,omitempty"`
	Current Side      `json:"current"`
	Trial   Side      `json:"trial"`
}

// Side is one version's totals.
type Side struct {
	Serial   int    `json:"serial"`
	Version  string `json:"version"`
	Digest   string `json:"digest"`
	Turns    int64  `json:"turns"`
	Failures int64  `json:"failures"`
	Defects  int64  `json:"defects"`
	Breaches int64  `json:"breaches"`
	Tokens   int64  `json:"tokens"`
	Micros   int64  `json:"micros"`
}

// Compare returns nil if the agent is not on trial.
func Compare(ctx context.Context, stored *store.Store, market *store.Market, name string) (*Comparison, error) {
	trial, running := market.Trials[name]
	if !running {
		return nil, nil
	}
	usage, err := stored.TrialUsage(ctx, name, trial.At)
	if err != nil {
		return nil, err
	}
	side := func(version store.Version) Side {
		u := usage[version.Digest]
		return Side{
			Serial: version.Serial, Version: version.Version, Digest: version.Digest,
			Turns: u.Turns, Failures: u.Failures, Defects: u.Defects, Breaches: u.Breaches, Tokens: u.TokensIn + u.TokensOut, Micros: u.Micros,
		}
	}
	return &Comparison{Share: trial.Share, Since: trial.At, By: trial.By, Current: side(market.Agents[name].Current()), Trial: side(market.OnTrial(name))}, nil
}

// End takes an agent's version off trial, and returns the event that says so. by is empty for the host.
func End(market *store.Market, name, by, reason string) trail.Event {
	version := market.OnTrial(name)
	delete(market.Trials, name)
	return loader.ChangeEvent(name, record.Change{Action: "withdraw", Digest: version.Digest, Version: version.Version, By: by, Reason: reason})
}

// notice is the body of the call that tells the operator's webhook of a withdrawal.
type notice struct {
	Type   string    `json:"type"`
	At     time.Time `json:"timestamp"`
	Agent  string    `json:"agent"`
	Reason string    `json:"reason"`
	*Comparison
}

// Judge withdraws the agent's version on trial if that is plainly worse, and then returns why. market may be out of date.
// notify leaves a notice for the webhook.
func Judge(ctx context.Context, stored *store.Store, market *store.Market, name string, notify bool) (reason string, _ error) {
	compared, err := Compare(ctx, stored, market, name)
	if err != nil || compared == nil {
		return "", err
	}
	verdict := compared.verdict()
	if verdict == "" {
		return "", nil
	}
	err = stored.UpdateMarket(ctx, nil, func(latest *store.Market) ([]trail.Event, error) {
		if !latest.Trials[name].At.Equal(compared.Since) {
			return nil, nil // Another turn, or an operator, was first.
		}
		reason = verdict
		version := latest.OnTrial(name)
		version.Withdrawn = reason
		latest.Agents[name] = latest.Agents[name].Replacing(version)
		event := End(latest, name, "", reason)
		if notify {
			told := notice{Type: "version.withdrawn", At: event.At, Agent: name, Reason: reason, Comparison: compared}
			body, err := record.Encode(told)
			if err != nil {
				return nil, err
			}
			latest.Notices = []store.Notice{{ID: "msg_" + strings.ToLower(rand.Text()), Kind: told.Type, Body: body}}
		}
		return []trail.Event{event}, nil
	})
	if err != nil {
		return "", fmt.Errorf("withdrawing the version of %s on trial: %w", name, err)
	}
	return reason, nil
}
