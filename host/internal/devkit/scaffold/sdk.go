package scaffold

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/devkit/toolchain"
)

// stampFile lists the digests of the SDK's files as they were written, which tells an older SDK
// from one that the vendor has edited.
const stampFile = ".baton-sdk"

// Refresh is what [RefreshSDK] changed, as paths under the project's sdk folder.
type Refresh struct {
	Written []string `json:"written"`
	Removed []string `json:"removed"`
}

// RefreshSDK makes the SDK of the project in dir the one that this baton carries. Unless forced, it
// changes nothing if that would lose an edit. Files that it never wrote are left alone.
func RefreshSDK(dir string, force bool) (Refresh, error) {
	change := Refresh{Written: []string{}, Removed: []string{}}
	wanted, err := sdkFor(dir)
	if err != nil {
		return change, err
	}
	folder := filepath.Join(dir, toolchain.SDKFolder)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return change, err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return change, err
	}
	defer root.Close()

	stamped, paths := readStamp(folder), slices.Collect(maps.Keys(wanted))
	paths = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(paths, maps.Keys(stamped)))))
	var edited []string
	for _, path := range paths {
		present, err := root.ReadFile(filepath.FromSlash(path))
		missing := errors.Is(err, fs.ErrNotExist)
		if err != nil && !missing {
			return change, err
		}
		data, keep := wanted[path]
		switch {
		case missing && !keep, !missing && keep && digest(present) == digest(data):
			continue
		case keep:
			change.Written = append(change.Written, path)
		default:
			change.Removed = append(change.Removed, path)
		}
		if !missing && digest(present) != stamped[path] {
			edited = append(edited, path)
		}
	}
	if len(edited) > 0 && !force {
		return Refresh{}, fmt.Errorf("%s has edits that a refresh would lose, in %s; move them into your own code, or pass --force",
			folder, strings.Join(edited, ", "))
	}
	for _, path := range change.Removed {
		if err := root.Remove(filepath.FromSlash(path)); err != nil {
			return change, err
		}
	}
	files := withStamp(wanted)
	maps.DeleteFunc(files, func(path string, _ []byte) bool { return path != stampFile && !slices.Contains(change.Written, path) })
	return change, write(folder, files)
}

// OtherSDK reports whether the project in dir was given its SDK by a baton that carried another.
func OtherSDK(dir string) bool {
	stamped := readStamp(filepath.Join(dir, toolchain.SDKFolder))
	wanted, err := sdkFor(dir)
	return err == nil && len(stamped) > 0 &&
		!maps.EqualFunc(stamped, wanted, func(sum string, data []byte) bool { return sum == digest(data) })
}

func sdkFor(dir string) (map[string][]byte, error) {
	language, err := toolchain.Detect(dir)
	if err != nil {
		return nil, err
	}
	if sdks[language] == nil {
		return nil, fmt.Errorf("a %s agent has no SDK; `baton build` always makes it afresh", language)
	}
	return sdks[language](), nil
}

func withStamp(files map[string][]byte) map[string][]byte {
	var stamp bytes.Buffer
	for _, path := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&stamp, "%s  %s\n", digest(files[path]), path)
	}
	files[stampFile] = stamp.Bytes()
	return files
}

// readStamp returns digests by path. Without a stamp, every file counts as the vendor's own.
func readStamp(folder string) map[string]string {
	data, _ := os.ReadFile(filepath.Join(folder, stampFile))
	digests := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if sum, path, ok := strings.Cut(strings.TrimSpace(line), "  "); ok && fs.ValidPath(path) {
			digests[path] = sum
		}
	}
	return digests
}

// digest ignores the line ends that git gives a checkout on Windows.
func digest(data []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))))
}
