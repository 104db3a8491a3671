package typescript

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/baton/baton/host/internal/devkit/interpreted"
	"github.com/baton/baton/host/internal/devkit/tool"
	"github.com/baton/baton/registry/buildinfo"
)

// The glue depends on this package's internals, so another version needs all the tests of the languages run again.
const (
	runtimeName    = "quickjs-wasi"
	runtimeVersion = "3.7.1"
	runtimeDigest  = "8c3aaf3e2ec0caaa6c025631dbb1454217454ce82ec5b196520adc00ddfb9156"
	runtimeArchive = runtimeName + "-" + runtimeVersion + ".tgz"
)

var (
	runtimePackages = []buildinfo.Package{{Name: "QuickJS-NG", Version: "0.18.0", Licence: "MIT"}, {Name: runtimeName, Version: runtimeVersion, Licence: "MIT"}}
	extensions      = []string{"url", "encoding", "headers", "crypto", "structured-clone"}
)

type runtime struct {
	main, licence []byte
	extensions    [][]byte
}

func fetchRuntime(ctx context.Context, p interpreted.Project) (*runtime, error) {
	dir, err := p.Kept(runtimeName+"-"+runtimeVersion, func(dir string) error {
		fmt.Fprintf(p.Log, "Fetching %s with npm.\n", runtimePackages[0])
		// It runs in the project, whose .npmrc may name the registry.
		pack := tool.Command(ctx, p.Dir, p.Log, "npm", "pack", "--loglevel=error", "--pack-destination", dir, runtimeName+"@"+runtimeVersion)
		pack.Stdout = io.Discard
		if err := tool.Run(ctx, pack); err != nil {
			return err
		}
		_, err := readArchive(dir)
		return err
	})
	if err != nil {
		return nil, err
	}
	files, err := readArchive(dir)
	if err != nil {
		return nil, fmt.Errorf("%w; remove %s to fetch it again", err, dir)
	}
	r := &runtime{main: files["package/quickjs.wasm"], licence: files["package/LICENSE"]}
	for _, name := range extensions {
		r.extensions = append(r.extensions, files["package/extensions/"+name+"/"+name+".so"])
	}
	return r, nil
}

func readArchive(dir string) (map[string][]byte, error) {
	archive, err := os.ReadFile(filepath.Join(dir, runtimeArchive))
	if err != nil {
		return nil, err
	}
	if digest := fmt.Sprintf("%x", sha256.Sum256(archive)); digest != runtimeDigest {
		return nil, fmt.Errorf("%s has the digest %s, and this baton builds only with %s", runtimeArchive, digest, runtimeDigest)
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for entries := tar.NewReader(unzipped); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		if files[entry.Name], err = io.ReadAll(entries); err != nil {
			return nil, err
		}
	}
}
