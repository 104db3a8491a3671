package prompt

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn/attach"
)

const (
	// maxFileText is how much of a text file a model reads, in bytes.
	maxFileText = 64 << 10
	// maxNamedFiles bounds the ids in the messages that a guest writes.
	maxNamedFiles = 128
)

// Files is the attachments that the asking agent may read.
type Files interface {
	Find(ctx context.Context, id string) (record.Attachment, *abi.Error)
	// Read returns a file's first bytes.
	Read(ctx context.Context, file record.Attachment, length int) ([]byte, *abi.Error)
}

// sayWith adds the user's words, with their data and their files. It notes those that the agent may not read.
func (d *dialogue) sayWith(text string, data json.RawMessage, attached int, readable []abi.Attachment) {
	message := abi.ChatMessage{Role: abi.RoleUser, Content: text}
	if present(data) {
		message.Content, d.quotes = paragraphs(text, quote("data", "application", data)), true
	}
	for _, file := range readable {
		message.Attachments = append(message.Attachments, file.ID)
	}
	if unread := attached - len(readable); unread > 0 {
		message.Content = paragraphs(message.Content, fmt.Sprintf("(Files attached that you cannot open: %d.)", unread))
	}
	d.add(message)
}

// addFiles names each attachment in its message, and adds as many as the model reads and the limits allow, the
// newest first. Text is quoted there. Any other file goes with a user's message, where alone providers take one.
func (q *question) addFiles(ctx context.Context, request *model.Request) *abi.Error {
	batch, seen := attach.Batch{Limits: q.FileLimits}, map[string]bool{}
	var ofTools []string
	for i := len(request.Messages) - 1; i >= 0; i-- {
		message := &request.Messages[i]
		ids := message.Attachments
		message.Attachments = nil
		for _, id := range ids {
			file, refusal := q.Files.Find(ctx, id)
			if refusal != nil {
				return refusal
			}
			named := namedFile{ID: id, Name: file.Name, Type: file.Type}
			switch {
			case seen[id]:
				named.Note = "the same as further on"
			case !q.Reads.Cover(file.Type) || batch.Take(file.Size) != nil:
				named.Note = "you cannot open it"
			default:
				refusal = q.open(ctx, file, &named, request)
			}
			if _, sent := request.Files[id]; refusal != nil {
				return refusal
			} else if sent && !seen[id] {
				message.Attachments = append(message.Attachments, id)
			}
			seen[id], message.Content = true, paragraphs(message.Content, quote("attachment", "file", named))
		}
		if message.Role != abi.RoleTool {
			continue
		}
		ofTools, message.Attachments = append(message.Attachments, ofTools...), nil
		if request.Messages[i-1].Role != abi.RoleTool && ofTools != nil {
			request.Messages, ofTools = afterAnswers(request.Messages, i, ofTools), nil
		}
	}
	return nil
}

type namedFile struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Type string `json:"type"`
	Note string `json:"note,omitempty"`
	Text string `json:"text,omitempty"`
}

func (q *question) open(ctx context.Context, file record.Attachment, named *namedFile, request *model.Request) *abi.Error {
	isText, length := strings.HasPrefix(file.Type, "text/") || file.Type == "application/json", file.Size
	if isText && length > maxFileText {
		length, named.Note = maxFileText, "only its beginning is shown"
	}
	body, refusal := q.Files.Read(ctx, file, length)
	switch {
	case refusal != nil:
	case isText:
		text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), body) // What it cannot read becomes U+FFFD.
		named.Text = string(text)
	case request.Files == nil:
		request.Files = map[string]media.File{}
		fallthrough
	default:
		request.Files[file.ID] = media.File{Name: file.Name, Type: file.Type, Body: body}
	}
	return refusal
}

// afterAnswers puts files in a user's message after the run of tools' answers that starts at first.
func afterAnswers(messages []abi.ChatMessage, first int, ids []string) []abi.ChatMessage {
	end := first
	for end < len(messages) && messages[end].Role == abi.RoleTool {
		end++
	}
	if end == len(messages) || messages[end].Role != abi.RoleUser {
		messages = slices.Insert(messages, end, abi.ChatMessage{Role: abi.RoleUser, Content: "(These files are from the tools, not from the user.)"})
	}
	messages[end].Attachments = slices.Concat(ids, messages[end].Attachments)
	return messages
}

// hasFiles reports whether the model may have read something that the host has not.
func (q *question) hasFiles() bool {
	return len(q.Turn.Attachments)+len(q.Turn.HistoryAttachments) > 0 || q.Judging != nil && len(q.Judging.Attachments) > 0 ||
		slices.ContainsFunc(q.written, func(m abi.ChatMessage) bool { return len(m.Attachments) > 0 })
}

func (q *question) checkFiles() *abi.Error {
	named := 0
	for i, message := range q.written {
		if named += len(message.Attachments); named > maxNamedFiles {
			return abi.Errorf(abi.CodeLimit, "the messages name more than %d attachments: leave out the oldest", maxNamedFiles)
		}
		if len(message.Attachments) > 0 && message.Role != abi.RoleUser && message.Role != abi.RoleTool {
			return abi.Errorf(abi.CodeInvalid, "%s.attachments: only a message of role user or tool may have them", q.path(i))
		}
	}
	return nil
}
