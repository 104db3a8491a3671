package desk

import (
	"slices"
	"strings"
	"unicode"
)

// maxRead is how much of a message the rules look at.
const maxRead = 2000

// Words is a message in lower case, without punctuation.
type Words []string

// Read splits a message into words.
func Read(message string) Words {
	plain := strings.Map(func(r rune) rune {
		switch {
		case r == '\'' || r == '’':
			return -1
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return ' '
	}, Clip(message, maxRead))
	return strings.Fields(plain)
}

// Has reports whether any of the cues occurs. A cue is one or more words, and its last may end in
// "*" to stand for any ending.
func (w Words) Has(cues ...string) bool {
	for _, cue := range cues {
		for i, word := range w {
			if word[0] == cue[0] && w[i:].startsWith(cue) {
				return true
			}
		}
	}
	return false
}

func (w Words) startsWith(cue string) bool {
	for _, word := range w {
		first, rest, more := strings.Cut(cue, " ")
		if !more {
			stem, open := strings.CutSuffix(first, "*")
			return word == stem || open && strings.HasPrefix(word, stem)
		}
		if word != first {
			return false
		}
		cue = rest
	}
	return false
}

var (
	filler  = strings.Fields("please it that this do so the my a all is i you very much then now just one and for of to")
	assent  = strings.Fields("yes yeah yep yup sure ok okay confirm confirmed correct proceed ahead definitely absolutely")
	dissent = strings.Fields("no nope nah not dont never mind nevermind wait stop keep leave yet rather")
	thanks  = strings.Fields("thanks thank thx cheers bye goodbye")
	warmth  = strings.Fields("ok okay no great perfect good fine cool lovely many lot your help helped thats needed need nothing else more " +
		"works worked fixed solved got have nice day see im we are done everything will be today again bunch brilliant awesome appreciate")
	hello = strings.Fields("hi hello hey morning afternoon evening howdy greetings")
)

// only reports whether the message has no word outside the lists.
func (w Words) only(lists ...[]string) bool {
	for _, word := range w {
		if !slices.Contains(filler, word) && !slices.ContainsFunc(lists, func(list []string) bool { return slices.Contains(list, word) }) {
			return false
		}
	}
	return len(w) > 0
}

// Confirms reports whether the message agrees to a question and says nothing else, apart from
// words about the action itself. "Yes, refund it" must not confirm a cancellation.
func (w Words) Confirms(action ...string) bool {
	if w.Has("yes") {
		return w.only(assent, action, thanks, []string{"go", "im", "am"})
	}
	return w.only(assent, action, []string{"go"}) && (w.Has(assent...) || w[0] == "do" && w.Has("do it") || w.Has("please do"))
}

// Declines reports whether the message only turns a question down.
func (w Words) Declines(action ...string) bool {
	return w.only(dissent, action, thanks, []string{"id", "want", "actually"}) && w.Has(dissent...)
}

// Farewell reports whether the message only thanks or takes leave.
func (w Words) Farewell() bool {
	return w.only(thanks, warmth) && (w.Has(thanks...) || w.Has("thats all", "that is all", "nothing else", "thats everything", "all done"))
}

// Greeting reports whether the message only says hello.
func (w Words) Greeting() bool {
	return w.only(hello, []string{"good", "there", "how", "are", "again"}) && w.Has(hello...)
}

// FollowUp reports whether the message leans on what was said before, and names no subject.
func (w Words) FollowUp() bool {
	return len(w) == 0 || w.only(assent, dissent, hello, []string{
		"what", "why", "how", "when", "which", "about", "else", "can", "does", "mean", "more", "tell", "me", "help",
		"first", "second", "third", "last", "other", "really", "hmm", "sorry", "again", "understand", "go", "on", "good", "there",
	})
}

var (
	// A user who names one of staff wants a person. With one of helpers, only a verb such as "speak" shows that.
	staff   = []string{"human", "humans", "real person", "actual person", "live person", "live agent", "real agent", "representative", "operator", "supervisor"}
	helpers = []string{"person", "someone", "somebody", "anyone", "anybody", "agent", "manager", "staff", "advisor", "adviser", "customer service", "support team"}
	reach   = []string{
		"talk to", "talk with", "speak to", "speak with", "chat to", "chat with", "get me", "put me through", "connect me", "transfer me", "pass me",
	}
)

// WantsPerson reports whether the user asks for a human being, or has a complaint for one.
func (w Words) WantsPerson() bool {
	switch {
	case w.Has("are you", "is this a", "talking to"):
		return false // They ask what the agent is.
	case w.Has(staff...):
		return len(w) <= 3 || w.Has(reach...) || w.Has("talk*", "speak*", "give me", "want a", "want an", "need a", "need an", "like a", "is there a", "get a")
	case w.Has(helpers...):
		return w.Has(reach...) || w.Has("give me a person", "want a person", "need a person") || w.only([]string{"an", "person", "agent", "manager", "customer", "service"})
	}
	return w.Has("complaint", "to complain", "escalate")
}

// AsksWhy reports whether the message only asks for the reason of a refusal that was just given.
func (w Words) AsksWhy() bool {
	return w.Has("why", "reason*", "how come", "what happened", "explain", "explanation") &&
		(len(w) <= 3 || w.Has("declin*", "denied", "deny", "refus*", "reject*", "down", "approv*", "no", "not", "reason*")) &&
		!w.Has("card", "payment*", "invoice*", "charge*", "bill*", "key", "keys", "password*") && !w.Has(TechCues...)
}
