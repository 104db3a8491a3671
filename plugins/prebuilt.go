//go:build prebuilt

package plugins

import (
	"context"
	"embed"
	"fmt"
)

//go:embed prebuilt/*.wasm
var prebuilt embed.FS

func exampleModules(_ context.Context, names []string, _ func(string)) ([][]byte, error) {
	modules := make([][]byte, len(names))
	for i, name := range names {
		var err error
		if modules[i], err = prebuilt.ReadFile("prebuilt/" + name + ".wasm"); err != nil {
			return nil, fmt.Errorf("this release of baton does not carry the example %s; build it from a clone, with \"go run ./plugins/internal/prebuild DIR %[1]s\"", name)
		}
	}
	return modules, nil
}
