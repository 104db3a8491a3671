package wire

import "github.com/baton/baton/abi"

func readAttachment(r *reader, a *abi.Attachment) {
	r.fields(func(key string) { readAttachmentField(r, a, key) })
}

func readHistoryAttachment(r *reader, a *abi.HistoryAttachment) {
	r.fields(func(key string) {
		if key == "message" {
			a.Message = r.int()
			return
		}
		readAttachmentField(r, &a.Attachment, key)
	})
}

func readAttachmentField(r *reader, a *abi.Attachment, key string) {
	switch key {
	case "id":
		a.ID = r.string()
	case "name":
		a.Name = r.string()
	case "type":
		a.Type = r.string()
	case "size":
		a.Size = r.int()
	default:
		r.raw()
	}
}
