package turn_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn"
)

func picture(width int) media.File {
	var body bytes.Buffer
	_ = png.Encode(&body, image.NewGray(image.Rect(0, 0, width, 1)))
	return media.File{Name: "bag.png", Type: "image/png", Body: body.Bytes()}
}

func note(text string) media.File {
	return media.File{Name: "note.txt", Type: "text/plain", Body: []byte(text)}
}

func opening(name string, types ...string) agent {
	return agent{Name: name, Vendor: name, Needs: abi.Needs{Attachments: types}}
}

func sending(agent string, files ...media.File) turn.Request {
	return turn.Request{Agent: agent, Message: "look", Attachments: files}
}

func readFile(id string, offset int) call {
	return call{Import: "attachment", Request: object{"op": "read", "id": id, "offset": offset}}
}

func createFile(file media.File) call {
	return call{Import: "attachment", Request: object{"op": "create", "name": file.Name, "type": file.Type, "body_base64": file.Body}}
}

// fileIn is the reply to the latest call of attachment.
func fileIn(read string) abi.AttachmentReply {
	var reply struct{ OK abi.AttachmentReply }
	_, after, _ := strings.Cut(read[strings.LastIndex(read, "\nattachment "):], " ")
	_ = json.NewDecoder(strings.NewReader(after)).Decode(&reply)
	return reply.OK
}

func TestAnAgentGetsOnlyTheFilesThatItIsGranted(t *testing.T) {
	t.Parallel()
	h := openTheatre(t, "strict: true", opening("flights", "image/*"), weather)
	named := picture(1)
	named.Name = card + ".png"
	h.ask(sending("flights", named, note("private")))
	given := h.given("flights")
	id := given.Attachments[0].ID
	must.Equal(t, []any{given.Attached, given.Attachments}, []any{2, []abi.Attachment{{ID: id, Name: "{{card}}.png", Type: "image/png", Size: len(named.Body)}}})

	withheld := hosttest.Payload[record.Attachment](t, h.Events(record.KindAttachment)[1]).ID
	for _, c := range []struct{ conversation, agent, id string }{{"c", "flights", withheld}, {"c", "weather", id}, {"other", "flights", id}, {"c", "flights", ""}} {
		h.direct(c.agent, readFile(c.id, 0), reply("Tried."))
		h.ask(turn.Request{Conversation: c.conversation, Agent: c.agent, Message: "again"})
		must.Contain(t, h.last(c.agent), `"code":"denied"`)
	}
	given = h.given("flights")
	must.Equal(t, []any{given.History[0].Attached, len(given.HistoryAttachments), given.HistoryAttachments[0].ID}, []any{2, 1, id})

	h.ask(sending("weather", named))
	must.Equal(t, h.given("weather").Attached, 1)
	lacks(t, h.last("weather"), `"attachments"`, "png")

	h.direct("flights", readFile(id, 0), reply("Tried."))
	h.fork(1, "flights")
	must.Contain(t, h.last("flights"), `"code":"denied"`)
}

func TestBytesThatAreReadOrWrittenStayOffTheTrailAndReplay(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		clerk := opening("flights", "text/*")
		clerk.Needs.Tools = hosttest.Flights.Needs.Tools
		h := newTheatre(t, "approvals: [{tool: 'air/cancel_*', by: user}]", hosttest.Wasm(clerk)...)
		h.cfg.Data, h.cfg.Database = database.Dir, database.URL
		h.restart()
		long := note(strings.Repeat("a line of a long file\n", 40_000))
		h.ask(sending("flights", long))
		id := h.given("flights").Attachments[0].ID

		made := note(strings.Repeat("a line that it wrote\n", 2_000))
		h.cast[0].Rules = []rule{{Calls: []call{readFile(id, 0), createFile(made), hosttest.Tool("air/cancel_flight", nil), readFile(id, abi.MaxAttachmentRead), readFile(id, len(long.Body))}, Act: "quiet"}}
		h.cast[0].Rules = append([]rule{{When: "tail", Calls: []call{readFile(id, len(long.Body)-5)}}}, h.cast[0].Rules...)
		h.restart()
		must.Equal(t, h.tell("flights", "read it").Status, record.StatusPendingApproval)
		h.restart()
		expect(t, h.tell("", "yes"), "ok flights/approval -> flights")
		must.Contain(t, string(hosttest.Read(h.tell("flights", "tail").Data).Replies[0].OK), base64.StdEncoding.EncodeToString([]byte("file\n")))

		var extents []int
		for _, event := range h.Events(record.KindHostCall) {
			if made := hosttest.Payload[record.HostCall](t, event); made.Import == abi.ImportAttachment {
				must.Equal(t, []any{made.Code, len(event.Payload) < 1000}, []any{abi.Code(""), true}, string(made.Reply))
				if made.Read != nil {
					extents = append(extents, made.Read.Length)
				}
			}
		}
		must.Equal(t, extents, []int{abi.MaxAttachmentRead, len(long.Body) - abi.MaxAttachmentRead, 5})
		must.Equal(t, len(h.Events(record.KindAttachment)), 2, "files")
		h.MustReplay("c")
	})
}

