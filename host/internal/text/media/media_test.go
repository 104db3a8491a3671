package media_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"image"
	"image/color/palette"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/media"
)

const docxType = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

func noise(n int) string {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(b)
	return string(b)
}

func picture(encode func(*bytes.Buffer, *image.Paletted) error) string {
	img := image.NewPaletted(image.Rect(0, 0, 24, 24), palette.Plan9)
	copy(img.Pix, noise(len(img.Pix)))
	var out bytes.Buffer
	if err := encode(&out, img); err != nil {
		panic(err)
	}
	return out.String()
}

func archive(files ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for pair := range slices.Chunk(files, 2) {
		must.Get(must.Get(w.CreateHeader(&zip.FileHeader{Name: pair[0]})).Write([]byte(pair[1])))
	}
	w.Close()
	return out.String()
}

func withSegment(picture, segment string) string {
	return picture[:2] + "\xff\xe1" + string(binary.BigEndian.AppendUint16(nil, uint16(len(segment)+2))) + segment + picture[2:]
}

var (
	aPNG  = picture(func(w *bytes.Buffer, img *image.Paletted) error { return png.Encode(w, img) })
	aJPEG = picture(func(w *bytes.Buffer, img *image.Paletted) error { return jpeg.Encode(w, img, nil) })
	aGIF  = picture(func(w *bytes.Buffer, img *image.Paletted) error {
		return gif.EncodeAll(w, &gif.GIF{Image: []*image.Paletted{img, img}, Delay: []int{1, 1}})
	})
	aWebP  = "RIFF\x2c\x00\x00\x00WEBPVP8L\x20\x00\x00\x00" + noise(32)
	aPDF   = "%PDF-1.4\n1 0 obj\n<</Type/Catalog>>\nendobj\ntrailer\n<</Root 1 0 R>>\nstartxref\n0\n%%EOF"
	aDocx  = archive("[Content_Types].xml", "<Types/>", "word/document.xml", "<document/>", "word/embedded.zip", archive("a", "b"))
	anMP4  = "\x00\x00\x00\x18ftypisom\x00\x00\x00\x00isomiso2" + noise(40)
	anHEIC = "\x00\x00\x00\x18ftypheic\x00\x00\x00\x00mif1heic" + noise(40)
	anEXE  = "MZ\x90\x00" + strings.Repeat("\x00", 56) + "\x40\x00\x00\x00PE\x00\x00" + noise(100)
)

