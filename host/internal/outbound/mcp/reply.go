package mcp

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/text/media"
)

func (s *server) reply(result *mcp.CallToolResult, textFor func(media.File) string) (abi.ToolReply, *abi.Error) {
	if result.NeedsInput() {
		return abi.ToolReply{}, abi.Errorf(abi.CodeUnavailable, "the tool asked its client for more input, which Baton does not give")
	}
	var parts []string
	for _, content := range result.Content {
		parts = append(parts, textOf(content, s.withoutToken(textFor)))
	}
	reply := abi.ToolReply{Content: strings.Join(parts, "\n"), IsError: result.IsError}
	if result.StructuredContent != nil {
		reply.Structured, _ = json.Marshal(result.StructuredContent) // it was decoded from JSON
	}
	switch structured := string(reply.Structured); {
	case strings.TrimSpace(reply.Content) != "":
	case structured != "" && structured != "null":
		reply.Content = structured
	case reply.IsError:
		reply.Content = "the tool failed, and did not say why"
	}
	if max(len(reply.Content), len(reply.Structured)) > maxReply {
		return abi.ToolReply{}, abi.Errorf(abi.CodeLimit, "the tool ran, but its result is larger than %d bytes; ask for less at a time", maxReply)
	}
	reply.Content = s.scrub(reply.Content)
	if reply.Structured = json.RawMessage(s.scrub(string(reply.Structured))); !json.Valid(reply.Structured) {
		reply.Structured = nil
	}
	return reply, nil
}

// withoutToken keeps an echo of the server's token from the agent. A file cannot be edited, so one that has it is left out.
func (s *server) withoutToken(textFor func(media.File) string) func(media.File) string {
	return func(file media.File) string {
		if s.token() == "" {
			return textFor(file)
		}
		if whole := file.Type + "\n" + string(file.Body); s.scrub(whole) != whole {
			return "[a file was left out: it holds the server's token]"
		}
		file.Name = s.scrub(file.Name)
		return textFor(file)
	}
}

// nameOf leaves out a URI's query, which may be a signature that opens the file to anyone.
func nameOf(uri string) string {
	if end := strings.IndexAny(uri, "?#"); end >= 0 {
		uri = uri[:end]
	}
	return uri[strings.LastIndex(uri, "/")+1:]
}

// TextFor gives a file to Attach, and returns what stands for it in the result. It says so when the file is left
// out, lest an image pass for an empty result.
func (r Request) TextFor(file media.File) string {
	if r.Attach != nil {
		if text := r.Attach(file); text != "" {
			return text
		}
	}
	return fmt.Sprintf("[%d bytes of %s left out]", len(file.Body), file.Type)
}

func textOf(content mcp.Content, textFor func(media.File) string) string {
	switch c := content.(type) {
	case *mcp.TextContent:
		return c.Text
	case *mcp.ImageContent:
		return textFor(media.File{Type: c.MIMEType, Body: c.Data})
	case *mcp.AudioContent:
		return textFor(media.File{Type: c.MIMEType, Body: c.Data})
	case *mcp.ResourceLink:
		return c.URI
	case *mcp.EmbeddedResource:
		switch r := c.Resource; {
		case r == nil:
		case len(r.Blob) == 0:
			return r.Text
		case (strings.HasPrefix(r.MIMEType, "text/") || strings.HasSuffix(r.MIMEType, "json")) && utf8.Valid(r.Blob):
			return string(r.Blob)
		default:
			return textFor(media.File{Name: nameOf(r.URI), Type: r.MIMEType, Body: r.Blob})
		}
	}
	return "[content of an unknown kind left out]"
}
