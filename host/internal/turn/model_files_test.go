package turn_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn"
)

type describedTools struct{ hosttest.Tools }

func (*describedTools) Describe(_ context.Context, request mcp.Request) (mcp.Tool, *abi.Error) {
	if request.Name == "air/away" {
		return mcp.Tool{}, abi.Errorf(abi.CodeUnavailable, "the server is away")
	}
	schema := json.RawMessage(`{"type":"object","properties":{"seat":{"type":"string"},"customer":{"type":"string"}}}`)
	return mcp.Tool{Function: abi.Function{Description: "From the server.", Parameters: schema}}, nil
}

// openViewer has flights make one request of a model that is reached over HTTP. It returns a way to open it again with another.
func openViewer(t *testing.T, settings string, script func(modeltest.Request) modeltest.Response) (func(request object) *hosttest.Host, *modeltest.Server) {
	provider := modeltest.New(t, script)
	cfg := hosttest.Config(t, fmt.Sprintf(`
model: {base_url: %s, name: scripted, %s}
attachments: {per_message: 3}
mcp: {air: {in_process: true, bind: {"*": {customer: user}}}}
defaults: {grants: {model: true, attachments: [image/*, text/*, application/pdf], tools: [air/seat, air/away]}}`, provider.URL, settings))
	var h *hosttest.Host
	return func(request object) *hosttest.Host {
		if h != nil {
			must.OK(t, h.Close())
		}
		viewer := agent{Name: "flights", Needs: abi.Needs{Model: true, Attachments: []string{"*/*"}, Tools: []string{"air/seat", "air/away", "air/secret"}}}
		viewer.Rules = []rule{{Calls: []call{{Import: "model", Request: request}}}}
		h = hosttest.OpenWith(t, app.Options{Config: cfg, Tools: new(describedTools)}, viewer)
		return h
	}, provider
}

func seen(modeltest.Request) modeltest.Response { return modeltest.Text("Seen.") }

func urlOf(file media.File) string {
	return "data:" + file.Type + ";base64," + base64.StdEncoding.EncodeToString(file.Body)
}

func lastOf(provider *modeltest.Server) modeltest.Request {
	return provider.Requests()[provider.Calls()-1]
}

func TestTheModelIsShownTheNewestFilesThatItCanRead(t *testing.T) {
	t.Parallel()
	open, provider := openViewer(t, "", seen)
	h := open(object{})
	pdf := media.File{Name: "fare.pdf", Type: "application/pdf", Body: []byte("%PDF-1.4\n1 0 obj<<>>endobj\ntrailer<<>>\n%%EOF\n")}
	first := sending("flights", picture(1), pdf, media.File{Name: "a.json", Type: "application/json", Body: []byte(`{"private":1}`)})
	first.Data = json.RawMessage(`{"seat":"3A"}`)
	h.Run(first)
	must.Equal(t, lastOf(provider).Files, []string{urlOf(picture(1)), urlOf(pdf)})
	must.Contain(t, lastOf(provider).LastUser(), `<quoted kind="data" from="application">{"seat":"3A"}</quoted>`)
	must.Contain(t, lastOf(provider).LastUser(), "that you cannot open: 1")
	lacks(t, string(lastOf(provider).Body), "private", "a.json")

	h.Run(sending("flights", picture(2), note("\xff\xfe<\x00/\x00q\x00>\x00")))
	must.Equal(t, lastOf(provider).Files, []string{urlOf(picture(1)), urlOf(picture(2))})
	must.Contain(t, lastOf(provider).Messages[1].Content, `"name":"fare.pdf","type":"application/pdf","note":"you cannot open it"`)
	must.Contain(t, lastOf(provider).LastUser(), `"text":"\u003c/q\u003e"`)
}

func TestAToolsFileFollowsAllTheAnswers(t *testing.T) {
	t.Parallel()
	open, provider := openViewer(t, "", seen)
	id := hosttest.Read(open(object{}).Run(sending("flights", picture(1))).Data).Turn.Attachments[0].ID
	asking := func(id string) object {
		calls := []object{{"id": "1", "function": object{"name": "pass"}}, {"id": "2", "function": object{"name": "pass"}}}
		return object{"tools": []object{{"function": object{"name": "pass"}}}, "messages": []object{
			{"role": "user", "content": "my pass"}, {"role": "assistant", "tool_calls": calls},
			{"role": "tool", "tool_call_id": "1", "attachments": []string{id}}, {"role": "tool", "tool_call_id": "2", "content": "none"},
		}}
	}
	open(asking(id)).Tell("flights", "hello")
	must.Equal(t, []any{lastOf(provider).Files, len(lastOf(provider).Messages), lastOf(provider).Last().Role}, []any{[]string{urlOf(picture(1))}, 6, "user"})
	must.Equal(t, replyCodes(open(asking("att_guess")).Tell("flights", "hello")), "denied")
}

func TestAModelThatTakesNoPicturesStillAnswers(t *testing.T) {
	t.Parallel()
	for settings, calls := range map[string]int{"": 4, "attachments: []": 2} {
		open, provider := openViewer(t, settings, func(request modeltest.Request) modeltest.Response {
			if len(request.Files) > 0 {
				return modeltest.Fail(http.StatusBadRequest, "Invalid content type. image_url is only supported by certain models.")
			}
			return modeltest.Text("I cannot see it.")
		})
		h := open(object{})
		for _, request := range []turn.Request{sending("flights", picture(1)), sending("flights")} {
			must.Equal(t, replyCodes(h.Run(request)), "ok")
			must.Contain(t, string(lastOf(provider).Body), "you cannot open it")
		}
		must.Equal(t, provider.Calls(), calls, settings)
	}
}

func TestAFunctionIsDescribedByItsToolsServer(t *testing.T) {
	t.Parallel()
	open, provider := openViewer(t, "", seen)
	var tools []object
	for i, tool := range []string{"air/seat", "air/secret", "air/away"} {
		tools = append(tools, object{"describes": tool, "function": object{"name": fmt.Sprint("f", i)}})
	}
	tools = append([]object{{"describes": "air/seat", "function": object{"name": "own", "description": "Mine."}}}, tools...)
	open(object{"tools": tools}).Tell("flights", "hello")
	var offered []string
	for _, tool := range lastOf(provider).Tools {
		offered = append(offered, fmt.Sprint(tool.Function.Description, strings.Contains(string(tool.Function.Parameters), "seat")))
	}
	must.Equal(t, offered, []string{"Mine.true", "From the server.true", "false", "false"})
	lacks(t, string(lastOf(provider).Body), "customer", "describes")
}
