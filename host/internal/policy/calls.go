package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/text/urls"
)

// Effect is a call that reaches outside the host: of a tool, or else to a URL.
type Effect struct {
	Agent string
	Tool  string
	URL   urls.URL
	// Writes is called only if a rule depends on it, since it may have to ask a server.
	Writes func() bool
	// Influencers are the agents by which the caller is influenced.
	Influencers []string
}

// Need is one person's yes.
type Need struct {
	By, Why   string
	ExpiresIn time.Duration
}

// Needs returns whose yes a call needs. Every rule counts, so that a lenient one cannot hide a strict one.
// The user comes first, since an approver need not see what the user does not want.
func Needs(cfg *config.Config, call Effect) (needs []Need) {
	for _, by := range [...]string{config.ByUser, config.ByApprover} {
		i := slices.IndexFunc(cfg.Approvals, func(rule config.ApprovalRule) bool { return rule.By == by && holds(cfg, rule, call) })
		if i < 0 {
			continue
		}
		rule := cfg.Approvals[i]
		why := fmt.Sprintf("a call to %s needs approval", rule.Tool+rule.HTTP)
		if rule.Influenced {
			why = fmt.Sprintf("%s has read words of %s, of another vendor", call.Agent, strings.Join(call.Influencers, " and "))
		}
		needs = append(needs, Need{By: by, Why: why, ExpiresIn: rule.ExpiresIn})
	}
	return needs
}

func holds(cfg *config.Config, rule config.ApprovalRule, call Effect) bool {
	if rule.Agent != "" && !covers(cfg, rule.Agent, call.Agent, "") || rule.Influenced && len(call.Influencers) == 0 {
		return false
	}
	var named bool
	if call.Tool != "" {
		named = rule.Tool != "" && config.Matches(rule.Tool, call.Tool)
	} else if rule.HTTP != "" {
		prefix, _ := urls.ParsePrefix(rule.HTTP) // It was checked with its file.
		named = rule.HTTP == "*" || call.URL.MayBeUnder(prefix)
	}
	return named && (!rule.Writes || call.Writes())
}

// ReadOnly reports whether a server's tool changes nothing. annotated is the server's own word, and is
// called only if the operator has given none.
func ReadOnly(server config.MCPServer, tool string, annotated func() bool) bool {
	if server.ReadOnly == nil {
		return annotated()
	}
	return slices.ContainsFunc(server.ReadOnly, func(pattern string) bool { return config.Matches(pattern, tool) })
}
