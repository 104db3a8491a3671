package wire

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
)

// maxInline bounds the files that one answer carries itself. Any more are only linked to.
const maxInline = 4 << 20

// IsPicture reports whether a type is of an image that clients show, and that cannot run as a page.
func IsPicture(kind string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind)
}

// BaseURL is where a caller reaches the server: at server.public_url, or else where this request did.
func BaseURL(public string, r *http.Request) string {
	switch {
	case public != "":
		return strings.TrimRight(public, "/")
	case r.TLS != nil:
		return "https://" + r.Host
	default:
		return "http://" + r.Host
	}
}

// Downloads gives one request's caller the files of an answer. Whose conversation it is has been checked.
type Downloads struct {
	backend Backend
	base    string
	uploads *Uploads
	inlined int
}

// Downloads reads nothing yet.
func (b Backend) Downloads(r *http.Request) *Downloads {
	return &Downloads{backend: b, base: BaseURL(b.Config.Server.PublicURL, r), uploads: UploadsOf(r.Context())}
}

// URL is where the native API serves a file.
func (d *Downloads) URL(conversation string, file abi.Attachment) string {
	return d.base + "/v1/conversations/" + url.PathEscape(conversation) + "/attachments/" + url.PathEscape(file.ID)
}

// Inline returns a file's bytes, or nil if there is no room for them or they cannot be read. The turn is stored by
// now, so its answer must not fail.
func (d *Downloads) Inline(ctx context.Context, conversation string, file abi.Attachment) []byte {
	if d.inlined+file.Size > maxInline || !d.uploads.grow(fileCopies*Encoded(config.Size(file.Size))) {
		return nil
	}
	d.inlined += file.Size
	stored, err := d.backend.Store.Attachment(ctx, conversation, file.ID)
	var body []byte
	if err == nil {
		body, err = d.backend.Store.ReadAttachment(ctx, stored.Digest, 0, stored.Size)
	}
	if err != nil && ctx.Err() == nil {
		d.backend.Log.WarnContext(ctx, "an answer's attachment could not be read, and is only linked to", "error", err)
	}
	return body
}
