package server

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/text/media"
)

func init() {
	mount(route{method: http.MethodGet, path: "/v1/conversations/{id}/attachments/{attachment}", roles: followers, confined: true, handle: (*Server).serveAttachment})
}

// attachment is a file as the native routes take it.
type attachment struct {
	Name       string `json:"name"`
	Type       string `json:"type"`
	BodyBase64 string `json:"data"`
}

// withAttachments is for a route whose body has the field `attachments`, which [call.files] opens.
var withAttachments = fileFields{paths: []string{"attachments.data"}}

// files returns the attachments that were sent, whose memory is reserved until the handler returns.
func (c *call) files(sent []attachment) ([]media.File, error) {
	uploads := make([]wire.Attachment, len(sent))
	for i, one := range sent {
		uploads[i] = wire.Attachment(one)
	}
	return wire.UploadsOf(c.ctx).Open(uploads...)
}

// inertTypes are served under their own names, with audio and video. No browser reads one as a page, a script or a
// style sheet. A list of the dangerous ones would miss the next.
var inertTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/avif", "application/pdf", "application/json", "text/plain", "text/csv"}

func servedType(kind string) string {
	playable := (strings.HasPrefix(kind, "audio/") || strings.HasPrefix(kind, "video/")) && !strings.Contains(kind, "+")
	if playable || slices.Contains(inertTypes, kind) {
		return kind
	}
	return "application/octet-stream"
}

func (s *Server) serveAttachment(c *call) error {
	var file *view.File
	_, err := s.within(c, func(id string) (err error) {
		file, err = view.OpenAttachment(c.ctx, s.store, id, c.param("attachment"))
		return err
	})
	if err != nil {
		return err
	}
	header := c.response.Header()
	header.Set("Content-Type", servedType(file.Type))
	header.Set("Content-Length", strconv.Itoa(file.Size))
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.SafeName()}))
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'; frame-ancestors 'none'")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	// The status goes first, so that a failure cannot be sent under these headers.
	c.response.WriteHeader(http.StatusOK)
	if _, err := io.Copy(&c.response, file); err != nil {
		return errors.Join(errCutShort, err)
	}
	return nil
}
