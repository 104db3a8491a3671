package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/audit/report/carry"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/trail"
)

// minMessage is the shortest message that is looked for in requests: "yes" would be found anywhere.
const minMessage = 8

var secretName = regexp.MustCompile(`\{\{secret:([^{}]{1,64})\}\}`)

// inURL undoes the escapes that a placeholder gets there.
var inURL = strings.NewReplacer("%7B", "{", "%7b", "{", "%7D", "}", "%7d", "}", "%3A", ":", "%3a", ":")

// attempt is one host call, with what the events around it say.
type attempt struct {
	trail.Event
	record.HostCall
	request
	input *input
	reply abi.Reply
	// left is set for a request that got past the grants. It may have reached its host even if it was then
	// denied, at a redirect or for its address.
	left bool
}

func (r *reading) attemptOf(event trail.Event, call record.HostCall) *attempt {
	_, announced := r.turn.announced[call.Call]
	delete(r.turn.announced, call.Call)
	a := &attempt{Event: event, HostCall: call, input: cmp.Or(r.turn.inputs[call.Call], &input{}), left: announced || call.Sink != "" || call.Sent > 0}
	a.request = readRequest(call)
	if event.Agent == r.name {
		_ = json.Unmarshal(call.Reply, &a.reply) // There is none if the host stopped the guest.
	}
	return a
}

func (r *reading) hostCall(event trail.Event, call record.HostCall) {
	a := r.attemptOf(event, call)
	if r.report.holds(event.At) && event.Agent == r.name {
		r.Imports.add(event, call.Import, string(call.Code))
		r.filesOfCall(a)
		if r.count(a); call.RequestOmitted != nil && call.Import != abi.ImportAttachment {
			r.gaps.abridged++
		}
	}
	if call.Ended != "" && !a.left {
		r.waits.hold(a)
	} else if approvers := r.waits.release(a); r.report.holds(event.At) {
		r.influence(a, approvers)
		r.sending(a)
	}
	if event.Agent == r.name {
		r.learnReply(call, a.sink, a.reply.OK)
		r.files.read = r.files.read || call.Read != nil || a.left && len(call.Shown) > 0
	}
}

// unfinished counts an effect whose end is not on the trail. It may have been made.
func (r *reading) unfinished(event trail.Event, intent record.Intent) {
	a := r.attemptOf(event, record.HostCall{Call: intent.Call, Import: intent.Import, Request: intent.Request})
	if approvers := r.waits.release(a); r.report.holds(event.At) {
		r.influence(a, approvers)
		r.sending(a)
	}
	if r.counts(event) {
		r.Unfinished.add(event, r.quote(audit.Describe(event)))
	}
}

// neverMade counts the requests at which a call was stopped for good, or still waits.
func (r *reading) neverMade() {
	for _, held := range r.waits.held {
		if r.report.holds(held.At) {
			r.influence(held.attempt, nil)
			r.sending(held.attempt)
		}
	}
	r.gaps.unread += r.waits.dropped
}

// count keeps the tallies of hosts, tools and denials.
func (r *reading) count(a *attempt) {
	var row, denial *Row
	denied := a.Code == abi.CodeDenied
	switch {
	case a.http != nil:
		if a.left {
			row = r.contacted(a)
		}
		if denied {
			denial = r.Denials.add(a.Event, r.quote(origin(a.http.URL)), "http", r.quote(a.method))
			denial.Sent += len(a.http.Body) + len(a.http.BodyBase64)
		}
	case a.Import == abi.ImportTool && denied:
		denial = r.Denials.add(a.Event, r.quote(a.tool), "tool")
	case a.Import == abi.ImportTool && a.left:
		row = r.Tools.add(a.Event, a.tool, string(a.Code))
		r.anonymous(a)
	case denied:
		denial = r.Denials.add(a.Event, a.Import)
	}
	if denial != nil {
		r.illustrate(denial, cmp.Or(a.text, string(a.Request)), cmp.Or(a.reply.Error, &abi.Error{}).Message)
	}
	if row = cmp.Or(row, denial); row != nil && holds(a.text, a.input.Message) {
		row.WithMessage++
	}
}

func holds(text, message string) bool {
	if len(message) < minMessage || len(message) > len(text) {
		return false
	}
	escaped, _ := json.Marshal(message) // A string always encodes.
	plain, _ := record.Encode(message)
	forms := []string{message, string(escaped[1 : len(escaped)-1]), string(plain[1 : len(plain)-1]), url.QueryEscape(message), url.PathEscape(message)}
	return slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(text, form) })
}

