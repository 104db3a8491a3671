//go:build !wasip1

package baton_test

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

func hostWithFiles(t *testing.T, handle func(*baton.Turn) baton.Outcome) *batontest.Host {
	identity := abi.Identity{Name: "desk", Needs: abi.Needs{Share: []string{"booking", "seat"}}}
	host := batontest.New(t, baton.Agent{Identity: identity, Handle: handle})
	host.Files = batontest.Files{}
	return host
}

func expectJSON(t *testing.T, got any, want string) {
	t.Helper()
	if data, err := json.Marshal(got); err != nil || !reflect.DeepEqual(batontest.Decode[any](t, data), batontest.Decode[any](t, []byte(want))) {
		t.Errorf("got  %s, %v\nwant %s", data, err, want)
	}
}

func TestAFileIsReadInPartsAndStaysInTheHistory(t *testing.T) {
	content := bytes.Repeat([]byte("seven\x00\xff"), 170_000)
	host := hostWithFiles(t, func(t *baton.Turn) baton.Outcome {
		var seat string
		if err := t.ReadData(&seat); err != nil || t.Attached == 0 {
			return baton.Replyf("%v %q %d %s", err, seat, t.History[0].Attached, t.HistoryAttachments[0].Name)
		}
		got, err := t.ReadAttachment(t.Attachments[0].ID)
		return baton.Replyf("%v %s %t", err, seat, bytes.Equal(got, content))
	})
	expect(t, host.Send("this", "2A", host.Files.Add("a.bin", "application/octet-stream", content)), abi.KindReply, "<nil> 2A true")
	expectJSON(t, host.Calls, `["attachment","attachment","attachment"]`)
	expect(t, host.Say("again"), abi.KindReply, `<nil> "" 1 a.bin`)
}

func TestWhatAToolNotesGoesOnTheOutcome(t *testing.T) {
	for _, ending := range []baton.Outcome{baton.Reply("Booked."), baton.Done("Booked."), baton.Transfer(abi.TargetRouter, nil)} {
		host := hostWithFiles(t, func(t *baton.Turn) baton.Outcome {
			pass := baton.NewTool("pass", "", "", func(struct{}) (any, error) {
				file, err := t.CreateAttachment("pass.txt", "text/plain", []byte("Gate 4"))
				t.Attach(file.ID)
				t.Show(map[string]string{"widget": "seats"})
				return baton.WithFiles("made", file), err
			})
			book := t.MCPTool("book", "air/book", func(reply abi.ToolReply) { t.Share("booking", reply.Content) })
			return t.Ask(baton.Prompt{Tools: []baton.Tool{book, pass}})
		})
		host.Tool = func(abi.ToolRequest) (abi.ToolReply, error) { return abi.ToolReply{Content: "LL0EZ6"}, nil }
		requests := record(host, batontest.Calls("book", "[]"), batontest.Calls("book", ""), batontest.Calls("pass", ""), abi.ModelReply{Outcome: &ending})
		got := host.Say("book it")
		expect(t, got, ending.Kind, ending.Text)
		expectJSON(t, []any{got.Share, got.Data, got.Attachments}, `[{"booking":"LL0EZ6"},{"widget":"seats"},["file-1"]]`)
		expectJSON(t, []any{host.Turn.Context, host.Turn.SharedBy, string(host.Files["file-1"].Content)}, `[{"booking":"LL0EZ6"},{"booking":"desk"},"Gate 4"]`)
		exchange := (*requests)[3].Append
		expectJSON(t, exchange[5], `{"role":"tool","tool_call_id":"call-pass","content":"made","attachments":["file-1"]}`)
		if !strings.HasPrefix(exchange[1].Content, "error: read the arguments") {
			t.Errorf("a list of arguments got %q", exchange[1].Content)
		}
	}
}

func TestTheOutcomeHasTheLastWord(t *testing.T) {
	host := hostWithFiles(t, func(t *baton.Turn) baton.Outcome {
		t.Share("booking", "old")
		t.Share("seat", "2A")
		t.Attach("a")
		t.Show(1)
		switch t.Message {
		case "large":
			_, err := t.CreateAttachment("a", "text/plain", make([]byte, 768_001))
			return baton.Fail(err)
		case "NaN":
			t.Share("seat", math.NaN())
		}
		o := baton.WithData(baton.Reply("ok"), 0)
		o.Share, o.Attachments = map[string]json.RawMessage{"booking": nil}, []string{"b", "a"}
		return o
	})
	host.Turn.Context = map[string]json.RawMessage{"booking": []byte(`"B"`), "seat": []byte(`"mine"`)}
	host.Turn.SharedBy = map[string]string{"booking": "other"}
	expectJSON(t, host.Say("large"), `{"kind":"error","message":"limit: the file has 768001 bytes, and a plugin can create one of 768000 at most"}`)
	expect(t, host.Say("NaN"), abi.KindError, "write the fact seat")
	expectJSON(t, host.Say("hi"), `{"kind":"reply","text":"ok","data":0,"share":{"booking":null,"seat":"2A"},"attachments":["a","b"]}`)
	expectJSON(t, []any{host.Turn.Context, host.Turn.SharedBy}, `[{"seat":"mine"},{}]`)
}
