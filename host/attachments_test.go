package host_test

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"io"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host"
	"github.com/baton/baton/host/internal/testkit/must"
)

func picture(name string, width int) host.File {
	var body bytes.Buffer
	_ = png.Encode(&body, image.NewGray(image.Rect(0, 0, width, 1)))
	return host.File{Name: name, Type: "image/png", Body: body.Bytes()}
}

// viewingModel keeps the files that the messages of its latest request named.
type viewingModel struct {
	scriptedModel
	ids   []string
	files []host.File
}

func (m *viewingModel) Complete(ctx context.Context, request host.ModelRequest, onText func(string)) (host.ModelReply, error) {
	m.ids, m.files = nil, nil
	for _, message := range request.Messages {
		for _, id := range message.Attachments {
			m.ids, m.files = append(m.ids, id), append(m.files, request.Files[id])
		}
	}
	for _, message := range request.Messages {
		if message.Role == abi.RoleTool {
			return host.ModelReply{Text: message.Content}, nil
		}
	}
	return m.scriptedModel.Complete(ctx, request, onText)
}

type labelPrinter struct{ label host.File }

func (p labelPrinter) Call(ctx context.Context, _ abi.ToolRequest) (abi.ToolReply, error) {
	return abi.ToolReply{Content: host.Attach(ctx, p.label)}, nil
}

func TestAProgramsToolAttachesAFileAndItsModelIsShownIt(t *testing.T) {
	photo, label := picture("parcel.png", 1), picture("label.png", 2)
	cutShort := label
	cutShort.Body = label.Body[:len(label.Body)-8]
	for name, c := range map[string]struct {
		granted, told string
		attached      host.File
		shown         []host.File
	}{
		"granted":     {"image/*", "[attachment att_", label, []host.File{photo, label}},
		"cut short":   {"image/*", "[a file was left out: ", cutShort, []host.File{photo}},
		"not granted": {"", "bytes of image/png left out]", label, nil},
	} {
		t.Run(name, func(t *testing.T) {
			model := new(viewingModel)
			agents := must.Get(host.Open(t.Context(), host.Options{
				Plugins: plugins, Data: t.TempDir(), Model: model, Tools: labelPrinter{c.attached},
				YAML: "mcp: {shop: {in_process: true}}\ndefaults: {grants: {model: true, tools: [shop/find_order], attachments: [" + c.granted + "]}}",
			}))
			defer agents.Close()
			result := must.Get(agents.Turn(t.Context(), host.Request{Agent: "orders", Message: "where is my order?", Attachments: []host.File{photo}}))
			must.Contain(t, result.Text, c.told)
			must.Equal(t, model.files, c.shown)
			for i, id := range model.ids {
				stored := must.Get(agents.OpenAttachment(t.Context(), result.Conversation, id))
				must.Equal(t, must.Get(io.ReadAll(stored)), c.shown[i].Body)
			}
		})
	}
}
