package mcp

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn"
)

const (
	// maxWait, in seconds, is less than the minute after which most clients give up on a call.
	maxWait = 50
	// maxTurns is a page. It goes into a model's prompt.
	maxTurns = 20
)

func (c *client) read(ctx context.Context, call toolCall) (*mcp.CallToolResult, error) {
	var given struct {
		Conversation string
		After, Wait  int32
	}
	if err := decode(call, &given); err != nil {
		return nil, err
	} else if given.After < 0 || given.Wait < 0 || given.Wait > maxWait {
		return nil, wire.Invalid("after cannot be negative, and wait takes from 0 to %d seconds", maxWait)
	}
	after := int(given.After)
	first, err := c.conversation(ctx, given.Conversation)
	now := first
	for end := time.Now().Add(time.Duration(given.Wait) * time.Second); err == nil && now.Turns <= after && time.Now().Before(end); {
		var more bool
		if more, err = c.Await(ctx, first.ID, now.Turns, time.Until(end)); !more {
			break
		}
		now, err = c.conversation(ctx, first.ID)
	}
	if err != nil {
		return nil, err
	}
	turns, err := view.Turns(ctx, c.Store, first.ID, after, maxTurns)
	if err != nil {
		return nil, err
	}
	var content []mcp.Content
	note := fmt.Sprintf("There is no turn after %d yet.", after)
	for _, t := range turns {
		if t.Message != "" {
			content = append(content, &mcp.TextContent{Text: fmt.Sprintf("Turn %d, from the user:\n%s", t.Turn, t.Message)})
		}
		content, note, after = append(content, c.labelled(ctx, t.Result)...), next(t.Result), t.Turn
	}
	// An erased id can be taken by another key, so it must still be the same conversation.
	if now, err = c.conversation(ctx, first.ID); err != nil {
		return nil, err
	} else if !bytes.Equal(now.Salt, first.Salt) {
		return nil, turn.ErrNotOwner
	}
	if now.Turns > after {
		note = fmt.Sprintf("There are more turns; call %s with after=%d.", readName, after)
	}
	return &mcp.CallToolResult{
		Content: append(content, &mcp.TextContent{Text: note}), StructuredContent: object{"turns": turns, "last_turn": now.Turns},
	}, nil
}

// labelled is an answer, with its turn and who gave it.
func (c *client) labelled(ctx context.Context, result record.Result) []mcp.Content {
	return c.said(ctx, result, fmt.Sprintf("Turn %d, from %s:\n%s", result.Turn, cmp.Or(result.Agent, "the host"), result.Text))
}

// said is an answer's text, and then its files: themselves if there is room, or else links to them.
func (c *client) said(ctx context.Context, result record.Result, text string) []mcp.Content {
	content := []mcp.Content{&mcp.TextContent{Text: text}}
	for _, file := range result.Attachments {
		url, body := c.downloads.URL(result.Conversation, file), c.downloads.Inline(ctx, result.Conversation, file)
		var one mcp.Content
		switch {
		case body == nil:
			one = &mcp.ResourceLink{URI: url, Name: file.Name, MIMEType: file.Type, Size: new(int64(file.Size))}
		case wire.IsPicture(file.Type):
			one = &mcp.ImageContent{MIMEType: file.Type, Data: body}
		case strings.HasPrefix(file.Type, "audio/"):
			one = &mcp.AudioContent{MIMEType: file.Type, Data: body}
		case strings.HasPrefix(file.Type, "text/") && utf8.Valid(body):
			one = &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: url, MIMEType: file.Type, Text: string(body)}}
		default:
			one = &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: url, MIMEType: file.Type, Blob: body}}
		}
		content = append(content, one)
	}
	return content
}
