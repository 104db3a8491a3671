package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/sandbox"
)

// Limits on each of baton_describe, baton_scope and baton_transfers. Fuel is the limit that
// matters, since it gives the same mode on every machine, however busy.
const (
	declarationCPU     = 500 * time.Millisecond
	declarationTimeout = 10 * time.Second
)

func (p *Plugin) readIdentity(ctx context.Context, logger *slog.Logger) error {
	if p.Module.Has(abi.ExportDescribe) {
		_, err := p.declaration(ctx, abi.ExportDescribe, logger, func(answer []byte) (report validate.Report) {
			p.Identity, report = validate.Identity(answer)
			return report
		})
		if err != nil {
			return err
		}
	}
	if p.Identity.Name == "" && len(p.Problems) > 0 {
		p.Warnings = append(p.Warnings, validate.Finding{Field: "name", Message: fmt.Sprintf("is taken from the file, as %q", p.Name)})
	}
	p.Name = cmp.Or(p.Identity.Name, p.Name)
	p.Identity.Name, p.Version = p.Name, p.Identity.Version
	var err error
	if p.Identity.Config != nil {
		p.ConfigSchema, err = validate.CompileSchema(p.Identity.Config)
	}
	return err
}

// readContract reads the two declarations that decide the mode.
func (p *Plugin) readContract(ctx context.Context, logger *slog.Logger) error {
	scoped, err := p.declaration(ctx, abi.ExportScope, logger, func(answer []byte) (report validate.Report) {
		p.Scope, report = validate.Scope(answer)
		return report
	})
	if err != nil {
		return err
	}
	bounded, err := p.declaration(ctx, abi.ExportTransfers, logger, func(answer []byte) (report validate.Report) {
		p.Transfers, report = validate.Transfers(answer, p.Name, p.Scope)
		return report
	})
	if err != nil {
		return err
	}
	if scoped && bounded {
		p.Mode = ModeDeclared
	}
	if p.Scope.Accepts != nil {
		p.Accepts, err = validate.CompileSchema(p.Scope.Accepts)
	}
	return err
}

var missingAdvice = map[string]string{
	abi.ExportScope:     "declare a scope, with the topics that the agent handles",
	abi.ExportTransfers: "declare a transfer table, with where other requests go and when the agent is done",
}

// declaration runs one export, has read check its answer, and records what is wrong. An error is
// never the guest's fault.
func (p *Plugin) declaration(ctx context.Context, export string, logger *slog.Logger, read func([]byte) validate.Report) (valid bool, err error) {
	fail := func(message string) (bool, error) {
		p.Problems = append(p.Problems, validate.Finding{Field: export, Message: message})
		return false, nil
	}
	if !p.Module.Has(export) {
		return fail("is not exported: " + missingAdvice[export])
	}
	world := &declaringWorld{}
	if logger != nil {
		world.logger = logger.With("plugin", p.Path, "export", export)
	}
	result, err := p.Module.Call(ctx, sandbox.Call{
		Export: export, World: world, Timeout: declarationTimeout, Fuel: sandbox.FuelFor(declarationCPU),
	})
	failure, failed := errors.AsType[*sandbox.Failure](err)
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case failed:
		return fail(describeFailure(failure, string(world.stderr)))
	case err != nil:
		return false, err
	case !result.Answered:
		return fail("gave no answer: call write with the declaration as JSON")
	}
	report := read(result.Answer)
	for _, problem := range report.Problems {
		problem.Field = cmp.Or(problem.Field, export)
		p.Problems = append(p.Problems, problem)
	}
	p.Warnings = append(p.Warnings, report.Warnings...)
	return len(report.Problems) == 0, nil
}

func describeFailure(failure *sandbox.Failure, stderr string) string {
	if failure.Kind == sandbox.KindTimeout || failure.Kind == sandbox.KindOutOfFuel {
		return fmt.Sprintf("timed out (%s): a declaration must return at once, within %v of work and %v of waiting",
			failure.Kind, declarationCPU, declarationTimeout)
	}
	message := fmt.Sprintf("failed (%s): %s", failure.Kind, failure.Message)
	if line, _, _ := strings.Cut(strings.TrimSpace(stderr), "\n"); line != "" {
		message += "; it printed " + excerpt(line)
	}
	return message
}
