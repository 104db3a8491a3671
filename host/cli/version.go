package cli

import (
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/sandbox"
)

// release is set by the linker in `make dist`.
var release string

func init() { register(forAnyone, (*application).versionCommand) }

// version is the release's, or else what the go command stamped on the binary.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}

func (a *application) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, the plugin ABI and the engines of this build",
		Example: "  baton version --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			build := map[string]any{"version": version(), "abi": abi.Module, "engines": sandbox.Engines(), "go": runtime.Version(), "platform": platform}
			return a.report(build, func() {
				a.printf("baton %s (%s, %s)\nABI: %s\nEngines: %s\n", version(), runtime.Version(), platform, abi.Module, strings.Join(sandbox.Engines(), ", "))
			})
		},
	}
}