var accepted = []struct{ label, body, want string }{
	{"", aPNG, "image/png"},
	{"application/octet-stream", aPDF, "application/pdf"},
	{"png", aPNG, "image/png"},
	{"image/*", aGIF, "image/gif"},
	{"image/jpg", aJPEG, "image/jpeg"},
	{` Image/WebP; name="a;b"`, aWebP, "image/webp"},
	{"image/jpeg", withSegment(aJPEG, "Exif\x00\x00"+aJPEG) + anMP4, "image/jpeg"},
	{"image/jpeg", withSegment(aJPEG, "made from %PDF-1.4"), "image/jpeg"},
	{"image/heif", anHEIC, "image/heic"},
	{"image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg"/>`, "image/svg+xml"},
	{"application/x-pdf", "\r\n\xef\xbb\xbfnotice\n" + aPDF + "\r\n<!-- served -->" + strings.Repeat("\x00", 9000), "application/pdf"},
	{"application/vnd.ms-excel", "name;seat\r\nZo\xeb;12A\r\n", "text/csv"},
	{"application/msword", `{\rtf1\ansi hello}`, "text/rtf"},
	{"text/markdown; charset=UTF-8", "<p>Title</p>\n\nA PDF starts with %PDF-1.7.", "text/markdown"},
	{"text/plain", `{"a": 1}`, "text/plain"},
	{"application/json", "\xef\xbb\xbf42", "application/json"},
	{"application/xml", "<a/>", "application/xml"},
	{"text/csv", "\xff\xfea\x00,\x00\x3d\xd8\x00\xde\n\x00", "text/csv"},
	{"", "\x00h\x00i\x00\n", "text/plain"},
	{"", "GIF89a is a format, and MZ another", "text/plain"},
	{"text/plain", "\x1b[31merror\x1b[0m\n\x1a", "text/plain"},
	{"", aDocx, docxType},
	{docxType, archive("padding", noise(5000), "word/document.xml", "<document/>"), docxType},
	{"application/x-zip-compressed", aDocx, "application/zip"},
	{"application/vnd.apple.pages", archive("Index/Document.iwa", "x"), "application/vnd.apple.pages"},
	{"application/x-seat-map", noise(300), "application/x-seat-map"},
	{"audio/mp4", anMP4, "audio/mp4"},
	{"audio/webm;codecs=opus", "\x1a\x45\xdf\xa3\x9f\x42\x86\x81\x01\x42\x82\x84webm" + noise(40), "audio/webm"},
	// Nothing shows that these are pictures or text, so no grant of those covers them.
	{"image/x-new", noise(300), "application/octet-stream"},
	{"", strings.Repeat("text ", 1000) + anEXE, "application/octet-stream"},
}

func TestFilesPassAsPeopleSendThem(t *testing.T) {
	for _, c := range accepted {
		f, err := media.Check(media.File{Type: c.label, Body: []byte(c.body)})
		if err != nil || f.Type != c.want || string(f.Body) != c.body {
			t.Errorf("%q with %.20q: got %q and %v, want %q", c.label, c.body, f.Type, err, c.want)
		}
	}
}

func TestALabelMustSuitTheBytes(t *testing.T) {
	for _, c := range [][3]string{
		{"image/png", aPDF, "application/pdf"},
		{"image/png", aJPEG, "image/jpeg"},
		{"image/png", "<html><script>1</script>", "text/html"},
		{"image/png", noise(300), "of no known type"},
		{"image/*", aPDF, "application/pdf"},
		{"image/x-new", aDocx, docxType},
		{"image/svg+xml", "<html><svg/></html>", "text/html"},
		{"image/heic", anMP4, "video/mp4"},
		{"video/mp4", anHEIC, "image/heic"},
		{"application/pdf", aPNG, "image/png"},
		{"application/x-seat-map", aPNG, "image/png"},
		{"application/json", aPNG, "image/png"},
		{"text/plain", aPDF, "application/pdf"},
		{"text/plain", "\xff\xfe" + anEXE, "of no known type"},
		{"text/csv", strings.Repeat("a,b\n", 2000) + anEXE, "of no known type"},
		{docxType, archive("a.txt", "a"), "application/zip"},
	} {
		_, err := media.Check(media.File{Name: "dir/f", Type: c[0], Body: []byte(c[1])})
		must.Contain(t, err, `the attachment "f" is labelled `+c[0]+", but its content is "+c[2]+";")
	}
	_, err := media.Check(media.File{Type: "image/png"})
	must.Contain(t, err, "the attachment is empty")
}

func TestAFileThatIsCutAnywhereIsRefused(t *testing.T) {
	for label, body := range map[string]string{
		"image/png": aPNG, "image/jpeg": withSegment(aJPEG, aJPEG), "image/gif": aGIF, "image/webp": aWebP, "application/pdf": aPDF, docxType: aDocx,
	} {
		for size := range len(body) {
			_, err := media.Check(media.File{Type: label, Body: []byte(body[:size])})
			if err == nil || size > 16 && !strings.Contains(err.Error(), "is cut short") {
				t.Fatalf("%s, %d of %d bytes: %v", label, size, len(body), err)
			}
		}
	}
	_, err := media.Check(media.File{Body: []byte(aPDF + "\n2 0 obj\n<</Rev")})
	must.Contain(t, err, "is cut short")
}

func TestNamesAreSafeToShow(t *testing.T) {
	for name, want := range map[string]string{
		"":                                 "attachment.png",
		"../..":                            "attachment.png",
		`C:\fakepath\my seat.png`:          "my seat.png",
		"a\u202egnp\u200f.exe\x1b[2J\r\nb": "agnp.exe b",
		strings.Repeat("é", 300) + ".jpeg": strings.Repeat("é", 97) + ".jpeg",
	} {
		must.Equal(t, must.Get(media.Check(media.File{Name: name, Body: []byte(aPNG)})).Name, want)
	}
	must.Equal(t, must.Get(media.Check(media.File{Name: "NOTES.MD", Body: []byte("# Notes")})).Type, "text/markdown")
}

func FuzzCheck(f *testing.F) {
	for _, c := range accepted {
		f.Add("a/b\u202e.png", c.label, []byte(c.body[:min(len(c.body), 2000)]))
	}
	canonical := regexp.MustCompile(`^[a-z]+/[a-z0-9][a-z0-9.+_-]*$`)
	f.Fuzz(func(t *testing.T, name, label string, body []byte) {
		file, err := media.Check(media.File{Name: name, Type: label, Body: body})
		if err != nil {
			must.Equal(t, strings.ContainsFunc(err.Error(), unicode.IsControl), false, err.Error())
			return
		}
		unsafe := func(r rune) bool { return r == '/' || r == '\\' || unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
		if file.Name == "" || len(file.Name) > 200 || !utf8.ValidString(file.Name) || strings.ContainsFunc(file.Name, unsafe) || !canonical.MatchString(file.Type) {
			t.Fatalf("name %q, type %q", file.Name, file.Type)
		}
		// A file that is passed on must pass again.
		again, err := media.Check(file)
		must.OK(t, err)
		must.Equal(t, again, file)
		if unlabelled, _ := media.Check(media.File{Body: body}); strings.HasPrefix(file.Type, "image/") && !strings.HasPrefix(unlabelled.Type, "image/") {
			t.Fatalf("the label %q made %q a picture", label, unlabelled.Type)
		}
	})
}
