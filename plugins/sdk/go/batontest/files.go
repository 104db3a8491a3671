//go:build !wasip1

package batontest

import (
	"cmp"
	"fmt"

	"github.com/baton/baton/abi"
)

// File is an attachment with its bytes.
type File struct {
	abi.Attachment
	Content []byte
}

// Files holds the files of a conversation by their ids.
type Files map[string]File

// Add stores a file, for [Host.Send], a guard's input or a scripted tool's reply.
func (f Files) Add(name, mediaType string, content []byte) abi.Attachment {
	file := abi.Attachment{ID: fmt.Sprintf("file-%d", len(f)+1), Name: name, Type: mediaType, Size: len(content)}
	f[file.ID] = File{file, content}
	return file
}

func (f Files) serve(request abi.AttachmentRequest) (abi.AttachmentReply, error) {
	if request.Op == abi.AttachmentCreate {
		return abi.AttachmentReply{Attachment: f.Add(request.Name, request.Type, request.BodyBase64)}, nil
	}
	file, found := f[request.ID]
	if !found {
		return abi.AttachmentReply{}, &abi.Error{Code: abi.CodeDenied, Message: "the test's Host has no file " + request.ID}
	}
	rest := file.Content[min(request.Offset, len(file.Content)):]
	length := min(cmp.Or(request.Length, abi.MaxAttachmentRead), abi.MaxAttachmentRead, len(rest))
	return abi.AttachmentReply{Attachment: file.Attachment, BodyBase64: rest[:length]}, nil
}
