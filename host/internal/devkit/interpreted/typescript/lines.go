package typescript

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf16"

	"github.com/go-sourcemap/sourcemap"
)

// lineTable boils a source map down to what the guest can afford to read when it fails: runs of lines,
// each as its first line in code, the number of a file or -1, and its first line in that file.
// The bundler joins a chain of calls into one line. For such a line of the project's own, Joined has
// each column from which another line of the file counts, and that line.
func lineTable(code, sourceMap []byte) ([]byte, error) {
	mapped, err := sourcemap.Parse("", sourceMap)
	if err != nil {
		return nil, err
	}
	table := struct {
		Files  []string         `json:"files"`
		Lines  [][3]int         `json:"lines"`
		Joined map[int][][2]int `json:"joined"`
	}{[]string{}, [][3]int{}, map[int][][2]int{}}
	numbers, at, last := map[string]int{}, 0, [3]int{0, -1, 0}
	for text := range bytes.Lines(code) {
		at++
		name, _, line, _, ok := mapped.Source(at, len(text)-len(bytes.TrimLeft(text, " ")))
		file, known := numbers[name]
		switch {
		case !ok || name == wrapper:
			file = -1
		case !known:
			file, numbers[name], table.Files = len(table.Files), len(table.Files), append(table.Files, name)
		}
		if file != last[1] || file >= 0 && line != last[2]+at-last[0] {
			last = [3]int{at, file, line}
			table.Lines = append(table.Lines, last)
		}
		if file >= 0 && isOwn(name) && len(text) <= longestJoined {
			if parts := joinedLines(mapped, at, string(text), name, line); parts != nil {
				table.Joined[at] = parts
			}
		}
	}
	return json.Marshal(table)
}

// A longer line is data.
const longestJoined = 4096

// joinedLines counts columns as QuickJS does, in bytes from 1. A source map counts them in UTF-16.
func joinedLines(mapped *sourcemap.Consumer, at int, text, file string, last int) (parts [][2]int) {
	column, indent := 0, len(text)-len(strings.TrimLeft(text, " "))
	for offset, letter := range text {
		if name, _, line, _, ok := mapped.Source(at, column); ok && offset >= indent && name == file && line != last {
			parts, last = append(parts, [2]int{offset + 1, line}), line
		}
		column += utf16.RuneLen(letter)
	}
	return parts
}
