package server

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/baton/baton/host/internal/config"
)

// certificate follows its files, so that a renewal needs no restart.
type certificate struct {
	files config.TLS

	mu      sync.Mutex
	read    string
	current *tls.Certificate
}

// tlsConfig returns nil when no certificate is configured.
func tlsConfig(files config.TLS, log *slog.Logger) (*tls.Config, error) {
	if files.Cert == "" {
		return nil, nil
	}
	c := &certificate{files: files}
	if _, err := c.load(); err != nil {
		return nil, err
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		current, err := c.load()
		if err != nil {
			log.Warn("the earlier certificate stays in use", "error", err)
		}
		return current, nil
	}}, nil
}

// load returns the last good certificate, and an error once for each change that spoils the files.
func (c *certificate) load() (*tls.Certificate, error) {
	state := fileState(c.files.Cert) + fileState(c.files.Key)
	c.mu.Lock()
	defer c.mu.Unlock()
	if state == c.read {
		return c.current, nil
	}
	c.read = state
	loaded, err := tls.LoadX509KeyPair(c.files.Cert, c.files.Key)
	if err != nil {
		return c.current, fmt.Errorf("server.tls needs a certificate and its key, in PEM: %w", err)
	}
	c.current = &loaded
	return c.current, nil
}

func fileState(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "absent;"
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size(), ";")
}