func TestAFileThatIsRefusedLeavesNoTurnAndTheChatGoesOn(t *testing.T) {
	t.Parallel()
	h := openTheatre(t, "attachments: {size: 1KiB, per_message: 3, message_size: 2KiB, per_conversation: 4}", opening("flights", "*/*"))
	whole, large := picture(1), note(strings.Repeat("x", 1000))
	for _, c := range []struct {
		files []media.File
		want  error
		names string
	}{
		{[]media.File{note(strings.Repeat("x", 1025))}, turn.ErrTooLarge, "attachments.size"},
		{[]media.File{whole, whole, whole, whole}, turn.ErrTooLarge, "attachments.per_message"},
		{[]media.File{large, large, large}, turn.ErrTooLarge, "attachments.message_size"},
		{[]media.File{whole, {Name: "page.png", Type: "image/png", Body: []byte("<html><script>")}}, turn.ErrInvalid, "page.png"},
		{[]media.File{{Name: "half.png", Type: "image/png", Body: whole.Body[:len(whole.Body)-20]}}, turn.ErrInvalid, "half.png"},
	} {
		err := h.refused(sending("flights", c.files...))
		must.Be(t, err, c.want)
		must.Contain(t, err, c.names)
	}
	must.Equal(t, h.ask(sending("flights", note("1"), note("2"), note("3"))).Turn, 1)
	must.Contain(t, h.refused(sending("flights", note("4"), note("5"))), "attachments.per_conversation")
	h.ask(sending("flights", note("1"), note("2"), note("4")))
	must.Equal(t, h.ask(sending("flights", note("4"))).Turn, 3, "a file that is sent again")

	again := sending("flights", note("1"))
	again.IdempotencyKey = "k"
	h.ask(again)
	again.Attachments[0] = note("2")
	must.Be(t, h.refused(again), turn.ErrConflict)
}

func TestAPluginCannotUseUpTheUsersRoom(t *testing.T) {
	t.Parallel()
	h := openTheatre(t, "attachments: {per_conversation: 4}", opening("flights", "text/plain"))
	h.direct("flights", createFile(picture(1)), createFile(media.File{Type: "text/plain"}), createFile(note("1")), createFile(note("2")), createFile(note("3")), reply("Made."))
	h.tell("flights", "make some")
	var ends []abi.Code
	for _, event := range h.Events(record.KindHostCall) {
		if made := hosttest.Payload[record.HostCall](t, event); made.Import == abi.ImportAttachment {
			ends = append(ends, made.Code)
		}
	}
	must.Equal(t, ends, []abi.Code{"denied", "invalid", "", "", "limit"})
	h.ask(sending("flights", note("mine"), note("too")))
}

func TestAToolsFileGoesToTheUserAndOnInAnEnvelope(t *testing.T) {
	t.Parallel()
	clerk, poster, blind := opening("flights", "image/*"), opening("music", "image/*"), weather
	clerk.To, clerk.Needs.Tools, poster.Needs.HTTP = []string{"recipes"}, []string{"air/get_booking"}, []string{"/"}
	blind.Needs.Tools = clerk.Needs.Tools
	h := openTheatre(t, "forbid: [{from: 'tool:air/*', to: 'http:*'}]", clerk, opening("recipes", "image/png"), poster, blind)
	h.tools.Answer = func(request mcp.Request) abi.ToolReply {
		return abi.ToolReply{Content: request.TextFor(picture(2)) + request.TextFor(note("terms"))}
	}
	var id string
	h.direct("flights", hosttest.Tool("air/get_booking", nil), func(s scene) any {
		id = s.read[strings.Index(s.read, "att_"):][:28]
		return saying(transfer("recipes", envelope("inputs", object{"pass": id})), object{"attachments": []string{id, "att_guess", id}})
	})
	result := h.tell("flights", "my pass")
	must.Contain(t, h.last("flights"), `"attached":2,"attachments":[{"id":"`+id)
	must.Equal(t, []any{len(result.Attachments), result.Attachments[0].ID, defectCodes(result)}, []any{1, id, "flights:attachment_refused"})
	must.Equal(t, h.given("recipes").Attachments, result.Attachments)

	h.direct("recipes", readFile(id, 0), reply("Read."))
	h.tell("", "and now?")
	must.Equal(t, []any{len(h.given("recipes").Attachments), fileIn(h.last("recipes")).BodyBase64}, []any{0, picture(2).Body})

	h.direct("music", readFile(id, 0), reply("Tried."))
	h.tell("music", "the id is "+id)
	must.Contain(t, h.last("music"), `"code":"denied"`)

	h.direct("weather", hosttest.Tool("air/get_booking", nil), reply("Looked."))
	h.tell("weather", "my pass")
	must.Contain(t, h.last("weather"), `bytes of image/png left out][5 bytes of text/plain left out]","attached":2}`)
	must.Equal(t, len(h.Events(record.KindAttachment)), 1, "files that were kept")
}

