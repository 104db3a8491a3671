// Package ocitest runs a real OCI registry on loopback for tests. It is internal to Baton and makes
// no promise of compatibility.
package ocitest

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Registry is a running docker-registry. It is stopped, and its content removed, when the test ends.
type Registry struct {
	// Host is its address, such as "127.0.0.1:40123".
	Host string
	// DockerConfig is a folder to use as $DOCKER_CONFIG. Its config.json holds the credentials, if any.
	DockerConfig string

	storage string
}

// Start runs a registry that is open to all. It skips the test unless BATON_TEST_FULL is set.
func Start(tb testing.TB) *Registry {
	tb.Helper()
	return start(tb, "", "")
}

// StartWithAuth runs a registry that wants a password. It needs htpasswd too.
func StartWithAuth(tb testing.TB) *Registry {
	tb.Helper()
	need(tb, "htpasswd")
	password := rand.Text()
	entry, err := exec.Command("htpasswd", "-nbB", "-C", "4", "vendor", password).Output()
	if err != nil {
		tb.Fatalf("htpasswd: %v", err)
	}
	path := filepath.Join(tb.TempDir(), "htpasswd")
	write(tb, path, string(entry))
	return start(tb, fmt.Sprintf("auth: {htpasswd: {realm: test, path: %q}}\n", path), "vendor:"+password)
}

// BlobPath returns the file in which the registry keeps a layer or a manifest, for a test to damage.
func (r *Registry) BlobPath(digest string) string {
	algorithm, hex, _ := strings.Cut(digest, ":")
	return filepath.Join(r.storage, "docker", "registry", "v2", "blobs", algorithm, hex[:2], hex, "data")
}

func need(tb testing.TB, program string) {
	tb.Helper()
	if os.Getenv("BATON_TEST_FULL") == "" {
		tb.Skipf("needs %s: set BATON_TEST_FULL=1", program)
	}
	if _, err := exec.LookPath(program); err != nil {
		tb.Fatalf("%s is not installed", program)
	}
}

func write(tb testing.TB, path, text string) {
	tb.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
}

func start(tb testing.TB, authSection, credentials string) *Registry {
	tb.Helper()
	need(tb, "docker-registry")
	r := &Registry{DockerConfig: tb.TempDir(), storage: tb.TempDir()}
	// Another process may take the port between our choosing it and the registry's binding it.
	for attempt := 1; ; attempt++ {
		log, ok := r.launch(tb, authSection)
		if ok {
			break
		}
		if attempt == 3 {
			tb.Fatalf("docker-registry did not start:\n%s", log)
		}
	}
	auths := ""
	if credentials != "" {
		auths = fmt.Sprintf(`%q:{"auth":%q}`, r.Host, base64.StdEncoding.EncodeToString([]byte(credentials)))
	}
	write(tb, filepath.Join(r.DockerConfig, "config.json"), `{"auths":{`+auths+`}}`)
	return r
}

func (r *Registry) launch(tb testing.TB, authSection string) (log []byte, ok bool) {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	r.Host = listener.Addr().String()
	listener.Close()

	dir := tb.TempDir()
	config, logPath := filepath.Join(dir, "config.yml"), filepath.Join(dir, "log")
	write(tb, config, fmt.Sprintf("version: 0.1\nlog: {level: info}\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: %q, secret: test}\n%s",
		r.storage, r.Host, authSection))
	output, err := os.Create(logPath)
	if err != nil {
		tb.Fatal(err)
	}
	defer output.Close()
	ctx, stop := context.WithCancel(context.Background())
	command := exec.CommandContext(ctx, "docker-registry", "serve", config)
	command.Stdout, command.Stderr = output, output
	if err := command.Start(); err != nil {
		stop()
		tb.Fatal(err)
	}
	exited := make(chan error, 1)
	go func() { exited <- command.Wait() }()
	tb.Cleanup(func() { stop(); <-exited })

	// Its own log, unlike a connection, cannot mistake another process on the port for it.
	for deadline := time.Now().Add(30 * time.Second); len(exited) == 0 && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if log, _ = os.ReadFile(logPath); strings.Contains(string(log), "listening on "+r.Host) {
			return log, true
		}
	}
	log, _ = os.ReadFile(logPath)
	return log, false
}
