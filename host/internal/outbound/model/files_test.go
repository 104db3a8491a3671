package model

import (
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/media"
)

func TestFilesGoToTheResponsesAPIAsParts(t *testing.T) {
	p := newProvider(t, whole(200, `{"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"Seen."}]}]}`))
	client, _ := newClient(t, config.Model{BaseURL: p.url, API: "responses"})
	reply := complete(t, client, Request{
		Messages: []abi.ChatMessage{{Role: abi.RoleUser, Content: "hello"}, {Role: abi.RoleUser, Content: "look", Attachments: []string{"bag", "fare"}}},
		Files: map[string]media.File{
			"bag":  {Name: "bag.png", Type: "image/png", Body: []byte("png")},
			"fare": {Name: "fare.pdf", Type: "application/pdf", Body: []byte("pdf")},
		},
	}, false)
	must.Equal(t, []string{reply.Message.Content, p.requests[0].URL.Path}, []string{"Seen.", "/v1/responses"})
	must.Equal(t, field(t, p.sent()[0], "input"), `[{"role":"user","content":"hello"},{"role":"user","content":[{"text":"look","type":"input_text"},`+
		`{"detail":"auto","image_url":"data:image/png;base64,cG5n","type":"input_image"},`+
		`{"file_data":"data:application/pdf;base64,cGRm","filename":"fare.pdf","type":"input_file"}]}]`)
}
