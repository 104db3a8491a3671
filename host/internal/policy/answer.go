package policy

import (
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/text/phrase"
)

// An Answer is what a message means for something that waits for approval.
type Answer string

// The first two are also how an application gives a user's decision.
const (
	Approve Answer = "approve"
	Deny    Answer = "deny"
	// Pleasantry decides nothing, and asks for nothing else.
	Pleasantry Answer = "pleasantry"
	Other      Answer = "other"
)

// maxAnswer is the longest message that can be anything but Other, in bytes.
const maxAnswer = 200

// Hear reads a message as a run of the operator's phrases, the longest first. Any other word makes it
// Other. A yes counts only if nothing puts it in doubt: a no beside it, or a question mark.
func Hear(answers config.Answers, message string) Answer {
	if len(message) > maxAnswer || strings.HasPrefix(strings.TrimSpace(message), "/") {
		return Other
	}
	heard := map[Answer]bool{}
	for words := phrase.Words(message); len(words) > 0; {
		meaning, length := longestPhrase(answers, words)
		if length == 0 {
			return Other
		}
		heard[meaning], words = true, words[length:]
	}
	switch {
	case heard[Approve] == heard[Deny] || AsksSomething(message):
		return Pleasantry
	case heard[Approve]:
		return Approve
	}
	return Deny
}

// AsksSomething reports whether a text has a question mark.
func AsksSomething(text string) bool { return strings.ContainsAny(text, "?？؟") }

func longestPhrase(answers config.Answers, words []string) (meaning Answer, length int) {
	meanings := [...]Answer{Approve, Deny, Pleasantry}
	for i, list := range [...][]string{answers.Approve, answers.Deny, answers.Pleasantries} {
		for _, text := range list {
			if listed := phrase.Words(text); len(listed) > length && len(listed) <= len(words) && slices.Equal(listed, words[:len(listed)]) {
				meaning, length = meanings[i], len(listed)
			}
		}
	}
	return meaning, length
}
