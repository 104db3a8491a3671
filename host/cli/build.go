package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/devkit/scaffold"
	"github.com/baton/baton/host/internal/devkit/toolchain"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
)

func init() { register(forVendors, (*application).buildCommand) }

func (a *application) buildCommand() *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:   "build [DIR]",
		Short: "Compile the project in DIR to DIR/NAME.wasm",
		Long: "Compile the project in DIR to DIR/NAME.wasm, where NAME is the folder's name.\n" +
			"It runs go, npm, uv or pip, cargo or asc, whichever the project needs. A plugin that is made from a prompt needs none.",
		Example: "  baton build orders\n  baton build -o ../plugins/orders.wasm",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			result, err := a.build(command.Context(), projectDir(args), output)
			if err != nil {
				return err
			}
			return a.report(result, func() {
				a.printf("Built %s (%s, %d KiB)\n", result.Path, result.Language, (result.Size+1023)>>10)
			})
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "", "write the plugin to this `file`")
	return command
}

func projectDir(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}

type builtPlugin struct {
	Path     string             `json:"path"`
	Language toolchain.Language `json:"language"`
	Size     int                `json:"size"`
	Digest   string             `json:"digest"`
}

// withToolchain reads the configuration and opens the engine only for a project whose build needs them.
func (a *application) withToolchain(dir string, use func(toolchain.Setup) error) error {
	if language, _ := toolchain.Detect(dir); !language.Interpreted() { // The build reports a folder that is no project.
		return use(toolchain.Setup{Log: a.stderr})
	}
	return a.withRuntime(func(cfg *config.Config, runtime *sandbox.Runtime) error {
		return use(toolchain.Setup{Log: a.stderr, Cache: app.CacheDir(cfg, a.getenv), Runtime: runtime})
	})
}

// build compiles a project to output, or to its usual place if that is empty.
func (a *application) build(ctx context.Context, dir, output string) (built builtPlugin, err error) {
	if built.Path = output; output == "" {
		if built.Path, err = toolchain.Output(dir); err != nil {
			return built, err
		}
	}
	if scaffold.OtherSDK(dir) {
		a.notef("This baton carries another version of the project's SDK; `baton sdk %s` takes it up.", dir)
	}
	err = a.withToolchain(dir, func(setup toolchain.Setup) (err error) {
		built.Language, err = toolchain.Build(ctx, dir, built.Path, setup)
		return err
	})
	if errors.Is(err, toolchain.ErrNoProject) {
		return built, usageError{err}
	} else if err != nil {
		return built, err
	}
	module, err := registry.ReadFile(built.Path)
	built.Size, built.Digest = len(module), registry.Digest(module)
	info, _ := sandbox.Inspect(module) // Loading explains a module that cannot be read.
	if warning := registry.StartupWarning(info); warning != "" {
		a.notef("warning: %s %s", built.Path, warning)
	}
	return built, err
}
