package openai_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/turn"
)

func TestTheHistoryFindsItsConversationHoweverItIsResent(t *testing.T) {
	t.Parallel()
	c := open(t, "")
	c.history = []object{{"role": "system", "content": "It is Monday."}, assistant("How can I help?")}
	first := c.say(rain)
	c.history = []object{
		{"role": "developer", "content": "It is Tuesday."}, assistant("How can I help?"),
		user([]object{{"type": "text", "text": rain}}), assistant([]object{{"type": "text", "text": " " + first.text() + "\r\n"}}),
	}
	second := c.say("and after that?")
	must.Equal(t, second.Baton.Conversation, first.Baton.Conversation, "conversation")
	must.Equal(t, second.Baton.Path, []record.Step{{Agent: "weather", Via: "pointer"}}, "path")
	must.Equal(t, second.saw().Message, "and after that?", "message")
	must.Equal(t, second.heard(), []string{rain}, "history")
}

func TestATurnWithOnlyDataStaysInTheHistory(t *testing.T) {
	t.Parallel()
	c := open(t, "")
	c.fields = object{"user": "ada"}
	c.say(rain)
	c.fields["baton"] = object{"data": object{"city": "Oslo"}}
	click := c.say("")
	delete(c.fields, "baton")
	c.history = append(c.history, user(""), assistant("Error: the message is empty."))
	next := c.say("and after that?")
	must.Equal(t, next.Baton.Conversation, click.Baton.Conversation, "conversation")
	must.Equal(t, len(next.heard()), 2, "earlier turns")
}

func TestEditingOrRegeneratingBranches(t *testing.T) {
	t.Parallel()
	c := open(t, "")
	first := c.say(rain)
	edited := c
	c.say("remember this")
	regenerated := c
	c.say(baking)

	again := regenerated.say(baking)
	must.Equal(t, again.Baton.Path, []record.Step{{Agent: "weather", Via: "pointer"}, {Agent: "recipes", Via: "transfer"}}, "path")
	other := edited.say("and in Oslo?")
	must.Equal(t, other.Baton.Conversation, first.Baton.Conversation, "conversation")
	must.Equal(t, string(other.saw().State), "", "state of the other branch")
	must.Equal(t, edited.say("thanks").heard(), []string{rain, "and in Oslo?"}, "history of the edit")
	must.Equal(t, c.say("for how long?").Baton.Agent, "recipes", "the first branch goes on")
}

func TestCallersWithTheSameWordsKeepTheirOwnConversations(t *testing.T) {
	t.Parallel()
	base := open(t, "")
	for name, tell := range map[string]func(c *client, who string){
		"key":               func(c *client, who string) { c.owner = who },
		"user":              func(c *client, who string) { c.fields = object{"user": who} },
		"safety_identifier": func(c *client, who string) { c.fields = object{"safety_identifier": "s" + who} },
		"user header":       func(c *client, who string) { c.header = map[string]string{"X-OpenWebUI-User-Id": "h" + who} },
		"chat header":       func(c *client, who string) { c.header = map[string]string{"X-OpenWebUI-Chat-Id": who} },
	} {
		a, b := base, base
		tell(&a, "a")
		tell(&b, "b")
		ofA, ofB := a.say(rain).Baton.Conversation, b.say(rain).Baton.Conversation
		must.Equal(t, ofA == ofB, false, name+": shared")
		must.Equal(t, []string{a.say("really?").Baton.Conversation, b.say("really?").Baton.Conversation}, []string{ofA, ofB}, name)
	}
}

func TestAnonymousLookAlikesNeverShareAConversationOnAnyReplica(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, o store.Options) {
		cfg := hosttest.Config(t, "")
		cfg.Database = o.URL
		var replicas [2]client
		for i := range replicas {
			replicas[i] = clientOf(t, hosttest.OpenWith(t, app.Options{Config: cfg}, agents...))
		}
		people := make([]client, 8)
		for i := range people {
			people[i] = replicas[i%2]
			people[i].header = map[string]string{"X-OpenWebUI-Chat-Id": "local"}
			people[i].say(rain)
		}
		var users sync.Map
		var talking sync.WaitGroup
		for i, c := range people {
			talking.Go(func() {
				c.say("remember this")
				own := fmt.Sprint("I am number ", i)
				c.say(own)
				last := c.say("who am I?")
				if _, shared := users.LoadOrStore(last.saw().User, nil); shared {
					t.Errorf("%d shares conversation %s", i, last.Baton.Conversation)
				}
				others := slices.DeleteFunc(last.heard(), func(said string) bool { return !strings.HasPrefix(said, "I am") })
				if !slices.Equal(others, []string{own}) || string(last.saw().State) != `"noted"` {
					t.Errorf("%d has the history %q and the state %s", i, last.heard(), last.saw().State)
				}
			})
		}
		talking.Wait()
	})
}

func TestAnEditAtAPointThatOthersShareForks(t *testing.T) {
	t.Parallel()
	a := open(t, "entry: weather")
	b := a
	a.say("remember this")
	b.say("remember this")
	edit := a
	ofA, ofB := a.say("I am a").Baton.Conversation, b.say("I am b").Baton.Conversation
	must.Equal(t, ofA == ofB, false, "shared")

	forked := edit.say("I am still a")
	must.Equal(t, slices.Contains([]string{ofA, ofB}, forked.Baton.Conversation), false, "joined one of them")
	must.Equal(t, forked.Baton.Path, []record.Step{{Agent: "weather", Via: "pointer"}}, "path")
	must.Equal(t, string(forked.saw().State), `"noted"`, "state")
	must.Equal(t, edit.say("yes").Baton.Conversation, forked.Baton.Conversation, "the fork goes on")
}

