package wire

import "github.com/baton/baton/abi"

// DecodeGuardInput reads the input of baton_guard.
func DecodeGuardInput(data []byte, in *abi.GuardInput) error {
	r := &reader{data: data}
	r.fields(func(key string) {
		switch key {
		case "at":
			in.At = r.string()
		case "agent":
			in.Agent = r.string()
		case "text":
			in.Text = r.string()
		case "data":
			in.Data = r.raw()
		case "attached":
			in.Attached = r.int()
		case "attachments":
			in.Attachments = list(r, 2, readAttachment)
		case "envelope":
			in.Envelope = new(abi.Envelope)
			readEnvelope(r, in.Envelope)
		case "to":
			in.To = r.string()
		case "request":
			in.Request = r.raw()
		case "config":
			in.Config = r.raw()
		case "can":
			in.Can = r.strings()
		default:
			r.raw()
		}
	})
	return r.finish()
}