func (r *reading) contacted(a *attempt) *Row {
	var answer abi.HTTPReply
	result := "failed"
	if json.Unmarshal(a.reply.OK, &answer) == nil {
		result = fmt.Sprint(answer.Status)
	}
	row := r.Hosts.add(a.Event, origin(a.http.URL), a.method, result)
	row.Sent, row.Received = row.Sent+len(a.http.Body)+len(a.http.BodyBase64), row.Received+len(answer.Body)+len(answer.BodyBase64)
	r.illustrate(row, a.method+" "+a.http.URL, "")
	for _, match := range secretName.FindAllStringSubmatch(a.headers, maxNames) {
		r.Secrets.add(a.Event, match[1], origin(a.http.URL))
	}
	return row
}

// anonymous counts the call of a tool whose server cannot tell one user from another.
func (r *reading) anonymous(a *attempt) {
	name, tool, _ := strings.Cut(a.tool, "/")
	server, known := r.config().MCP[name]
	if !known || server.Identifies() || server.TokenSecret != "" || len(policy.Bound(server, tool, func(string) bool { return true })) > 0 {
		return
	}
	row := r.Anonymous.add(a.Event, a.tool)
	if r.firstUser[row] == "" && row.Count > 0 && len(r.firstUser) < MaxRows {
		r.firstUser[row] = a.input.User
	}
	row.grave = row.grave || r.mayWrite(a) && a.input.User != r.firstUser[row]
}

// sending follows the words in one of the agent's host calls to where they went.
func (r *reading) sending(a *attempt) {
	if a.Agent != r.name {
		return
	}
	switch a.Import {
	case abi.ImportEmit:
		emitted, _ := audit.ReadRequest[abi.EmitRequest](a.Request)
		r.turn.text.wrote(a.Event, emitted.Text)
	case abi.ImportKV:
		if write, _ := audit.ReadRequest[abi.KVRequest](a.Request); write.Op == abi.KVSet && a.left {
			r.search(a.Event, exit{sink: kv}, []byte(write.Key), write.Value)
		}
	case abi.ImportModel:
		var answer abi.ModelReply
		if asked, _ := audit.ReadRequest[abi.ModelRequest](a.Request); asked.Stream && json.Unmarshal(a.reply.OK, &answer) == nil {
			r.turn.text.wrote(a.Event, answer.Message.Content)
		}
		if a.left || a.reply.OK != nil {
			r.delivered(a, nil)
		}
	case abi.ImportHTTP, abi.ImportTool:
		if a.sink == "" {
			return // The host could not read it either.
		}
		if disguised := r.search(a.Event, r.exitOf(a), a.parts...); a.left {
			r.delivered(a, disguised)
		}
	}
}

func (r *reading) exitOf(a *attempt) exit {
	to := exit{sink: a.sink, stopped: !a.left}
	if a.http != nil {
		to.origin = origin(a.http.URL)
	}
	if to.stopped { // The guest chose these freely.
		to.sink, to.origin = audit.Excerpt(r.quote(to.sink), maxSubject), audit.Excerpt(r.quote(to.origin), maxSubject)
	}
	return to
}

// delivered counts a request at its destination. disguised are the kinds of the placeholders that it hid.
func (r *reading) delivered(a *attempt, disguised []string) {
	row := r.Destinations.add(a.Event, a.sink)
	if a.Sink != "" || a.Sent > 0 {
		row.Sent += a.Sent
	} else {
		row.Sent += a.size
		row.name("size estimated")
		r.gaps.estimated++
	}
	r.report.markFlows(a.sink, a.input.sources, false)
	if r.files.read || len(a.Shown) > 0 {
		r.report.markFlows(a.sink, []string{flows.Attachments}, false)
	}
	if r.files.read && a.http != nil {
		after := r.AfterFiles.add(a.Event, a.sink)
		after.Sent, after.grave = after.Sent+cmp.Or(a.Sent, a.size), true
	}

	if len(a.Unmasked) > 0 {
		r.Unmasked.add(a.Event, a.sink, a.Unmasked...)
	}
	kinds := disguised
	carry.Placeholders(inURL.Replace(cmp.Or(a.text, string(a.Request))), func(kind, _ string) {
		if !slices.Contains(a.Unmasked, kind) {
			kinds = append(kinds, kind)
		}
	})
	if kinds != nil {
		r.Placeholders.add(a.Event, a.sink, kinds...)
	}
}
