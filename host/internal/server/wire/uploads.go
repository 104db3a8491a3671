package wire

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"hash"
	"net/http"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/text/media"
)

// Encoded is the room that files of that size may take in a body: their base64, with an eighth more for the line
// breaks and escapes that some encoders add, and the heads of data URLs.
func Encoded(size config.Size) int64 { return int64(size)*3/2 + 4<<10 }

// Uploads holds the files that a [Lifter] took out of one request's body. It keeps the last ones that fit in one
// message, since what comes before them is a history that the client resends.
//
// The reference to a file is the base64 of its digest. So it is the same whenever the file is sent, and passes
// through a decoder that expects base64.
type Uploads struct {
	limit config.Size
	// memory is the request's, of which it has reserved so much. body is the size of what is not files.
	memory         *ledger.Reservation
	reserved, body int64

	// kept has the oldest first, and held is their size, with the file that is arriving.
	kept []upload
	held int64
	// seen has every reference, kept or not.
	seen map[string]bool

	// These are of the file that is arriving. Its text is dropped once its size is over the limit.
	text   []byte
	size   int64
	digest hash.Hash
}

type upload struct {
	reference string
	text      []byte
}

// NewUploads takes attachments.message_size, and the reservation of the request's memory.
func NewUploads(limit config.Size, memory *ledger.Reservation) *Uploads {
	return &Uploads{limit: limit, memory: memory, reserved: SmallBody, seen: map[string]bool{}, digest: sha256.New()}
}

func (u *Uploads) add(text []byte) {
	u.digest.Write(text)
	if u.size += int64(len(text)); u.size > Encoded(u.limit) {
		u.held, u.text = u.held-int64(len(u.text)), nil
		return
	}
	for u.held += int64(len(text)); u.held > Encoded(u.limit); u.kept = u.kept[1:] {
		u.held, u.kept[0] = u.held-int64(len(u.kept[0].text)), upload{}
	}
	u.text = append(u.text, text...)
}

// seal ends the file that is arriving, and returns its reference. An empty string stays empty.
func (u *Uploads) seal() string {
	if u.size == 0 {
		return ""
	}
	reference := base64.StdEncoding.EncodeToString(u.digest.Sum(nil))
	if u.seen[reference] = true; u.text != nil {
		u.kept = append(u.kept, upload{reference, u.text})
	}
	u.text, u.size = nil, 0
	u.digest.Reset()
	return reference
}

// Attachment is a file as it was sent. Once the body has been read, BodyBase64 is a reference.
type Attachment struct {
	Name       string `json:"name,omitempty"`
	Type       string `json:"type,omitempty"`
	BodyBase64 string `json:"data"`
}

// Open returns the files of one message.
func (u *Uploads) Open(sent ...Attachment) (files []media.File, _ error) {
	size := 0
	for _, attachment := range sent {
		text, err := u.textOf(attachment.BodyBase64)
		if err != nil {
			return nil, err
		}
		file, err := decodeFile(attachment, text)
		if err != nil {
			return nil, err
		}
		if size += len(file.Body); size > int(u.limit) {
			return nil, u.TooLarge()
		}
		files = append(files, file)
	}
	return files, nil
}

// TooLarge is the refusal of a message whose files do not fit.
func (u *Uploads) TooLarge() error {
	return Errorf(http.StatusRequestEntityTooLarge, "too_large", "the attachments of a message may have %s together (attachments.message_size); send smaller ones", u.limit)
}

func (u *Uploads) textOf(reference string) ([]byte, error) {
	if !u.seen[reference] {
		return []byte(reference), nil // It was left in the body, as it is under a key in capitals.
	}
	i := slices.IndexFunc(u.kept, func(kept upload) bool { return kept.reference == reference })
	if i < 0 {
		return nil, u.TooLarge()
	}
	text := u.kept[i].text
	if bytes.IndexByte(text, '\\') < 0 {
		return text, nil
	}
	var unescaped string
	if json.Unmarshal(slices.Concat([]byte{'"'}, text, []byte{'"'}), &unescaped) != nil {
		return nil, Invalid("an attachment is not a JSON string; send its bytes in base64")
	}
	return []byte(unescaped), nil
}

// ErrRemoteFile is the refusal of a file that is named by its address.
var ErrRemoteFile = Errorf(http.StatusBadRequest, "unsupported_content", "an attachment is never fetched from a URL; send its bytes in base64, or as a data: URL")

// decodeFile reads base64, bare or in a data URL, whose type stands in for a missing one.
func decodeFile(sent Attachment, text []byte) (media.File, error) {
	const longestHead = 256
	file := media.File{Name: sent.Name, Type: sent.Type}
	head, _, _ := strings.Cut(string(text[:min(len(text), longestHead)]), ",")
	if scheme, label, isURL := strings.Cut(head, ":"); isURL {
		label, isBase64 := strings.CutSuffix(label, ";base64")
		if !strings.EqualFold(scheme, "data") {
			return file, ErrRemoteFile
		} else if !isBase64 || len(head) == len(text) {
			return file, Invalid("an attachment's data URL must be like data:image/png;base64,BYTES")
		}
		if text = text[len(head)+1:]; file.Type == "" {
			file.Type = label
		}
	}
	encoding := base64.RawStdEncoding
	if bytes.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	var err error
	if file.Body, err = encoding.AppendDecode(nil, bytes.TrimRight(text, "=\r\n")); err != nil {
		return file, Invalid("an attachment is not base64, or was cut short (%v); send it again", err)
	}
	return file, nil
}

type uploadsInContext struct{}

// WithUploads gives a request's files to whatever handles it.
func WithUploads(ctx context.Context, uploads *Uploads) context.Context {
	return context.WithValue(ctx, uploadsInContext{}, uploads)
}

// UploadsOf returns what [WithUploads] set, or else none, with no memory for any.
func UploadsOf(ctx context.Context) *Uploads {
	if uploads, ok := ctx.Value(uploadsInContext{}).(*Uploads); ok {
		return uploads
	}
	return new(Uploads)
}
