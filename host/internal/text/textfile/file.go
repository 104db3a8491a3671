package textfile

import (
	"io"
	"os"
)

// ReadFile reads a file for [YAML]. Of one that is too large it reads only enough for that to say so.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxYAMLSize+1))
}
