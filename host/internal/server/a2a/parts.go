package a2a

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn"
)

// Files are the paths of the files in a request.
var Files = []string{"params.message.parts.raw"}

// readParts puts a message's text, data and files in a request.
func (p *peer) readParts(ctx context.Context, parts a2a.ContentParts, request *turn.Request) error {
	var texts []string
	var files []wire.Attachment
	for i, part := range parts {
		if part == nil {
			return fail(a2a.ErrInvalidParams, "parts[%d] is null", i)
		}
		switch content := part.Content.(type) {
		case a2a.Text:
			texts = append(texts, string(content))
		case a2a.Raw: // The library has decoded the file's reference.
			files = append(files, wire.Attachment{Name: part.Filename, Type: part.MediaType, BodyBase64: base64.StdEncoding.EncodeToString(content)})
		case a2a.Data:
			if request.Data != nil {
				return fail(a2a.ErrInvalidParams, "parts[%d] is a second data part; put all the data in one", i)
			}
			request.Data, _ = record.Encode(content.Value) // It was decoded from JSON.
		default:
			return fail(a2a.ErrUnsupportedContentType, "parts[%d] is a URL, which is never fetched; send the file's bytes as raw", i)
		}
	}
	var err error
	request.Message = strings.Join(texts, "\n")
	request.Attachments, err = wire.UploadsOf(ctx).Open(files...)
	return p.explain(ctx, err)
}

// partsOf names each file by its URL, since a task is sent whole each time that it is read.
func (t *task) partsOf(text string, data json.RawMessage, files []abi.Attachment) []*a2a.Part {
	parts := []*a2a.Part{a2a.NewTextPart(text)}
	if len(data) > 0 && string(data) != "null" {
		parts = append(parts, &a2a.Part{Content: a2a.Data{Value: data}, MediaType: dataType})
	}
	for _, file := range files {
		parts = append(parts, &a2a.Part{Content: a2a.URL(t.downloads.URL(t.ContextID, file)), Filename: file.Name, MediaType: file.Type})
	}
	return parts
}

func (t *task) answerOf(result record.Result) []*a2a.Part {
	return t.partsOf(result.Text, result.Data, result.Attachments)
}
