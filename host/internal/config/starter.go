package config

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// starter shows each setting on a line that starts with "#" and no space, or is indented under one.
//
//go:embed starter.yaml
var starter []byte

// WriteStarter writes a commented configuration to a new file, and makes the plugins folder beside it.
func WriteStarter(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is left as it is; edit it, or name another file with --config", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(starter)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return os.MkdirAll(filepath.Join(filepath.Dir(path), Default().Plugins), 0o755)
}
