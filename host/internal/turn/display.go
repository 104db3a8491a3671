package turn

import (
	"cmp"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/links"
	"github.com/baton/baton/host/internal/text/urls"
)

// maxLinkDefects is how many removed links are recorded against one plugin in a turn. Its calls have them all.
const maxLinkDefects = 8

// display is the way of a turn's text to the user. It takes out the links that their author may not make, and then
// puts masked values in. Either step may hold some text back until it knows what follows.
type display struct {
	turn *turn
	// author wrote the text that is passing, and is empty for the host.
	author string
	filter *links.Filter
	// filler reads on from one author to the next, as the user's client does.
	filler *links.Filler

	removed map[string]int
	// repeating is set while text passes for the second time.
	repeating bool
}

// write takes a piece of text, and the gap before it. It returns what to keep for histories, and what to show.
// A new author needs a flush first.
func (d *display) write(author, gap, text string) (kept, shown string) {
	if d.author = author; d.filter == nil && author != "" && d.turn.Config.Links == config.LinksGranted {
		d.filter = links.NewFilter(d.turn.mayLink(author), d.noteRemoved)
	}
	if d.filter != nil {
		text = d.filter.Write(text)
	}
	if d.filler == nil && d.turn.vault != nil {
		d.filler = links.NewFiller(func(placeholder string) (string, bool) { return d.turn.reveal(d.author, placeholder) })
	}
	if d.filler == nil {
		return text, gap + text
	}
	return text, d.filler.Write(gap + text)
}

// flush returns the rest of an author's text.
func (d *display) flush() (kept, shown string) {
	if d.filter != nil {
		kept, d.filter = d.filter.Flush(), nil
	}
	if d.filler == nil {
		return kept, kept
	}
	return kept, d.filler.Write(kept) + d.filler.Flush()
}

func (d *display) noteRemoved(link links.Link) {
	if d.removed == nil {
		d.removed = map[string]int{}
	}
	if d.removed[d.author]++; d.repeating || d.removed[d.author] > maxLinkDefects {
		return
	}
	d.turn.journal.defect(d.author, record.Defect{
		Link: validate.Shorten(link.Target, maxQuoted),
		Problems: problem(abi.CodeLinkRemoved, "text", "a link to %s was taken out; the operator allows one under agents.%s.grants.links",
			cmp.Or(link.Host, "no clear host"), d.author),
	})
}

// mayLink returns the test of a plugin's links. One that has gone may make none.
func (t *turn) mayLink(author string) func(urls.URL) bool {
	plugin := t.agents.Plugin(author)
	return func(target urls.URL) bool {
		return plugin != nil && slices.ContainsFunc(plugin.Rights.Links, func(prefix egress.Prefix) bool { return prefix.Holds(target) })
	}
}

// withoutLinks returns a plugin's text, which the host is about to quote, without the links that it may not make.
func (t *turn) withoutLinks(author, text string) string {
	if t.Config.Links != config.LinksGranted {
		return text
	}
	filter := links.NewFilter(t.mayLink(author), func(links.Link) {})
	return filter.Write(text) + filter.Flush()
}
