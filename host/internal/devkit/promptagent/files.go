package promptagent

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/baton/baton/host/internal/text/textfile"
)

const (
	maxFiles = 32
	// maxSavedSize is the most that a file of maxRequest can take on disk: UTF-16, with Windows's line ends.
	maxSavedSize = 4*maxRequest + 2
)

// What a file stands between in the system text.
const (
	beforeName = "\n\n<file name=\""
	afterName  = "\">\n"
	afterText  = "\n</file>"
)

// File is a text that the model reads after the prompt. Name is its path in the project, with slashes.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Constant is the file as the module holds it.
func (f File) Constant() string { return escape(beforeName + f.Name + afterName + f.Text + afterText) }

// Files returns the paths of the files that the agent's manifest in dir lists, as far as it can be read.
func Files(dir string) (paths []string) {
	var m manifest
	if raw, err := textfile.ReadFile(filepath.Join(dir, FileName)); err == nil {
		textfile.ReadYAML(FileName, raw, &m, nil)
	}
	for _, written := range m.Files[:min(len(m.Files), maxFiles)] {
		if name := cleanName(written); isInside(name) {
			paths = append(paths, filepath.Join(dir, filepath.FromSlash(name)))
		}
	}
	return paths
}

// cleanName gives a path one form, so that a manifest builds alike on every system.
func cleanName(written string) string { return path.Clean(strings.ReplaceAll(written, `\`, "/")) }

func isInside(name string) bool { return fs.ValidPath(name) && !strings.Contains(name, ":") }

// readFiles reads the listed files, from the manifest's folder and from nowhere else.
func (r *reader) readFiles(listed []string) (files []File) {
	if len(listed) > maxFiles {
		r.faultf("files", "has %d files, and the limit is %d: join some, or put them behind a tool", len(listed), maxFiles)
		return nil
	}
	for i, written := range listed {
		at, name := fmt.Sprintf("files[%d]", i), cleanName(written)
		switch {
		case !isInside(name):
			r.faultf(at, "%.200q is outside the project's folder: copy the file in, and give its path from there", written)
		case strings.ContainsFunc(name, func(c rune) bool { return c == '"' || unicode.IsControl(c) }):
			r.faultf(at, "%.200q has a quotation mark or a control character: rename the file", written)
		case slices.ContainsFunc(files, func(f File) bool { return f.Name == name }):
			r.faultf(at, "%.200q is listed twice: list it once", written)
		default:
			text, err := readText(filepath.Dir(r.file), name)
			if err != nil {
				r.faultf(at, "%.200q %v", written, err)
				continue
			}
			files = append(files, File{Name: name, Text: text})
		}
	}
	return files
}

// readText returns an error that finishes a sentence about the file.
func readText(dir, name string) (string, error) {
	raw, err := readWithin(dir, name)
	if err != nil {
		return "", err
	}
	if bytes.HasPrefix(raw, []byte("%PDF-")) || bytes.HasPrefix(raw, []byte("PK\x03\x04")) || bytes.HasPrefix(raw, []byte(`{\rtf`)) {
		return "", errors.New("is a PDF or a word processor's document: save it as plain text or Markdown")
	}
	if len(raw) > maxSavedSize {
		return "", fmt.Errorf("is too large, as the prompt, its files and the tools may have %d KiB together: put long material behind a tool", maxRequest>>10)
	}
	decoded, err := textfile.Decode(raw)
	if err != nil {
		return "", fmt.Errorf("cannot be read as text: %w", err)
	}
	text := strings.TrimRightFunc(strings.TrimLeft(string(decoded), "\n"), unicode.IsSpace)
	if text == "" {
		return "", errors.New("is empty: fill it, or take it off the list")
	}
	return text, nil
}

func readWithin(dir, name string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	defer root.Close()
	// Opening a pipe would wait for ever, so its kind is asked first.
	switch info, err := root.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("is not there: give its path from the folder of %s", FileName)
	case err != nil:
		return nil, fmt.Errorf("cannot be read (%w): a link must be relative, and stay inside the project's folder", errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return nil, errors.New("is a folder, or no ordinary file: list each text file by its path")
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", errors.Unwrap(err))
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxSavedSize+1))
}
