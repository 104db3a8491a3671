package abi

// Attachment is a reference to a file of the conversation. Its bytes stay in the host.
type Attachment struct {
	// ID is the same for every agent, so it can be passed on in an envelope.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Type is a media type without parameters, such as image/png, which the host has checked against the bytes.
	Type string `json:"type"`
	Size int    `json:"size"`
}

// HistoryAttachment came with the entry of a turn's history whose index is Message.
type HistoryAttachment struct {
	Message int `json:"message"`
	Attachment
}

// The values of [AttachmentRequest.Op].
const (
	AttachmentRead   = "read"
	AttachmentCreate = "create"
)

// MaxAttachmentRead is the most that one read returns, in bytes.
const MaxAttachmentRead = 512 << 10

// AttachmentRequest reads a part of an attachment, or creates one.
type AttachmentRequest struct {
	Op string `json:"op"`

	ID     string `json:"id,omitempty"`
	Offset int    `json:"offset,omitempty"`
	// Length is [MaxAttachmentRead] if it is zero or larger.
	Length int `json:"length,omitempty"`

	Name       string `json:"name,omitempty"`
	Type       string `json:"type,omitempty"`
	BodyBase64 []byte `json:"body_base64,omitempty"`
}

// AttachmentReply describes the attachment. After a read it has the bytes, which are none at the file's end.
type AttachmentReply struct {
	Attachment Attachment `json:"attachment"`
	BodyBase64 []byte     `json:"body_base64,omitempty"`
}