func TestAStoppedOrRefusedMessageDoesNotLoseTheConversation(t *testing.T) {
	t.Parallel()
	c := open(t, "turn: {message_size: 100}")
	first := c.say(rain)
	c.history = append(c.history, user([]object{{"type": "image_url"}}), assistant("Let me s"))
	must.Equal(t, c.say("go on").Baton.Conversation, first.Baton.Conversation, "after a stopped answer")

	c.history = append(c.history, user(strings.Repeat("too long ", 20)), user("in Oslo"), user("at noon"))
	last := c.say("at noon")
	must.Equal(t, last.Baton.Conversation, first.Baton.Conversation, "after unanswered messages")
	must.Equal(t, last.saw().Message, "in Oslo\n\nat noon", "message")

	c.history = []object{user("hello"), assistant("An answer from another service.")}
	must.Equal(t, c.say(rain).Baton.Turn, 1, "the turn of an unknown history")
}

func TestAChatIDHoldsATrimmedHistoryTogether(t *testing.T) {
	t.Parallel()
	c := open(t, "")
	c.header = map[string]string{"X-Baton-Chat-Id": "7"}
	first := c.say(rain)
	c.say("and in Oslo?")
	c.history = c.history[2:]
	third := c.say("thanks")
	must.Equal(t, third.heard(), []string{rain, "and in Oslo?"}, "history")

	c.history = nil
	edited := c.say("is a storm coming")
	must.Equal(t, edited.Baton.Conversation, first.Baton.Conversation, "conversation")
	must.Equal(t, edited.heard(), nil, "history of a new first message")
}

func TestAnSDKsRetryOfAStoredTurnDoesNotRunItAgain(t *testing.T) {
	t.Parallel()
	c := open(t, "")
	c.say(rain)
	lost := c.ask("and in Oslo?")
	c.header = map[string]string{"X-Stainless-Retry-Count": "1"}
	retried := c.ask("and in Oslo?")
	must.Equal(t, []any{retried.text(), retried.Baton.Turn}, []any{lost.text(), 2}, "answer")
	must.Equal(t, len(c.host.Handled("weather")), 2, "runs")
	must.Equal(t, c.ask("and in Rome?").Baton.Turn, 3, "the turn of another message")
}

func TestAModelNamesWhereTheChatStartsAndNoMore(t *testing.T) {
	t.Parallel()
	c := open(t, "entry: recipes")
	c.fields = object{"model": "baton/weather"}
	must.Equal(t, c.say("hello").Baton.Path, []record.Step{{Agent: "weather", Via: "direct"}}, "first")
	c.say(baking)
	must.Equal(t, c.say("for how long?").Baton.Path, []record.Step{{Agent: "recipes", Via: "pointer"}}, "after a handoff")
}

func TestTheOutcomeOfAnApprovalComesWithTheNextAnswer(t *testing.T) {
	t.Parallel()
	c := open(t, "approvals: [{to: recipes}]")
	c.say(rain)
	held := c.say(baking)
	replies := c.host.Config.Replies
	must.Equal(t, held.text(), replies.PendingApproval+"\n\n"+replies.PendingInChat+" ("+held.Baton.Approval.ID+")", "text")
	_, err := c.host.Turns.Decide(t.Context(), turn.Decision{ID: held.Baton.Approval.ID, Approve: true})
	must.Equal(t, err, nil, "deciding")

	next := c.say("any news?")
	must.Equal(t, next.text(), "re: "+baking+"\n\nre: any news?", "text")
	must.Equal(t, next.Baton.Path, []record.Step{{Agent: "recipes", Via: "pointer"}}, "path")
	must.Equal(t, c.say("thanks").text(), "re: thanks", "told once")
}

func TestFailuresAndEscalationsReadAsAnswers(t *testing.T) {
	t.Parallel()
	desk := httptest.NewServer(http.NotFoundHandler())
	defer desk.Close()
	cfg := hosttest.Config(t, "entry: weather\nwebhook: {url: '"+desk.URL+"', secret_env: S}")
	secret := func(string) string { return "a secret that is long enough to sign with" }
	c := clientOf(t, hosttest.OpenWith(t, app.Options{Config: cfg, Getenv: secret}, agents...))
	failed := c.say("crash")
	must.Equal(t, []string{failed.Baton.Status, failed.text()}, []string{"failed", cfg.Replies.Failed}, "failure")
	escalated := c.say("get me a person")
	must.Equal(t, escalated.text(), cfg.Replies.Escalated+"\n\n"+cfg.Replies.EscalatedInChat+" ("+failed.Baton.Conversation+")", "escalation")
	must.Equal(t, c.say(rain).Baton.Status, "escalated", "it stays")
	c.say("/reset")
	after := c.say(rain)
	must.Equal(t, []string{after.Baton.Status, after.Baton.Conversation}, []string{"ok", failed.Baton.Conversation}, "after a reset")
}
