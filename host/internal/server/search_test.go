package server

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/turn"
)

// search gives each conversation that is found as "id, turn, speaker: snippet".
func (c client) search(text string) string {
	c.t.Helper()
	var lines []string
	for _, found := range bodyOf[struct{ Conversations []view.Listed }](c.get("/v1/conversations?search=" + url.QueryEscape(text))).Conversations {
		line := found.ID
		if found.Snippet != nil {
			line += fmt.Sprintf(", %d, %s: ", found.Snippet.Turn, found.Snippet.Speaker)
			for _, part := range found.Snippet.Parts {
				line += part.Text
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestSearchFindsWhatWasSaidAndNothingElse(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		ctx := t.Context()
		a, b := startReplicas(t, database)
		chat, stranger, admin := a.as(auth.Chat), a.as(auth.Chat).at(b), a.withKey(auth.Wanted{Name: "beatrix", Role: auth.Admin}).at(b)

		chat.say("1", "hungry for Käse").is(200, `"agent":"recipes"`)
		chat.do("POST", "/v1/conversations/1/reset", "").is(200)
		first := must.Get(turn.Decode(must.Get(a.host.Store.Turns(ctx, "1", []int{1}))[0]))
		must.Get(a.host.Turns.Run(ctx, turn.Request{Conversation: "1", Message: "edited", Position: turn.Position{Parent: new(0)}}))
		must.Get(a.host.Turns.Run(ctx, turn.Request{Conversation: "2", Message: "forked", Position: turn.Position{Fork: first}}))

		chat.say("3", "a person, please").is(200, `"status":"escalated"`)
		admin.do("POST", "/v1/conversations/3/replies", `{"text":"Grüß Gott"}`).is(200)
		admin.do("POST", "/v1/conversations/3/hand-back", handBackTo("recipes", "task", "Confidential.")).is(200)

		held := bodyOf[record.Result](chat.say("4", "fly to Zürich").is(200, "pending_approval"))
		admin.do("POST", "/v1/approvals/"+held.Approval.ID, `{"decision":"approve"}`).is(200)

		for _, message := range []string{"embarrassing", "/forget", "afresh"} {
			chat.say("5", message).is(200)
		}
		chat.say("6", "embarrassing").is(200)
		must.OK(t, a.host.Store.Index(ctx))
		admin.do("DELETE", "/v1/conversations/6", "").is(200)
		chat.say("7", "just now").is(200)

		for range 2 {
			for text, want := range map[string]string{
				"KASE hungry": "1, 1, user: hungry for Käse",
				"edited käse": "1, 3, user: edited",
				"forked":      "2, 1, user: forked",
				"gruss":       "3, 2, staff: Grüß Gott",
				"zurich":      "4, 2, assistant: re: fly to Zürich",
				"afresh":      "5, 3, user: afresh",
				"just now":    "7, 1, user: just now",
				// A user cannot hide from an auditor with /forget. The other conversation with this word was erased.
				"embarrassing": "5, 1, user: embarrassing",
				// Envelopes, a key's name, and the record's own strings.
				"vendors": "", "calm": "", "confidential": "", "beatrix": "", "pending_approval": "", "pointer": "", "weather": "",
			} {
				must.Equal(t, admin.search(text), want, text)
			}
			must.Equal(t, []string{chat.at(b).search("gruss"), chat.search("forked"), stranger.search("gruss")}, []string{"3, 2, staff: Grüß Gott", "", ""})
			must.OK(t, b.host.Store.Index(ctx))
		}
		admin.get("/v1/conversations?agent=+Flights+").is(200, `"id":"4"`).lacks(`"id":"1"`, "snippet")
		admin.get("/v1/conversations?search="+strings.Repeat("x", 513)).is(400, "the limit is 512")
	})
}

func TestASnippetHasMaskedValuesAsTheTranscriptDoes(t *testing.T) {
	t.Parallel()
	s := startWith(t, app.Options{Config: hosttest.Config(t, marketplace+"mask: {email: {}}\n")})
	chat := s.as(auth.Chat)
	seen := hosttest.Read(bodyOf[record.Result](chat.say("c", "write to ann@example.org")).Data)
	must.Contain(t, seen.Turn.Message, "{{email:")
	chat.get("/v1/conversations/c").is(200, `"text":"re: write to ann@example.org"`)
	must.Equal(t, []string{chat.search("re: ann@example.org"), chat.search("{{email")}, []string{"c, 1, assistant: re: write to ann@example.org", ""})
	for _, role := range []string{auth.Staff, auth.Approver} {
		s.as(role).get("/v1/conversations?search=ann").is(403)
	}
}

func TestAServerIndexesByItself(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	s.say("c", "xylophone").is(200)
	db := storetest.SQL(t, store.Options{Dir: s.host.Config.Data})
	must.Eventually(t, func() bool {
		return db.QueryRow(`SELECT rowid FROM search_index WHERE search_index MATCH 'xylophone'`).Scan(new(int)) == nil
	})
}
