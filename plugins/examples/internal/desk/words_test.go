//go:build !wasip1

package desk

import (
	"testing"
)

func TestShortMessages(t *testing.T) {
	for want, messages := range map[string][]string{
		"confirms": {"Yes", "yes, cancel it", "ok", "go ahead", "do it", "Yes please, thanks"},
		"declines": {"no", "don't cancel", "wait", "not yet", "no thanks", "never mind"},
		"farewell": {"ok thanks", "Thank you very much!", "that's all", "bye"},
		"":         {"", "?!", "it", "yes but why?", "yes, refund it", "ok, no charge?", "cancel it", "thanks, and my invoice?", "はい"},
	} {
		for _, message := range messages {
			got, said := "", Read(message)
			switch {
			case said.Confirms("cancel"):
				got = "confirms"
			case said.Declines("cancel"):
				got = "declines"
			case said.Farewell():
				got = "farewell"
			}
			if got != want {
				t.Errorf("%q: got %q, want %q", message, got, want)
			}
		}
	}
}

func TestCues(t *testing.T) {
	said := Read("Refunded, last month’s keyboard")
	for cue, want := range map[string]bool{"refund*": true, "refund": false, "last month*": true, "key": false, "keyboard now": false, "month last": false} {
		if said.Has(cue) != want {
			t.Errorf("%q: want %t", cue, want)
		}
	}
}

func TestWantsPerson(t *testing.T) {
	for want, messages := range map[bool][]string{
		true: {
			"let me talk to a human", "Human!", "agent please", "can I speak to someone?", "is there a human I can chat with?", "get me customer service",
			"I need to speak with your manager", "is there anybody I could talk to?", "I want to make a complaint",
		},
		false: {
			"", "are you a human?", "am I talking to a real person?", "is anyone there?", "invite someone to my team", "add another person to the account",
			"can you connect me to the API?", "which user agent does the SDK send?", "my manager needs the invoice",
		},
	} {
		for _, message := range messages {
			if Read(message).WantsPerson() != want {
				t.Errorf("%q: want %t", message, want)
			}
		}
	}
}
