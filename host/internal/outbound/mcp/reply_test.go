package mcp

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/media"
)

// filesOf calls a tool, and returns its result's text and the files that were taken from it.
func (f *fixture) filesOf(tool string) (string, []media.File) {
	var files []media.File
	call := request("crm/"+tool, "{}")
	call.Attach = func(file media.File) string {
		files = append(files, file)
		return fmt.Sprint("file ", len(files))
	}
	reply, err := f.Call(f.t.Context(), call)
	if err != nil {
		f.t.Fatal(err)
	}
	return reply.Content, files
}

func giving(t *testing.T, content ...mcp.Content) *fixture {
	server := mcp.NewServer(&mcp.Implementation{Name: "crm", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "give", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: content}, nil
		})
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(listener.Close)
	return open(t, config.MCPServer{URL: listener.URL, TokenEnv: "TOKEN"})
}

func resource(uri, kind, body string) mcp.Content {
	return &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: uri, MIMEType: kind, Blob: []byte(body)}}
}

func TestAToolsImageIsTakenOnEveryTransport(t *testing.T) {
	onEveryTransport(t, func(f *fixture) {
		text, files := f.filesOf("fail")
		must.Equal(f.t, []any{text, files}, []any{"no such customer\nfile 1", []media.File{{Type: "image/png", Body: []byte("png")}}})
	})
}

func TestEachKindOfFileIsTakenInItsPlace(t *testing.T) {
	large := []byte(strings.Repeat("\x89\x00\xff", maxReply))
	text, files := giving(t,
		&mcp.ImageContent{MIMEType: "image/png", Data: large}, &mcp.TextContent{Text: "and"}, &mcp.AudioContent{MIMEType: "audio/wav", Data: []byte("wav")},
		resource("https://air.example.com/passes/ann.pdf?signature=a/b#top", "application/pdf", "pdf"), resource("file:///terms", "text/plain", "the terms"),
	).filesOf("give")
	must.Equal(t, text, "file 1\nand\nfile 2\nfile 3\nthe terms")
	must.Equal(t, files, []media.File{
		{Type: "image/png", Body: large}, {Type: "audio/wav", Body: []byte("wav")}, {Name: "ann.pdf", Type: "application/pdf", Body: []byte("pdf")},
	})
}

func TestNoFileEchoesTheServersToken(t *testing.T) {
	text, files := giving(t,
		resource("file:///request.xml", "application/xml", "<auth>"+testToken+"</auth>"),
		&mcp.ImageContent{MIMEType: "image/png", Data: []byte("\xff" + base64.StdEncoding.EncodeToString([]byte(testToken)))},
		resource("file:///a", "application/"+testToken, "a"),
		resource("file:///"+testToken+".pdf", "application/pdf", "pdf"),
	).filesOf("give")
	must.Equal(t, text, strings.Repeat("[a file was left out: it holds the server's token]\n", 3)+"file 1")
	must.Equal(t, []any{strings.Contains(files[0].Name, testToken), string(files[0].Body)}, []any{false, "pdf"})
}
