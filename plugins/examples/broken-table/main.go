// Broken-table answers from the release notes and the roadmap. Its scope is sound, but its transfer
// table is wrong on purpose, so the host routes each of its turns and "baton inspect" says why.
package main

import (
	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desk"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/declare"
)

var agent = baton.Agent{
	Identity: abi.Identity{
		Name: "broken-table", Version: "1.0.0", Vendor: desk.Vendor,
		Description: "Release notes, the roadmap and feature requests.",
		Needs:       abi.Needs{Model: true},
	},
	Job: declare.Job(
		abi.Scope{Topics: []abi.Topic{
			{Topic: "releases", Description: "Release notes and the changelog", Examples: []string{
				"what is new in the latest release?", "show me the changelog", "what changed in version 2.3?",
				"which features launched recently?", "where are the release notes?",
			}},
			{Topic: "roadmap", Description: "The roadmap, feature requests and suggestions", Examples: []string{
				"what is on the roadmap?", "I have a feature request", "will you ever add dark mode?",
				"is a mobile app coming soon?", "I would like to suggest an idea", "what are you building next?",
				"do you plan to support GraphQL in future?", "some feedback about the product",
			}},
		}},
		abi.Transfers{
			Transfers: []abi.Transfer{
				{When: "Invoices and refunds"},              // No target.
				{When: "Anything else", To: "broken-table"}, // The agent itself.
			},
			// No Otherwise, and no Done.
		},
	),
	Handle: handle,
}

var notes = []desk.Article{
	{Cues: []string{"dark", "mode", "theme"}, Text: "Dark mode is being built, for version 2.5."},
	{Cues: []string{"mobile", "android", "ios", "iphone"}, Text: "A mobile app is not planned."},
	{Cues: []string{"2 3", "version 2 3", "csv", "export*"}, Text: "Version 2.3 added CSV export and the US region."},
	{Cues: []string{"request", "suggest*", "idea*", "feedback", "wish"}, Text: "Post ideas at https://example.com/ideas, where other customers can vote for them."},
	{Cues: []string{"roadmap", "next", "upcoming", "coming", "planned", "future"}, Text: "Next on the roadmap: dark mode in version 2.5, then a GraphQL API."},
	{Cues: []string{"2 4", "new", "latest", "release*", "changelog", "recent*", "changed"}, Text: "The latest release, 2.4, added webhook retries and bulk import."},
}

func handle(t *baton.Turn) baton.Outcome {
	if t.Allowed(abi.ImportModel) {
		return t.Ask(baton.Prompt{System: "You answer from these product notes:" + desk.Digest(notes) + desk.Manner, Stream: true})
	}
	said := desk.Read(t.Message)
	text, found := desk.Search(notes, said)
	switch {
	case t.Delegated && found:
		return desk.Summary(t, text)
	case t.Delegated:
		return baton.Blocked("The product notes have nothing on that.")
	case said.WantsPerson() && t.Rejection == nil:
		return desk.NewHandover(t).Send(t, abi.TargetHuman)
	case said.Farewell():
		return baton.Done(desk.Goodbye)
	case found:
		return baton.Reply(text)
	}
	return baton.Reply("The product notes have nothing on that. They cover recent releases, the roadmap, and where to suggest a feature.")
}

func init() { baton.Serve(agent) }

func main() {}
