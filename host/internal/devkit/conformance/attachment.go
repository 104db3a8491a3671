package conformance

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/text/media"
)

// attachment is a file in a script. It is written as the path of one beside the script, or with these keys.
type attachment struct {
	File   string `yaml:"file"`
	Text   string `yaml:"text"`
	Sample string `yaml:"sample"`

	Name string `yaml:"name"`
	Type string `yaml:"type"`

	// dir and most are set once it has been checked. Its bytes are read again for their turn, so few are ever held.
	dir  string
	most config.Size
}

func (a *attachment) UnmarshalYAML(decode func(any) error) error {
	type keys attachment
	if decode(&a.File) == nil {
		return nil
	}
	return decode((*keys)(a))
}

func (c *conversation) checkAttachments(s *subject, path string, attachments []attachment) {
	for i := range attachments {
		a := &attachments[i]
		a.dir, a.most = filepath.Dir(c.file), s.Config.Attachments.Size
		if _, err := a.load(); err != nil {
			c.faultf(fmt.Sprintf("%s.attachments[%d]", path, i), "%v", err)
		}
	}
}

func loadAll(attachments []attachment) (files []media.File, _ error) {
	for _, a := range attachments {
		file, err := a.load()
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (a attachment) load() (file media.File, err error) {
	name := strings.ReplaceAll(a.File+a.Sample, `\`, "/")
	switch {
	case a.File != "" && a.Text+a.Sample == "":
		file.Body, err = a.read(name)
	case a.Sample != "" && a.File+a.Text == "":
		file.Body, err = sample(name)
	case a.Text != "" && name == "":
		name, file.Body = "file.txt", []byte(a.Text)
	default:
		err = errors.New("give one of `file`, `text` and `sample`")
	}
	file.Name, file.Type = cmp.Or(a.Name, path.Base(name)), a.Type
	return file, err
}

// read stays within the script's folder, since whoever runs a script need not have written it.
func (a attachment) read(name string) ([]byte, error) {
	root, err := os.OpenRoot(a.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	switch info, err := root.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no file %s; give its path from the script's folder", quote(name))
	case err != nil:
		return nil, fmt.Errorf("%s cannot be read (%w); keep it in the script's folder, or below", quote(name), errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is no ordinary file; list each file by its path", quote(name))
	case info.Size() > int64(a.most):
		return nil, fmt.Errorf("%s has %d bytes, and the limit is %s (attachments.size); use a smaller file", quote(name), info.Size(), a.most)
	}
	return root.ReadFile(name)
}

const blankPDF = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 72 72]>> endobj
trailer <</Root 1 0 R>>
%%EOF
`

// sample makes a blank file of the type that a name ends in, for a test that does not look inside.
func sample(name string) ([]byte, error) {
	var body bytes.Buffer
	var err error
	switch blank := image.NewGray(image.Rect(0, 0, 16, 16)); strings.ToLower(path.Ext(name)) {
	case ".png":
		err = png.Encode(&body, blank)
	case ".jpg", ".jpeg":
		err = jpeg.Encode(&body, blank, nil)
	case ".gif":
		err = gif.Encode(&body, blank, nil)
	case ".pdf":
		_, err = io.WriteString(&body, blankPDF)
	default:
		err = errors.New("a sample's name must end in .png, .jpg, .gif or .pdf; give any other as `file` or `text`")
	}
	return body.Bytes(), err
}
