//go:build browser

package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

// lists waits until the table has these conversations and no other, in order.
func (b *browser) lists(ids ...string) {
	b.t.Helper()
	b.until("[...document.querySelectorAll('tbody td:first-child > a')].map(a => a.textContent).join() == %s && !document.querySelector('main .loading')",
		strings.Join(ids, ","))
}

// filterBy types over a field, and submits its form.
func (b *browser) filterBy(field, text string) {
	b.t.Helper()
	b.until("(document.querySelector(`[name=${%s}]`).value = '', true)", field)
	b.enter(field, text+"\r")
}

func TestSearchingTheConversations(t *testing.T) {
	answers := func(text string) []hosttest.Rule {
		return []hosttest.Rule{{Outcome: hosttest.Object{"kind": "reply", "text": text}}}
	}
	b := openAgents(t, "", []hosttest.Agent{{Name: "billing", Rules: answers("Your plan ends on 1 March.")}, {Name: "leaky", Rules: answers("Noted.")}})
	const hostile = `<img id=pwned src=/pixel onerror=alert(1)> ![x](/pixel) </mark>`
	for i, c := range [][3]string{
		{"plan", "billing", "Hello. I have been with you for three years, and now I would like to cancel my subscription, because we are moving abroad in the spring and will have no use for it there."},
		{"bank", "billing", "Wo bleibt meine Überweisung?"},
		{"arabic", "leaky", "أين الفاتورة الخاصة بي؟"},
		{"markup", "leaky", hostile},
	} {
		must.Get(b.host.Turns.Run(t.Context(), turn.Request{Conversation: c[0], Agent: c[1], Message: c[2], User: fmt.Sprint("user-", i)}))
	}
	marks := func(texts ...string) {
		t.Helper()
		b.until("[...document.querySelectorAll('mark')].map(e => e.textContent).join() == %s", strings.Join(texts, ","))
	}
	b.signIn(auth.Auditor)
	b.visit("conversations")
	b.lists("markup", "arabic", "bank", "plan")

	b.filterBy("search", "cancel subscription")
	b.lists("plan")
	marks("cancel", "subscription")
	b.reload("Turn 1, user: …")
	marks("cancel", "subscription")
	b.until("document.querySelector('[name=search]').value == 'cancel subscription'")

	b.visit("conversations?search=überweisung")
	marks("Überweisung")
	b.visit("conversations?search=ok", "No conversation matches")
	b.visit("conversations?search=user-1", "Found by its id or its user")
	b.lists("bank")
	b.visit("conversations?search=march", "Turn 1, assistant: Your plan ends")
	b.lists("bank", "plan")
	b.click("user-0")
	b.sees("Only those of the user user-0")
	b.lists("plan")

	b.visit("conversations?search=onerror", hostile)
	must.Equal(t, read[bool](b, "document.querySelector('#pwned') == null"), true)
	must.Equal(t, len(b.requests("GET /pixel")), 0)
	b.visit("conversations?search=a")
	b.shoot("conversations-search")

	b.visit("conversations?search="+strings.Repeat("x", 513), "the limit is 512")
	b.filterBy("search", "")
	b.lists("markup", "arabic", "bank", "plan")
	b.until("[...document.querySelector('[name=agent]').list.options].map(o => o.value).join() == 'billing,leaky'")
	b.filterBy("agent", "Billing")
	b.lists("bank", "plan")
	b.filterBy("agent", "leaky ")
	b.lists("markup", "arabic")
	b.until("location.hash == '#/conversations?agent=leaky'")
	b.visit("conversations?agent=bill", "No agent named bill is serving now. Did you mean billing?", "No conversation matches")
	b.visit("conversations?status=junk", "status takes one of")

	b.signIn(auth.Chat)
	b.visit("conversations?search=cancel", "This key's own", "No conversation matches")
}
