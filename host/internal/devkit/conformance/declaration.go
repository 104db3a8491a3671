package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/registry"
)

func checkDeclaration(plugin *registry.Plugin) Result {
	result := Result{Name: "declaration", Status: Passed, Message: "the identity, the scope and the transfer table are valid"}
	if plugin.Mode == registry.ModeGuard {
		result.Message, result.Details = "the identity is valid", beyondAGuard(plugin)
	}
	if len(plugin.Problems) > 0 {
		result.Status, result.Message = Failed, "it is not valid: "+sentence(plugin.Problems[0])
		result.Fix = "Mend each field that is named."
		if plugin.Mode == registry.ModeRouted {
			result.Fix += " Until the scope and the transfer table are both valid, the router decides each of the agent's turns."
		}
		for _, problem := range plugin.Problems[1:] {
			result.Details = append(result.Details, sentence(problem))
		}
	}
	for _, warning := range plugin.Warnings {
		result.Details = append(result.Details, "warning: "+sentence(warning))
	}
	result.Details = some(append(result.Details, unusedNeeds(plugin)...))
	return result
}

func sentence(finding validate.Finding) string {
	return strings.TrimSpace(finding.Field + " " + finding.Message)
}

// unusedNeeds names the rights that an operator would be asked for in vain.
func unusedNeeds(plugin *registry.Plugin) (warnings []string) {
	needs := plugin.Identity.Needs
	for _, need := range []struct {
		name   string
		listed bool
	}{
		{abi.ImportModel, needs.Model}, {abi.ImportHTTP, len(needs.HTTP) > 0}, {abi.ImportKV, needs.KV},
		{abi.ImportTool, len(needs.Tools) > 0}, {abi.ImportDelegate, len(needs.Delegate) > 0},
	} {
		if need.listed && !slices.Contains(plugin.Imports, need.name) {
			warnings = append(warnings, fmt.Sprintf("warning: needs asks for %s, which the module never imports", need.name))
		}
	}
	return warnings
}

// beyondAGuard names what a plugin that only guards has in vain.
func beyondAGuard(plugin *registry.Plugin) (warnings []string) {
	for _, name := range []string{abi.ImportEmit, abi.ImportMatch, abi.ImportDelegate} {
		if slices.Contains(plugin.Imports, name) {
			warnings = append(warnings, fmt.Sprintf("warning: the module imports %s, which a guard may not call", name))
		}
	}
	if len(plugin.Identity.Needs.Context) > 0 {
		warnings = append(warnings, "warning: needs asks for context, which a guard is never given")
	}
	if len(plugin.Identity.Needs.Share) > 0 {
		warnings = append(warnings, "warning: needs asks for share, which a guard cannot do")
	}
	return warnings
}
