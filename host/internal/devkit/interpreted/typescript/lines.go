package typescript

import (
	"bytes"
	"encoding/json"

	"github.com/go-sourcemap/sourcemap"
)

// lineTable boils a source map down to what the guest can afford to read when it fails: runs of lines,
// each as its first line in code, the number of a file or -1, and its first line in that file.
func lineTable(code, sourceMap []byte) ([]byte, error) {
	mapped, err := sourcemap.Parse("", sourceMap)
	if err != nil {
		return nil, err
	}
	table := struct {
		Files []string `json:"files"`
		Lines [][3]int `json:"lines"`
	}{[]string{}, [][3]int{}}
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
	}
	return json.Marshal(table)
}
