package openai

import "io"

// MaxBodyWithAttachments bounds a request before [WithoutAttachments] has been through it.
const MaxBodyWithAttachments = 64 << 20

// partDepth is the nesting of a content part: the body, messages, a message, its content, the part.
const partDepth = 5

// WithoutAttachments empties the images, audio and files in a request's messages as it is read. A chat
// UI resends a refused photo with every later message, and one photo can be more than a body may hold.
func WithoutAttachments(body io.Reader) io.Reader { return &attachmentFilter{body: body} }

// attachmentFilter follows just enough JSON to know whose value a string is. A parser would hold the
// string in memory.
type attachmentFilter struct {
	body                      io.Reader
	depth                     int
	quoted, escaped, dropping bool
	inMessages, attachment    bool
	// word is the start of the latest string.
	word []byte
}

func (f *attachmentFilter) Read(p []byte) (int, error) {
	for {
		n, err := f.body.Read(p)
		kept := 0
		for _, b := range p[:n] {
			if f.keeps(b) {
				p[kept] = b
				kept++
			}
		}
		if kept > 0 || n == 0 || err != nil {
			return kept, err
		}
	}
}

func (f *attachmentFilter) keeps(b byte) bool {
	const longestKey = 16
	if f.quoted {
		if f.quoted = f.escaped || b != '"'; !f.quoted {
			return true
		}
		f.escaped = !f.escaped && b == '\\'
		if len(f.word) < longestKey {
			f.word = append(f.word, b)
		}
		return !f.dropping
	}
	switch b {
	case '"':
		f.quoted, f.dropping, f.attachment, f.word = true, f.attachment, false, f.word[:0]
	case '{', '[':
		f.depth, f.attachment = f.depth+1, false
	case '}', ']':
		f.depth, f.attachment = f.depth-1, false
	case ',':
		f.attachment = false
	case ':':
		if f.depth == 1 {
			f.inMessages = string(f.word) == "messages"
		}
		switch string(f.word) {
		case "url", "image_url", "data", "file_data":
			f.attachment = f.inMessages && f.depth >= partDepth
		}
	}
	return true
}
