package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/host/internal/text/textfile"
)

// maxAttached is the most that attachments.message_size can be. The host applies the configured limits.
const maxAttached = 64 << 20

// attach adds the files at those paths to files. The host tells their types from their bytes.
func attach(files []host.File, paths ...string) ([]host.File, error) {
	room := int64(maxAttached)
	for _, file := range files {
		room -= int64(len(file.Body))
	}
	for _, path := range paths {
		body, err := textfile.ReadUpTo(path, room+1)
		if err != nil {
			return nil, usagef("cannot attach it: %w", err)
		}
		if room -= int64(len(body)); room < 0 {
			return nil, usagef("%s is more than a message may have attached (attachments.message_size)", path)
		}
		files = append(files, host.File{Name: filepath.Base(path), Body: body})
	}
	return files, nil
}

// describeFiles gives a line for each.
func describeFiles(files []abi.Attachment) (lines []string) {
	for _, file := range files {
		lines = append(lines, "  "+terminal.Line(fmt.Sprintf("attached: %s (%s, %s)", file.Name, file.Type, prose.Count(file.Size, "byte"))))
	}
	return lines
}

// attachmentOpener is [host.Host.OpenAttachment].
type attachmentOpener func(ctx context.Context, conversation, id string) (*host.StoredFile, error)

// saveFiles writes attachments of a conversation into a folder, and says where.
func (a *application) saveFiles(ctx context.Context, open attachmentOpener, conversation string, files []abi.Attachment, dir string) error {
	for _, reference := range files {
		file, err := open(ctx, conversation, reference.ID)
		if err != nil {
			return err
		}
		path, err := saveNew(dir, file.SafeName(), file)
		if err != nil {
			return fmt.Errorf("saving an attachment: %w", err)
		}
		a.notef("Saved %s", path)
	}
	return nil
}

// saveNew numbers a name that is taken, since it is another's word and must replace nothing.
func saveNew(dir, name string, content io.Reader) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	ending := filepath.Ext(name)
	for n, path := 2, filepath.Join(dir, name); ; n++ {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			path = filepath.Join(dir, fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, ending), n, ending))
			continue
		} else if err != nil {
			return "", err
		}
		_, err = io.Copy(file, content)
		if err = errors.Join(err, file.Close()); err != nil {
			_ = os.Remove(path) // A part must not pass for the whole.
		}
		return path, err
	}
}
