package promptagent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/text/textfile"
)

func decompileAgent(module []byte, identity abi.Identity, used []string) *Source {
	var scope abi.Scope
	var table abi.Transfers
	var request struct {
		System string
		Stream bool
		Tools  []abi.Tool
	}
	if len(used) < 3 || json.Unmarshal([]byte(used[1]), &scope) != nil || json.Unmarshal([]byte(used[2]), &table) != nil ||
		json.Unmarshal([]byte(starting(used, `{"system":`)+starting(used, `","transfers":`)+"]}"), &request) != nil || len(request.Tools) < len(identity.Needs.Tools) {
		return nil
	}
	a := &agent{manifest: manifest{
		Name: identity.Name, Version: identity.Version, Description: identity.Description, Vendor: identity.Vendor,
		Prompt: request.System, Scope: scope.Topics, Accepts: scope.Accepts, Transfers: table.Transfers, Otherwise: table.Otherwise, Done: table.Done,
		Config: identity.Config, Context: identity.Needs.Context, Attachments: identity.Needs.Attachments, Stream: request.Stream,
	}}
	if at := slices.Index(used, `{"system":"`); at >= 0 {
		a.guessBrief(used[at+1:])
	}
	a.guessTools(identity.Needs.Tools, request.Tools, used)
	const stillCalling = "the model was still calling tools after "
	_, _ = fmt.Sscanf(starting(used, stillCalling), stillCalling+"%d", &a.MaxCalls) // Without tools there is no such limit.

	r := &reader{document: new(textfile.Document)}
	r.check(a)
	for _, release := range [][2]bool{{false, false}, {false, true}, {true, true}} {
		a.FirstRelease, a.BeforeFacts = release[0], release[1]
		if len(r.faults) == 0 && assembles("agent.wat", a, module) {
			return a.source()
		}
	}
	return nil
}

func starting(used []string, prefix string) string {
	if i := slices.IndexFunc(used, func(text string) bool { return strings.HasPrefix(text, prefix) }); i >= 0 {
		return used[i]
	}
	return ""
}

// guessBrief reads the prompt and the files from the constants of brief.wat.
func (a *agent) guessBrief(used []string) {
	end := min(1, len(used))
	for end+3 <= len(used) && strings.HasPrefix(used[end], `"`) && settingKey.MatchString(strings.Trim(used[end], `"`)) {
		end += 3
	}
	a.Prompt = rejoin(used[:end])
	for _, constant := range used[end:] {
		rest, isFile := strings.CutPrefix(unescape(constant), beforeName)
		if !isFile || len(a.Documents) == maxFiles {
			return
		}
		name, text, _ := strings.Cut(strings.TrimSuffix(rest, afterText), afterName)
		a.Documents = append(a.Documents, File{Name: name, Text: text})
	}
}

// guessTools reads a request's tools: one for each name, and then the module's own.
func (a *agent) guessTools(names []string, offered []abi.Tool, used []string) {
	const label = `"files_to":`
	filesTo := slices.DeleteFunc(slices.Clone(used), func(text string) bool { return !strings.HasPrefix(text, label) })
	for i, name := range names {
		tool := Tool{Name: name, Description: offered[i].Function.Description, Parameters: offered[i].Function.Parameters}
		if i < len(filesTo) {
			tool.FilesTo = strings.Trim(filesTo[i][len(label):], `"`)
		}
		a.Tools = append(a.Tools, tool)
	}
	for _, own := range offered[len(names):] {
		var facts factsSchema
		if own.Function.Name == dataTool {
			a.Data = own.Function.Parameters
		} else if json.Unmarshal(own.Function.Parameters, &facts) == nil {
			a.Share = map[string]string{}
			for key, fact := range facts.Properties {
				a.Share[key] = fact.Description
			}
		}
	}
}
