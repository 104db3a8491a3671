package openai

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"time"

	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
)

// completion is a whole response, or one chunk of a stream.
type completion struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []choice `json:"choices"`
	// Usage is null, rather than absent, in the other chunks of a stream that ends with it.
	Usage any `json:"usage,omitempty"`
	Baton any `json:"baton,omitempty"`
}

type choice struct {
	Index        int       `json:"index"`
	Message      *answer   `json:"message,omitempty"`
	Delta        *delta    `json:"delta,omitempty"`
	Logprobs     *struct{} `json:"logprobs"`
	FinishReason *string   `json:"finish_reason"`
}

type answer struct {
	Role    string  `json:"role"`
	Content string  `json:"content"`
	Refusal *string `json:"refusal"`
	Images  []image `json:"images,omitempty"`
}

type delta struct {
	Role    string  `json:"role,omitempty"`
	Content *string `json:"content,omitempty"`
	Images  []image `json:"images,omitempty"`
}

// image is no part of OpenAI's protocol, which has no files in an answer, but some chat UIs show it.
type image struct {
	Type     string   `json:"type"`
	ImageURL imageURL `json:"image_url"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
}

// completionWriter is the Chat Completions protocol.
type completionWriter struct {
	*output
	head      completion
	withUsage bool
}

func newCompletionWriter(out *output, body *request) *completionWriter {
	c := &completionWriter{output: out, head: completion{ID: "chatcmpl-" + rand.Text(), Object: "chat.completion", Created: time.Now().Unix(), Model: body.Model}}
	if body.Stream {
		c.withUsage, c.head.Object = body.StreamOptions.IncludeUsage, "chat.completion.chunk"
	}
	if c.withUsage {
		c.head.Usage = (*usage)(nil)
	}
	return c
}

func (c *completionWriter) piece(text string, about progress) {
	var d delta
	if text != "" {
		d.Content = &text
	}
	if about == (progress{}) {
		c.send(choice{Delta: &d}, nil)
	} else {
		c.send(choice{Delta: &d}, about)
	}
}

// send writes a chunk, after the one that gives the role.
func (c *completionWriter) send(one choice, extra any) {
	chunk := c.head
	if !c.begun() {
		chunk.Choices = []choice{{Delta: &delta{Role: roleAssistant, Content: new("")}}}
		_ = c.stream.Send("", chunk)
	}
	chunk.Choices, chunk.Baton = []choice{one}, extra
	_ = c.stream.Send("", chunk)
}

func (c *completionWriter) images(ctx context.Context, links []link) (images []image) {
	for _, l := range links {
		if !wire.IsPicture(l.file.Type) {
			continue
		}
		if body := c.downloads.Inline(ctx, l.conversation, l.file); body != nil {
			images = append(images, image{"image_url", imageURL{"data:" + l.file.Type + ";base64," + base64.StdEncoding.EncodeToString(body)}})
		}
	}
	return images
}

func (c *completionWriter) finish(ctx context.Context, end ending) {
	last := c.head
	var extra any
	last.Usage = usage{}
	reason := "stop"
	if result := end.details; result != nil {
		if result.Status == record.StatusBlocked {
			reason = "content_filter"
		} else if result.CutOff() {
			reason = "length"
		}
		in, out := result.Usage.TokensIn, result.Usage.TokensOut
		last.Usage, extra = usage{Prompt: in, Completion: out, Total: in + out}, result
	}
	images := c.images(ctx, end.links)
	if c.stream == nil {
		last.Choices = []choice{{Message: &answer{Role: roleAssistant, Content: end.text, Images: images}, FinishReason: &reason}}
		last.Baton = extra
		wire.WriteJSON(c.w, http.StatusOK, last)
		return
	}
	if images != nil {
		c.send(choice{Delta: &delta{Images: images}}, nil)
	}
	c.send(choice{Delta: &delta{}, FinishReason: &reason}, extra)
	if c.withUsage {
		last.Choices = []choice{}
		_ = c.stream.Send("", last)
	}
	_ = c.stream.SendText("", "[DONE]")
}

// interrupt gives no finish reason.
func (c *completionWriter) interrupt(body errorBody) { _ = c.stream.Send("", body) }
