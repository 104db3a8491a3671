package mask

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/detect"
	"github.com/baton/baton/host/internal/text/urls"
)

const (
	// maxFilled is how many different values one request may be given. Its reply is searched for each.
	maxFilled = 64
	// shortestEcho is the shortest value that is searched for. Shorter ones would match ordinary text.
	shortestEcho = 6
)

// Outgoing is one request of an agent's, to a tool or a URL. Nil changes nothing.
type Outgoing struct {
	vault  *Vault
	sender Party
	tool   string
	target urls.URL

	// filled has the values that the host put in, by placeholder, and written those that the sender knew by itself.
	filled  map[string]store.MaskedValue
	written map[string]bool
	scrub   func(string) string
}

// ToTool begins a call of a tool.
func (v *Vault) ToTool(sender Party, tool string) *Outgoing {
	if v == nil {
		return nil
	}
	return &Outgoing{vault: v, sender: sender, tool: tool, filled: map[string]store.MaskedValue{}, written: map[string]bool{}}
}

// ToURL begins an HTTP request.
func (v *Vault) ToURL(sender Party, target urls.URL) *Outgoing {
	o := v.ToTool(sender, "")
	o.Redirected(target)
	return o
}

// Redirected says where the reply will come from.
func (o *Outgoing) Redirected(target urls.URL) {
	if o != nil {
		o.target = target
	}
}

func (o *Outgoing) receives(k kind) bool {
	if o.tool != "" {
		return k.GoesToTool(o.tool)
	}
	return slices.ContainsFunc(k.urls, func(prefix egress.Prefix) bool { return prefix.Holds(o.target) })
}

// Arguments returns a tool's arguments with the values that it may have.
func (o *Outgoing) Arguments(arguments json.RawMessage) (json.RawMessage, *abi.Error) {
	if o == nil {
		return arguments, nil
	}
	filled := rewriteValue("", arguments, o.fill)
	return filled, o.refusal()
}

// Request returns an HTTP request with the values that its server may have, each escaped for its place.
func (o *Outgoing) Request(r abi.HTTPRequest) (abi.HTTPRequest, *abi.Error) {
	if o == nil {
		return r, nil
	}
	fill := func(name, text string) string { return changeText(name, text, o.fill) }
	r.URL, r.Headers = changeURL(r.URL, fill), maps.Clone(r.Headers)
	for name, value := range r.Headers {
		r.Headers[name] = fill(name, value)
	}
	fillBody := func(body string) string { return fill("", body) }
	if isForm(r.Headers) {
		fillBody = func(body string) string { return changeQuery(body, fill) }
	}
	if r.Body = fillBody(r.Body); len(r.BodyBase64) > 0 {
		r.BodyBase64 = []byte(fillBody(string(r.BodyBase64)))
	}
	return r, o.refusal()
}

func (o *Outgoing) refusal() *abi.Error {
	switch {
	case o.vault.Err() != nil:
		return abi.Errorf(abi.CodeUnavailable, "the call was not made, because the store cannot be reached")
	case len(o.filled) > maxFilled:
		return abi.Errorf(abi.CodeLimit, "one request may hold %d different masked values; send it in parts", maxFilled)
	}
	return nil
}

// fill puts values into one text. Within other words it does so only if they would be masked again there, or
// an agent could have its tool store a value in a disguise, and then read it back.
func (o *Outgoing) fill(cue, text string) (edits []record.Edit) {
	masks := o.vault.masks
	values := map[string]store.MaskedValue{}
	for _, found := range masks.marks(cue, text) {
		if !found.isPlaceholder {
			o.written[found.Kind+found.Canonical] = true
		} else if o.receives(masks.kinds[found.Kind]) {
			if value, held := o.vault.held(o.sender, found.in(text)); held {
				edits, values[value.Placeholder] = append(edits, found.replacedBy(value.Value)), value
			}
		}
	}
	if edits == nil || !masks.findsAgain(cue, text, edits) {
		return nil
	}
	maps.Copy(o.filled, values)
	return edits
}

// findsAgain reports whether the values that edits put into a text stand alone, or would be masked there.
func (m *Masks) findsAgain(cue, text string, edits []record.Edit) bool {
	return m.kindOf(strings.TrimSpace(text)) != "" || covers(m.values(cue, record.Edited(text, edits)), edits)
}

// covers reports whether all that edits put into a text lies within the values that were found in the result.
func covers(found []detect.Span, edits []record.Edit) bool {
	shift := 0
	for _, edit := range edits {
		start := edit.Start + shift
		for len(found) > 0 && found[0].End <= start {
			found = found[1:]
		}
		if len(found) == 0 || found[0].Start > start || found[0].End < start+len(edit.Text) {
			return false
		}
		shift += len(edit.Text) - (edit.End - edit.Start)
	}
	return true
}

// Filled lists, sorted, the placeholders whose values have been put in.
func (o *Outgoing) Filled() []string {
	if o == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(o.filled))
}

// Conceal puts {{KIND}} in place of the values behind some of holder's placeholders, in any encoding that a request gives them.
func (v *Vault) Conceal(holder Party, placeholders []string, text string) string {
	for _, placeholder := range placeholders {
		if value, held := v.Reveal(holder, placeholder); held {
			if scrubbed := egress.Scrubber(value)(text); scrubbed != text {
				text = strings.ReplaceAll(scrubbed, egress.Redacted, WithoutTails(placeholder))
			}
		}
	}
	return text
}

// Kinds lists, sorted, the kinds of the values that have been put in.
func (o *Outgoing) Kinds() (kinds []string) {
	if o == nil {
		return nil
	}
	for placeholder := range o.filled {
		kinds = append(kinds, o.vault.masks.kindOf(placeholder))
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// Narrow returns those of some URLs to which a redirect may take the request, with the values that it now has.
func (o *Outgoing) Narrow(allowed []egress.Prefix) []egress.Prefix {
	for _, name := range o.Kinds() {
		allowed = egress.Intersect(allowed, o.vault.masks.kinds[name].urls)
	}
	return allowed
}

// Reply is the crossing of what comes back.
func (o *Outgoing) Reply() Crossing {
	if o == nil {
		return Crossing{}
	}
	var echoes []string
	for placeholder, value := range o.filled {
		if k := o.vault.masks.kinds[o.vault.masks.kindOf(placeholder)]; !k.ReadBy(o.sender.Name) {
			echoes = append(echoes, value.Value, value.Canonical)
		}
	}
	if echoes = slices.DeleteFunc(echoes, func(value string) bool { return len(value) < shortestEcho }); len(echoes) > 0 {
		slices.Sort(echoes)
		o.scrub = egress.Scrubber(slices.Compact(echoes)...)
	}
	return Crossing{vault: o.vault, reader: o.sender, request: o}
}

// scopeOf says whose choice a value in the reply is. Tools and the servers under `to` are the operator's.
func (o *Outgoing) scopeOf(k kind, value detect.Span) string {
	switch {
	case o.written[value.Kind+value.Canonical]:
		return record.SourceAgent + o.sender.Name
	case o.tool != "" || o.receives(k):
		return ""
	}
	return record.SourceHTTP + o.target.Host
}

// withoutEchoes adds to the edits of a reply, so that a value which was filled in does not come back in an
// encoding that detection does not read.
func (o *Outgoing) withoutEchoes(text string, edits []record.Edit) []record.Edit {
	if o == nil || o.scrub == nil {
		return edits
	}
	masked := record.Edited(text, edits)
	if scrubbed := o.scrub(masked); scrubbed != masked {
		return []record.Edit{{End: len(text), Text: scrubbed}}
	}
	return edits
}