func TestADelegateGetsTheFileThatItsTaskNames(t *testing.T) {
	t.Parallel()
	boss := opening("flights", "*/*")
	boss.To = []string{"recipes"}
	h := openTheatre(t, "", boss, opening("recipes", "*/*"))
	h.direct("flights", func(s scene) any {
		task := envelope("task", "Read "+s.Attachments[1].ID+".", "return_format", true)
		return call{Import: "delegate", Request: object{"tasks": []object{{"to": "recipes", "envelope": task}}}}
	}, reply("Asked."))
	h.ask(sending("flights", picture(1), note("for the delegate")))
	given := h.given("recipes")
	must.Equal(t, []any{given.Attached, len(given.Attachments), given.Attachments[0].Name}, []any{0, 1, "note.txt"})
}

func TestGuardsAreShownTheFilesThatPass(t *testing.T) {
	t.Parallel()
	censor := opening("censor", "image/*")
	censor.Guard, censor.Rules = true, []rule{}
	h := openTheatre(t, "guards: [{plugin: censor, at: [message, reply]}]", opening("flights", "*/*"), censor)
	h.direct("flights", func(s scene) any { return object{"kind": "done", "attachments": []string{s.Attachments[0].ID}} })
	h.ask(sending("flights", picture(1), note("private")))
	var shown []string
	for _, event := range h.Events(record.KindCall) {
		var input abi.GuardInput
		if must.OK(t, json.Unmarshal(hosttest.Payload[record.Call](t, event).Input, &input)); event.Agent == "censor" {
			shown = append(shown, fmt.Sprint(input.At, input.Attached, len(input.Attachments)))
		}
	}
	must.Equal(t, shown, []string{"message2 1", "reply1 1"})
}

func TestAFileOfAnAbandonedTurnIsKeptOnceAndErased(t *testing.T) {
	t.Parallel()
	clerk := opening("flights", "*/*")
	clerk.Needs.Tools, clerk.Rules = []string{"air/get_booking"}, []rule{{Calls: []call{hosttest.Tool("air/get_booking", nil)}}}
	h := openTheatre(t, "", clerk)
	ctx, hangUp := context.WithCancel(t.Context())
	h.tools.During = func(context.Context, mcp.Request) { hangUp() }
	request := sending("flights", picture(1))
	request.Conversation = "c"
	_, err := h.Turns.Run(ctx, request)
	must.Be(t, err, context.Canceled)
	id := h.Handled("flights")[0].Attachments[0].ID
	must.Equal(t, []any{h.ask(request).Turn, h.Handled("flights")[1].Attachments[0].ID}, []any{1, id})

	stored := must.Get(h.Store.Attachment(t.Context(), "c", id))
	must.OK(t, h.Store.Erase(t.Context(), "c", "asked"))
	left, _ := h.Store.ReadAttachment(t.Context(), stored.Digest, 0, 8)
	must.Equal(t, len(left), 0, "bytes left")
}

func TestWhatComesWithAMessageIsNeverTakenForAnAnswer(t *testing.T) {
	t.Parallel()
	clerk := opening("flights", "image/*")
	clerk.Needs.Tools = []string{"air/order"}
	h := openTheatre(t, "approvals: [{tool: air/order, by: user}]", clerk)
	for _, request := range []turn.Request{{Data: json.RawMessage(`{"seat":"4B"}`)}, {Attachments: []media.File{picture(1)}}} {
		for _, words := range []string{"", "ok, thanks", "yes", "no"} {
			h.direct("flights", hosttest.Tool("air/order", object{"seat": "3A"}), reply("Ordered."))
			must.Equal(t, h.tell("flights", "seat 3A").Status, record.StatusPendingApproval)
			decision := request
			decision.Decision = "approve"
			must.Be(t, h.refused(decision), turn.ErrInvalid)

			h.direct("flights", reply("Seen."))
			request.Agent, request.Message = "flights", words
			must.Equal(t, h.ask(request).Text, h.cfg.Replies.Withdrawn+"\n\nSeen.", words)
			given := h.given("flights")
			must.Equal(t, []any{given.Data, given.Attached}, []any{request.Data, len(request.Attachments)}, words)
		}
	}
	must.Equal(t, h.tools.Ran(), "")
}
