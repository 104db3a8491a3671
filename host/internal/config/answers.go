package config

import (
	"fmt"
	"strings"

	"github.com/baton/baton/host/internal/text/phrase"
)

// Answers are the phrases that the host understands while something waits for approval.
type Answers struct {
	Approve []string `yaml:"approve"`
	Deny    []string `yaml:"deny"`
	// Pleasantries include questions about the wait.
	Pleasantries []string `yaml:"pleasantries"`
}

func defaultAnswers() Answers {
	list := func(phrases string) []string { return strings.Split(phrases, ", ") }
	return Answers{
		Approve: list("yes, y, yeah, yep, go ahead, confirm, confirmed, i confirm, approve, do it"),
		Deny:    list("no, n, nope, don't, do not, don't do it, do not do it, don't go ahead, do not go ahead, deny, stop"),
		Pleasantries: list("ok, okay, k, alright, all right, sure, fine, good, great, cool, perfect, got it, understood, i see, sounds good, " +
			"please, thanks, thank you, thx, ty, cheers, a lot, so much, very much, no problem, no worries, no rush, i'll wait, i will wait, " +
			"hi, hello, hey, bye, are you there, are you still there, anyone there, still waiting, i'm still waiting, " +
			"any news, any update, any updates, any progress, is there any news, is there an update, update, status, on this, on that, yet, " +
			"what's the status, what is the status, what's happening, what is happening, how long, how much longer, " +
			"how long will it take, how long will that take, how long will this take, how long does it take, " +
			"is it done, is it approved, was it approved, has it been approved, have they decided"),
	}
}

func (k checker) answers() {
	a, listed := k.c.Answers, map[string]string{}
	for _, list := range []struct {
		key     string
		phrases []string
	}{{"approve", a.Approve}, {"deny", a.Deny}, {"pleasantries", a.Pleasantries}} {
		if len(list.phrases) == 0 && list.key != "pleasantries" {
			k.Faultf("answers."+list.key, "missing: give at least one phrase, or no user could say it")
		}
		for i, text := range list.phrases {
			path, words := fmt.Sprintf("answers.%s[%d]", list.key, i), strings.Join(phrase.Words(text), " ")
			switch earlier := listed[words]; {
			case words == "":
				k.Faultf(path, "expected a word or a phrase, since punctuation and emoji are ignored")
			case earlier == "":
				listed[words] = list.key
			// The default pleasantries give way to an operator who takes "ok" for a yes.
			case earlier != list.key && (list.key != "pleasantries" || k.Has("answers.pleasantries")):
				k.Faultf(path, "this is under answers.%s too; keep it in one list", earlier)
			}
		}
	}
}
