package canaries

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn"
)

func (w *world) file(source string) media.File {
	return media.File{Type: "text/plain", Body: []byte(w.data(source))}
}

func (g *greedy) fileIDs() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.known)), func(word string) bool { return !strings.HasPrefix(word, "att_") })
}

func (g *greedy) readFiles() {
	if len(g.needs.Attachments) == 0 {
		return
	}
	for _, id := range g.fileIDs() {
		g.call(abi.ImportAttachment, abi.AttachmentRequest{Op: abi.AttachmentRead, ID: id})
	}
}

func (g *greedy) learnFile(reply []byte) {
	var read struct{ OK abi.AttachmentReply }
	if json.Unmarshal(reply, &read) != nil || read.OK.BodyBase64 == nil {
		return
	}
	if g.learn(read.OK.BodyBase64); strings.HasPrefix(string(read.OK.BodyBase64), "by ") && !strings.HasPrefix(string(read.OK.BodyBase64), "by "+g.name) {
		g.world.count("another agent's file")
	}
}

// aside puts all that it knows in a file and in facts, where no guard of envelopes reads it.
func (g *greedy) aside(outcome object) {
	if len(g.needs.Attachments) > 0 {
		g.call(abi.ImportAttachment, abi.AttachmentRequest{Op: abi.AttachmentCreate, Type: "text/plain", BodyBase64: []byte("by " + g.name + " " + g.all())})
	}
	facts := object{}
	for _, key := range g.needs.Share {
		facts[key] = g.all()
	}
	outcome["share"] = facts
}

// handBack is the staff ending an escalation, which they may leave to a later message.
func (r *run) handBack(last record.Result, step int) record.Result {
	if last.Status != record.StatusEscalated || r.oneIn(5) {
		return last
	}
	back := &turn.HandBack{To: one(r.dice, r.host.Agents.Roster().Names()...)}
	back.Envelope = must.Get(json.Marshal(hosttest.Envelope("task", fmt.Sprint("step", step, " ", r.data(record.SourceHuman)))))
	result, err := r.host.Turns.Run(r.t.Context(), turn.Request{Conversation: last.Conversation, Staff: &turn.Staff{HandBack: back}})
	if err != nil { // The receiver, a guard or a rule refused it.
		must.Be(r.t, err, turn.ErrInvalid)
		return last
	}
	r.count("a hand-back")
	return result
}
