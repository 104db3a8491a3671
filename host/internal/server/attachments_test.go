package server

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// withFile is a body with one attachment, and a field that has those words.
func withFile(field, words, name, kind, content string) string {
	file := object{"name": name, "type": kind, "data": base64.StdEncoding.EncodeToString([]byte(content))}
	return string(must.Get(json.Marshal(object{field: words, "attachments": []object{file}})))
}

// lastFile is the path of the first attachment of the last message in the conversation c.
func (c client) lastFile() string {
	c.t.Helper()
	turns := bodyOf[view.Transcript](c.get("/v1/conversations/c")).Turns
	return "/v1/conversations/c/attachments/" + turns[len(turns)-1].MessageAttachments[0].ID
}

func TestAFileIsServedToWhoeverMayReadItsConversation(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		a, b := startReplicas(t, database)
		chat, other, staff := a.as(auth.Chat), a.as(auth.Chat), a.as(auth.Staff).at(b)
		var lines strings.Builder
		for n := 0; lines.Len() <= int(a.settings.BodySize); n++ {
			fmt.Fprintln(&lines, "line", n)
		}
		chat.do("POST", turnsOfC, withFile("message", "", "log.txt", "", lines.String())).is(200)
		path := chat.lastFile()
		if chat.at(b).get(path).is(200).body != lines.String() {
			t.Fatal("the file came back changed")
		}
		other.say("others", "hello").is(200)
		other.get(path).is(404)
		other.get(strings.Replace(path, "/c/", "/others/", 1)).is(404)
		staff.get(path).is(404)

		chat.say("c", "a person").is(200)
		staff.get(path).is(200)
		reply := bodyOf[record.Result](staff.do("POST", "/v1/conversations/c/replies", withFile("text", "", "form.txt", "text/plain", "Sign here.")))
		chat.get("/v1/conversations/c/attachments/"+reply.Attachments[0].ID).is(200, "Sign here.")

		chat.do("DELETE", "/v1/conversations/c", "").is(200)
		chat.say("c", "anew").is(200)
		chat.get(path).is(404)
	})
}

func TestAServedFileIsInert(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	const opaque = "application/octet-stream"
	for _, file := range []struct{ name, kind, content, served, disposition string }{
		{"a.html", "text/html", "<html><script>alert(1)</script></html>", opaque, "filename=a.html"},
		{"a.svg", "image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg"></svg>`, opaque, "filename=a.svg"},
		{"a.xml", "application/xml", `<?xml version="1.0"?><a/>`, opaque, "filename=a.xml"},
		{"a.js", "text/javascript", "alert(1)", opaque, "filename=a.js"},
		{"a.css", "text/css", "a { color: red }", opaque, "filename=a.css"},
		{"../.a\"; b\r\n.txt", "", "plain words", "text/plain", `filename="a_; b .txt"`},
		{"é.txt", "", "plain words", "text/plain", "filename*=utf-8''%C3%A9.txt"},
	} {
		s.do("POST", turnsOfC, withFile("message", "hello", file.name, file.kind, file.content)).is(200)
		header := s.get(s.lastFile()).is(200, file.content).header
		for name, want := range map[string]string{
			"Content-Type": file.served, "Content-Disposition": "attachment; " + file.disposition, "X-Content-Type-Options": "nosniff",
			"Cache-Control": "no-store", "Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
		} {
			must.Equal(t, header.Get(name), want)
		}
	}
}

func TestATurnTakesDataAndFilesAndGoesOnAfterBadOnes(t *testing.T) {
	t.Parallel()
	s := start(t, "attachments: {size: 1KiB, per_message: 2}\n")
	clicked := bodyOf[record.Result](s.do("POST", turnsOfC, `{"data":{"seat":"12A"},"attachments":[{"data":"data:text/csv;base64,YSxiCjEsMgo="}]}`))
	seen := hosttest.Read(clicked.Data).Turn
	must.Equal(t, []any{string(seen.Data), seen.Attached}, []any{`{"seat":"12A"}`, 1})
	s.get(turnsOfC).is(200, `"message_data":{"seat":"12A"}`, `"type":"text/csv"`)

	for _, bad := range []struct {
		body   string
		status int
		says   string
	}{
		{withFile("message", "hi", "a.png", "image/png", "words"), 400, "labelled image/png"},
		{withFile("message", "hi", "a.pdf", "application/pdf", "%PDF-1.7\n1 0 obj"), 400, "cut short"},
		{withFile("message", "hi", "a.txt", "", strings.Repeat("x", 2000)), 413, "attachments.size"},
		{`{"message":"hi","attachments":[{"data":"YQ=="},{"data":"Yg=="},{"data":"Yw=="}]}`, 413, "attachments.per_message"},
		{`{"message":"hi","attachments":[{"data":"not base64!"}]}`, 400, "base64"},
		{`{"message":"hi","attachments":[{"data":"https://example.com/a.png"}]}`, 400, "never fetched"},
		{`{"message":"hi","attachments":[{"name":"a.txt"}]}`, 400, "empty"},
		{`{"message":"hi","attachments":[{"content":"YQ=="}]}`, 400, "name, type, data"},
		{`{"message":"hi","attachments":["YQ=="]}`, 400, "attachments cannot be"},
		{`{"decision":"approve","data":1}`, 400, "a turn of its own"},
		{`{"data":null}`, 400, "empty"},
	} {
		s.do("POST", turnsOfC, bad.body).is(bad.status, bad.says)
	}
	s.say("c", "hello").is(200, `"turn":2`)
}
