package plugins_test

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/plugins"
)

// A new folder of source needs a new go:embed pattern, and nothing else would notice in a quick run.
func TestEachSDKIsEmbeddedWhole(t *testing.T) {
	leftOut := []string{"test", "tests", "package.json", "target", "build", "node_modules", "Cargo.lock", "package-lock.json",
		"biome.json", "tsconfig.json", "pyproject.toml", ".gitignore"}
	for folder, embedded := range map[string]map[string][]byte{
		"sdk/rust": plugins.RustSDK(), "sdk/assemblyscript": plugins.AssemblyScriptSDK(),
		"sdk/typescript": plugins.TypeScriptSDK(), "sdk/python": plugins.PythonSDK(),
	} {
		err := fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
			switch wanted := !slices.Contains(leftOut, path) && !strings.Contains(path, "__pycache__") || embedded[path] != nil; {
			case err != nil:
				return err
			case !wanted && entry.IsDir():
				return fs.SkipDir
			case wanted && !entry.IsDir():
				if embedded[path] == nil {
					t.Errorf("%s/%s is not embedded", folder, path)
				}
				delete(embedded, path)
			}
			return nil
		})
		if err != nil || len(embedded) > 0 {
			t.Errorf("%s has %d embedded files that do not belong, and the error %v", folder, len(embedded), err)
		}
	}
}
