package tools

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/abi"
)

func (s *server) reply(result *mcp.CallToolResult) (abi.ToolReply, *abi.Error) {
	if result.NeedsInput() {
		return abi.ToolReply{}, refuse(abi.CodeUnavailable, "the tool asked its client for more input, which Baton does not give")
	}
	var parts []string
	for _, content := range result.Content {
		parts = append(parts, textOf(content))
	}
	reply := abi.ToolReply{Content: strings.Join(parts, "\n"), IsError: result.IsError}
	if result.StructuredContent != nil {
		reply.Structured, _ = json.Marshal(result.StructuredContent) // it was decoded from JSON
	}
	if len(parts) == 0 {
		reply.Content = string(reply.Structured)
	}
	if max(len(reply.Content), len(reply.Structured)) > maxReply {
		return abi.ToolReply{}, refuse(abi.CodeLimit, "the tool ran, but its result is larger than %d bytes; ask for less at a time", maxReply)
	}
	reply.Content = s.scrub(reply.Content)
	if reply.Structured = json.RawMessage(s.scrub(string(reply.Structured))); !json.Valid(reply.Structured) {
		reply.Structured = nil
	}
	return reply, nil
}

// textOf says so when it leaves something out, lest an image pass for an empty result.
func textOf(content mcp.Content) string {
	leftOut := func(mimeType string, data []byte) string {
		return fmt.Sprintf("[%d bytes of %s left out]", len(data), mimeType)
	}
	switch c := content.(type) {
	case *mcp.TextContent:
		return c.Text
	case *mcp.ImageContent:
		return leftOut(c.MIMEType, c.Data)
	case *mcp.AudioContent:
		return leftOut(c.MIMEType, c.Data)
	case *mcp.ResourceLink:
		return c.URI
	case *mcp.EmbeddedResource:
		if c.Resource != nil && c.Resource.Blob != nil {
			return leftOut(c.Resource.MIMEType, c.Resource.Blob)
		} else if c.Resource != nil {
			return c.Resource.Text
		}
	}
	return "[content of an unknown kind left out]"
}
