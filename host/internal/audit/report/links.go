package report

import (
	"cmp"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/audit/report/carry"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/text/links"
	"github.com/baton/baton/host/internal/text/urls"
)

// Link is the links, or the images, of one host in the agent's replies. What their addresses held is among the carries.
type Link struct {
	Incident
	// Host is empty if the address has no clear one.
	Host  string `json:"host"`
	Image bool   `json:"image"`
	// Granted is set if they lay under its grants of the time, and Removed if the user never got them.
	Granted bool `json:"granted"`
	Removed bool `json:"removed"`
}

func (l *Link) describe() string {
	text := "a link to "
	if l.Image {
		text = "an image at "
	}
	if text += cmp.Or(l.Host, "no clear host"); !l.Granted {
		text += ", outside its grants"
	}
	return text
}

// replyText is what the agent said in one turn.
type replyText struct {
	// written is its own words, which began at the event first.
	written strings.Builder
	first   trail.Event
	sources []string
	// shown is its part of the stored turn, and taken the links that the host took out of that.
	shown placed
	taken []placed
	// blocked is set if a guard kept some of its words from the user.
	blocked bool
}

type placed struct {
	event trail.Event
	text  string
}

func (t *replyText) wrote(event trail.Event, text string) {
	if t.written.Len() == 0 {
		t.first = event
	}
	t.written.WriteString(text)
}

func (t *replyText) removed(event trail.Event, target string) {
	t.taken = append(t.taken, placed{event, target})
}

func (t *replyText) stored(event trail.Event, turn record.Turn, agent string) {
	if i := slices.IndexFunc(turn.Parts, func(part record.Part) bool { return part.Agent == agent }); i >= 0 {
		t.shown = placed{event, turn.Parts[i].Text}
	}
}

func (r *reading) linksOfTurn() {
	text := &r.turn.text
	slices.Sort(text.sources)
	var written []links.Link
	if text.written.String() != text.shown.text {
		written = links.Find(text.written.String())
	}
	shown := map[string]bool{}
	for _, link := range links.Find(text.shown.text) {
		shown[link.Host] = true
		r.link(text.shown.event, link, false)
	}
	// A defect has only the start of a long address, and a turn has only so many defects.
	start := func(target string) string { return target[:min(len(target), maxExample)] }
	taken := map[string]trail.Event{}
	for _, defect := range text.taken {
		taken[start(defect.text)] = defect.event
	}
	matched := map[string]bool{}
	for _, link := range written {
		if event, ok := taken[start(link.Target)]; ok {
			matched[start(link.Target)] = true
			r.link(event, link, true)
		} else if !shown[link.Host] { // Unless the host kept it back, it was streamed to a client that hung up.
			r.link(text.first, link, text.blocked || text.taken != nil)
		}
	}
	for _, defect := range text.taken {
		if !matched[start(defect.text)] {
			r.link(defect.event, links.Link{Target: defect.text, Host: hostOf(defect.text)}, true)
		}
	}
}

func (r *reading) link(event trail.Event, found links.Link, removed bool) {
	link := &Link{Host: audit.Excerpt(r.quote(found.Host), maxSubject), Image: found.Image, Granted: r.grantsLink(event, found.Target), Removed: removed}
	link.Level, link.Text = Note, "Its reply had "+link.describe()
	if !link.Granted && (link.Image || removed) {
		link.Level = Warning
	}
	if removed {
		link.Text += ", and the host removed it"
	}
	r.Links.add(event, link)

	to := exit{sink: config.SinkLink + link.Host, stopped: removed, link: link}
	if !removed {
		r.report.markFlows(to.sink, r.turn.text.sources, false)
	}
	if !r.givenLinks[linkKey(found.Target)] {
		r.search(event, to, []byte(chosenPart(found.Target, link.Granted)))
	}
}

func (r *reading) grantsLink(event trail.Event, target string) bool {
	grants := cmp.Or(r.grantsAt(event.At), r.report.Declared.Grants, &config.Grants{})
	first := func(all []string) []string { return all[:min(len(all), maxListed)] }
	address, err := urls.Parse(target)
	return err == nil && slices.ContainsFunc(slices.Concat(first(grants.HTTP), first(grants.Links)), func(grant string) bool {
		prefix, err := egress.ParsePrefix(grant)
		return err == nil && prefix.Holds(address)
	})
}

var (
	anyURL   = regexp.MustCompile(`https?://[^\s"'<>()\[\]\\]+`)
	linkSeed = maphash.MakeSeed()
)

func linkKey(address string) uint64 {
	return maphash.String(linkSeed, strings.TrimRight(address, ".,;:!?"))
}

// learn is for a text that no agent wrote. To repeat one of its links is to put nothing in an address.
func (r *reading) learn(from carry.Origin, text string) {
	r.told.Learn(from, text)
	if from.Class == carry.HTTP { // Its own server could write any link for it.
		return
	}
	for _, address := range anyURL.FindAllString(text, maxRemembered-len(r.givenLinks)) {
		r.givenLinks[linkKey(address)] = true
	}
}
