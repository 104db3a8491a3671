package main

import (
	"github.com/baton/baton/abi"
	baton "github.com/baton/baton/plugins/sdk/go"
)

const most = 750 << 10

func copyParts(t *baton.Turn) (any, error) {
	file := t.Attachments[0]
	whole, err := t.ReadAttachment(file.ID)
	if err != nil {
		return nil, err
	}
	middle, err := t.ReadAttachmentRange(file.ID, 5, 600_000)
	if err != nil {
		return nil, err
	}
	for _, part := range [][]byte{whole[:most], whole[len(whole)-most:], middle} {
		made, err := t.CreateAttachment("part", file.Type, part)
		if err != nil {
			return nil, err
		}
		t.Attach(made.ID)
	}
	t.Share("size", len(whole))
	t.Show(t.Data)
	note, err := t.CreateAttachment("note", "text/plain", []byte("A note."))
	return baton.WithFiles("copied", note), err
}

func handle(t *baton.Turn) baton.Outcome {
	return t.Ask(baton.Prompt{System: "Copy.", Tools: []baton.Tool{
		baton.NewTool("copy", "Copy parts of the file.", "", func(struct{}) (any, error) { return copyParts(t) }),
		t.MCPTool("seat_map", "air/seat_map", func(reply abi.ToolReply) { t.Share("seat", reply.Structured) }),
	}})
}

func init() {
	needs := abi.Needs{
		Model: true, Tools: []string{"air/seat_map"},
		Attachments: []string{"application/octet-stream", "text/plain"}, Share: []string{"size", "seat"},
	}
	baton.Serve(baton.Agent{Identity: abi.Identity{Name: "go", Needs: needs}, Handle: handle})
}

func main() {}
