package calls

import (
	"fmt"
	"math"

	"github.com/baton/baton/abi"
)

// maxCreate is what fits one request as base64. The host would end the call for a larger request.
const maxCreate = 750 << 10

// ReadAttachment reads a whole file.
func (h Host) ReadAttachment(id string) ([]byte, error) {
	return h.ReadAttachmentRange(id, 0, math.MaxInt)
}

// ReadAttachmentRange reads length bytes of a file from offset, or fewer at its end.
func (h Host) ReadAttachmentRange(id string, offset, length int) (content []byte, err error) {
	if offset < 0 || length < 0 {
		return nil, fmt.Errorf("cannot read with the offset %d and the length %d; neither may be negative", offset, length)
	}
	for len(content) < length {
		reply, err := Call[abi.AttachmentReply](h.imports.Attachment, abi.AttachmentRequest{
			Op: abi.AttachmentRead, ID: id, Offset: offset + len(content), Length: min(length-len(content), abi.MaxAttachmentRead),
		})
		if err != nil {
			return nil, err
		}
		rest := reply.Attachment.Size - offset
		if content == nil {
			content = make([]byte, 0, max(0, min(length, rest)))
		}
		if content = append(content, reply.BodyBase64...); len(reply.BodyBase64) == 0 || len(content) >= rest {
			break
		}
	}
	return content, nil
}

// CreateAttachment makes a file.
func (h Host) CreateAttachment(name, mediaType string, content []byte) (abi.Attachment, error) {
	if len(content) > maxCreate {
		message := fmt.Sprintf("the file has %d bytes, and a plugin can create one of %d at most", len(content), maxCreate)
		return abi.Attachment{}, &abi.Error{Code: abi.CodeLimit, Message: message}
	}
	request := abi.AttachmentRequest{Op: abi.AttachmentCreate, Name: name, Type: mediaType, BodyBase64: content}
	reply, err := Call[abi.AttachmentReply](h.imports.Attachment, request)
	return reply.Attachment, err
}
