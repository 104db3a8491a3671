package polyglot

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/host/internal/devkit/toolchain"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn"
)

// TestAttachments runs one agent, written in each language in testdata/files, under the default limits.
// Its model calls an MCP tool, and then a tool that copies parts of the user's file.
func TestAttachments(t *testing.T) {
	needToolchains(t)
	sources, tools := readFiles(t, filepath.Join("testdata", "files")), seatMapServer(t)
	for language, files := range map[toolchain.Language]map[string]string{
		toolchain.Go:             {"main.go": sources["main.go"]},
		toolchain.Rust:           {"src/lib.rs": sources["lib.rs"]},
		toolchain.AssemblyScript: {"assembly/index.ts": sources["assembly.ts"]},
		toolchain.TypeScript:     {"src/index.ts": sources["index.ts"]},
		toolchain.Python:         {"main.py": sources["main.py"]},
	} {
		t.Run(string(language), func(t *testing.T) {
			agent, plugins, model := string(language), t.TempDir(), modeltest.New(t, copyingModel)
			build(t, newProject(t, language, files), filepath.Join(plugins, agent+".wasm"))
			settings := fmt.Sprintf(`
model: {base_url: %q, name: any}
mcp: {air: {url: %q}}
agents: {%s: {grants: {model: true, tools: [air/seat_map], attachments: ["*/*"], share: [size, seat]}}}`, model.URL, tools, agent)
			onEachEngine(t, plugins, settings, func(t *testing.T, host *hosttest.Host) {
				for _, size := range []int{1_000_000, 10 << 20} {
					copiesParts(t, host, agent, size)
					showsTheModel(t, model.Requests()[model.Calls()-1])
				}
				host.MustReplay("1000000")
			})
		})
	}
}

func copyingModel(request modeltest.Request) modeltest.Response {
	var answers []string
	for _, message := range request.Messages {
		if message.Role == "tool" {
			answers = append(answers, message.Content)
		}
	}
	if len(answers) == 0 {
		return modeltest.Call("seat_map", `{"flight":"BA7"}`).And("copy", "{}")
	}
	return modeltest.Text(strings.Join(answers, "\n"))
}

// seatMapServer answers with a file that the agents need, and one that they do not.
func seatMapServer(t *testing.T) string {
	type flight struct {
		Flight string `json:"flight"`
	}
	var picture bytes.Buffer
	must.OK(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1))))
	server := mcp.NewServer(&mcp.Implementation{Name: "air"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "seat_map", Description: "Shows the free seats."},
		func(_ context.Context, _ *mcp.CallToolRequest, in flight) (*mcp.CallToolResult, flight, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{
				&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "air:map", MIMEType: "application/octet-stream", Blob: []byte{0, 0xff}}},
				&mcp.ImageContent{MIMEType: "image/png", Data: picture.Bytes()},
			}}, in, nil
		})
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(listener.Close)
	return listener.URL
}

func copiesParts(t *testing.T, host *hosttest.Host, agent string, size int) {
	const most, click = 750 << 10, `{"seat":"2A"}`
	content, conversation := make([]byte, size), fmt.Sprint(size)
	must.Get(rand.NewChaCha8([32]byte{}).Read(content))
	got := host.Run(turn.Request{
		Conversation: conversation, Agent: agent, Message: "copy this", Data: json.RawMessage(click),
		Attachments: []media.File{{Name: "noise", Type: "application/octet-stream", Body: content}},
	})
	parts := [][]byte{content[:most], content[size-most:], content[5:600_005]}
	if len(got.Attachments) != len(parts) || string(got.Data) != click || len(got.Defects) > 0 {
		t.Fatalf("for %d bytes got %+v", size, got)
	}
	for i, file := range got.Attachments {
		stored := must.Get(host.Store.Attachment(t.Context(), conversation, file.ID))
		if !bytes.Equal(must.Get(host.Store.ReadAttachment(t.Context(), stored.Digest, 0, file.Size)), parts[i]) {
			t.Errorf("part %d of %d bytes differs", i, size)
		}
	}
	facts := map[string]string{}
	for _, event := range host.Events(record.KindFact) {
		fact := hosttest.Payload[record.Sharing](t, event)
		facts[fact.Key] = string(fact.Value)
	}
	must.Equal(t, facts, map[string]string{"size": fmt.Sprint(size), "seat": `{"flight":"BA7"}`})
}

func showsTheModel(t *testing.T, request modeltest.Request) {
	offered, seatMap, copied := must.Get(json.Marshal(request.Tools)), request.Messages[len(request.Messages)-2], request.Last()
	for text, parts := range map[string][]string{
		string(offered): {"Shows the free seats.", `"required":["flight"]`},
		seatMap.Content: {`<quoted kind="attachment"`, "may not read: 1]"},
		copied.Content:  {"copied", "A note."},
	} {
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("the model did not get %s in %s", part, text)
			}
		}
	}
}
