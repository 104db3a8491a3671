package openai_test

import (
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

const (
	staffed    = "entry: weather\nstaff: true\nreplies: {with_staff: Passed on., handed_back: Back.}"
	escalating = "get me a person"
)

func (c *client) staffSays(conversation string, texts ...string) {
	for _, text := range texts {
		c.host.Run(turn.Request{Conversation: conversation, Message: text, Staff: &turn.Staff{Name: "sam"}})
	}
}

func (c *client) handBack(conversation string) {
	c.host.Run(turn.Request{Conversation: conversation, Staff: &turn.Staff{HandBack: &turn.HandBack{}}})
}

func paragraphs(text string) []string { return strings.Split(text, "\n\n") }

func TestAPersonsRepliesComeWithTheNextAnswerOnceAndInOrder(t *testing.T) {
	t.Parallel()
	c := open(t, staffed)
	id := c.say(escalating).Baton.Conversation
	c.staffSays(id, "One.", "Two.")
	must.Equal(t, paragraphs(c.ask("hello?").text()), []string{"One.", "Two.", "Passed on."})
	c.staffSays(id, "Three.")
	must.Equal(t, paragraphs(c.say("hello?").text()), []string{"One.", "Two.", "Three.", "Passed on."}, "regenerated, or its answer was lost")
	must.Equal(t, c.say("thanks").text(), "Passed on.")

	c.staffSays(id, "Four.")
	c.handBack(id)
	must.Contain(t, c.post(rain, object{"stream": true}).Body, `"delta":{"content":"Four."},"logprobs":null,"finish_reason":null}],"baton":{"agent":"human"}`)
	after := c.say(rain)
	must.Equal(t, []any{paragraphs(after.text()), after.Baton.Conversation}, []any{[]string{"Four.", "Back.", "re: " + rain}, id})
	must.Equal(t, c.say("really?").text(), "re: really?")

	c.history = nil
	c.say(escalating)
	c.history = nil
	must.Equal(t, c.say(rain).text(), "re: "+rain, "another chat")
}

func TestTheNextTurnFollowsTheLatestOfTheStaffs(t *testing.T) {
	t.Parallel()
	c := open(t, staffed)
	first := c.respond("", rain)
	id, escalated := first.Baton.Conversation, c.respond(first.ID, escalating)
	c.staffSays(id, "One.")
	c.handBack(id)
	parentOf := func(r response) int { return must.Get(c.handler.Turn(t.Context(), id, r.Baton.Turn)).Parent }

	next := c.respond(escalated.ID, "thanks")
	must.Equal(t, []any{paragraphs(next.text()), parentOf(next)}, []any{[]string{"One.", "Back.", "re: thanks"}, 4})
	must.Equal(t, c.retrieve(next.ID, 200).text(), next.text())
	edited := c.respond(first.ID, "in Oslo?")
	must.Equal(t, []any{edited.text(), parentOf(edited)}, []any{"re: in Oslo?", 1}, "an edit from before the escalation")

	c.respond(edited.ID, escalating) // Its answer is lost.
	c.staffSays(id, "Two.")
	late := c.respond(edited.ID, "hello?")
	must.Equal(t, []any{paragraphs(late.text()), parentOf(late)}, []any{[]string{"Two.", "Passed on."}, 8})
}

func TestARetryThatAReplyOvertookIsNotPassedOnTwice(t *testing.T) {
	t.Parallel()
	c := open(t, staffed)
	id := c.say(escalating).Baton.Conversation
	c.staffSays(id, "One.")
	lost := c.ask("hello?")
	c.staffSays(id, "Two.")
	c.header = map[string]string{"X-Stainless-Retry-Count": "1"}
	retried := c.say("hello?")
	must.Equal(t, []any{retried.text(), retried.Baton.Turn}, []any{lost.text(), lost.Baton.Turn})
	must.Equal(t, paragraphs(c.say("and?").text()), []string{"Two.", "Passed on."})
}

func TestAReplyReachesOnlyItsOwnOfTwoLookAlikes(t *testing.T) {
	t.Parallel()
	a := open(t, staffed)
	b := a
	id := a.say(escalating).Baton.Conversation
	b.say(escalating)
	a.staffSays(id, "For a.")
	must.Equal(t, b.say("hello?").Baton.Conversation == id, false, "b is in a's conversation")
	must.Equal(t, paragraphs(a.say("hello?").text()), []string{"For a.", "Passed on."})
}
