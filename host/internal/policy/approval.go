package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
)

// clockSkew is how far ahead a claim may be dated before its age counts as unknown.
const clockSkew = 5 * time.Minute

// Approval returns the first rule that holds a move between two agents for a person's decision, and why
// it does. from is empty for a user's own message, and the envelope may be nil.
func Approval(cfg *config.Config, from, to string, envelope *abi.Envelope, now time.Time) (*config.ApprovalRule, string) {
	for i := range cfg.Approvals {
		rule := &cfg.Approvals[i]
		if rule.To == "" || !covers(cfg, rule.To, to, from) || !covers(cfg, rule.From, from, "") {
			continue
		}
		if rule.BelowConfidence == 0 && rule.OlderThan == 0 {
			return rule, fmt.Sprintf("every move from %s into %s needs approval", strings.Replace(rule.From, "*", "anywhere", 1), to)
		}
		if envelope == nil {
			continue
		}
		for i, claim := range envelope.Claims {
			switch age := now.Sub(claim.CheckedAt); {
			case claim.Confidence < rule.BelowConfidence:
				return rule, fmt.Sprintf("claims[%d] has confidence %g, below %g", i, claim.Confidence, rule.BelowConfidence)
			case rule.OlderThan > 0 && age > rule.OlderThan:
				return rule, fmt.Sprintf("claims[%d] was checked more than %s ago", i, rule.OlderThan)
			case rule.OlderThan > 0 && age < -clockSkew:
				return rule, fmt.Sprintf("claims[%d] is dated in the future", i)
			}
		}
	}
	return nil, ""
}

// Gated reports whether any rule could hold a move into an agent, by its name or by a role of the sender's.
func Gated(cfg *config.Config, agent, sender string) bool {
	return slices.ContainsFunc(cfg.Approvals, func(rule config.ApprovalRule) bool { return covers(cfg, rule.To, agent, sender) })
}

// covers reports whether a rule's name stands for an agent: as its own, or as a role that the
// operator gave it, for everyone or for that sender.
func covers(cfg *config.Config, name, agent, sender string) bool {
	return name == "*" || name == agent || agent != "" &&
		(cfg.Roles[name] == agent || cfg.Defaults.Roles[name] == agent || cfg.Agents[sender].Roles[name] == agent)
}
