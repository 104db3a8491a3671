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
	shown   placed
	taken   []placed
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
	t.blocked = turn.Result.Status == record.StatusBlocked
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
	byTarget, hosts := map[string]links.Link{}, map[string]bool{}
	for _, link := range written {
		byTarget[link.Target] = link
	}
	for _, link := range links.Find(text.shown.text) {
		hosts[link.Host] = true
		r.link(text.shown.event, link, false)
	}
	for _, taken := range text.taken {
		link, known := byTarget[taken.text]
		if !known {
			link = links.Link{Target: taken.text, Host: hostOf(taken.text)}
		}
		hosts[link.Host] = true
		r.link(taken.event, link, true)
	}
	// These are of a reply that was blocked, or was streamed to a client that hung up.
	for _, link := range written {
		if !hosts[link.Host] {
			r.link(text.first, link, text.blocked || text.taken != nil)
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
	address, err := urls.Parse(target)
	page, _ := egress.ParsePrefix(address.Origin.String() + address.Path)
	return err == nil && slices.ContainsFunc(slices.Concat(grants.HTTP, grants.Links), func(grant string) bool {
		prefix, err := egress.ParsePrefix(grant)
		return err == nil && prefix.Covers(page)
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
