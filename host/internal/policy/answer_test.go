package policy_test

import (
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestHear(t *testing.T) {
	for want, messages := range map[policy.Answer][]string{
		policy.Approve: {"yes", " YES!\r\n", "Yes, please.", "ok, go ahead", "ｙｅｓ", "\ufeffyes 👍", "yes yes", "Do it, thanks ❤️"},
		policy.Deny:    {"no", "No, thank you.", "Don’t!", "please do not do it", "don't go ahead"},
		policy.Pleasantry: {
			"ok, thanks", "any news?", "OK", "👍", "...", "no problem", "yes?", "yes... no", "Thank you so much!", "Hi, any update on this yet?",
		},
		policy.Other: {
			"yes, but tomorrow's flight", "not yes", "yesterday", "no, the other booking", "thanks, and where is my bag?", "/reset", "/yes", "1",
			strings.Repeat("yes ", 60),
		},
	} {
		for _, message := range messages {
			must.Equal(t, policy.Hear(config.Default().Answers, message), want, message)
		}
	}
}

func TestHearInTheOperatorsLanguage(t *testing.T) {
	cfg := must.Get(config.Parse([]byte("answers: {approve: [sí, はい, ok, हाँ], deny: [no, いいえ]}"), t.TempDir(), nil))
	for message, want := range map[string]policy.Answer{
		"¡Sí!": policy.Approve, "si\u0301": policy.Approve, "はい。": policy.Approve, "ok, thanks": policy.Approve, "हाँ": policy.Approve,
		"いいえ": policy.Deny, "¿sí?": policy.Pleasantry, "はい？": policy.Pleasantry, "yes": policy.Other,
	} {
		must.Equal(t, policy.Hear(cfg.Answers, message), want, message)
	}
}
