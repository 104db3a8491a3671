package policy

import (
	"fmt"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
)

// Barred says why reader may not have words that carry those sources, or nothing if it may. No rule keeps an
// agent from its own words.
func Barred(reader *roster.Agent, sources record.Sources) (why string) {
	for _, source := range sources {
		if rule, barred := reader.Bars.Against(source.Name); barred && source.Name != record.SourceAgent+reader.Name {
			return fmt.Sprintf("a rule under forbid keeps %s from %s, which %s can reach", rule.From, rule.To, reader.Name)
		}
	}
	return ""
}

// RouterBarred reports whether a rule keeps words with those sources from the router's model, or its embeddings.
func RouterBarred(cfg *config.Config, sources record.Sources) bool {
	if len(cfg.Forbid) == 0 {
		return false
	}
	bars := cfg.BarsOn(cfg.RouterSinks()...)
	for _, source := range sources {
		if _, barred := bars.Against(source.Name); barred {
			return true
		}
	}
	return false
}
