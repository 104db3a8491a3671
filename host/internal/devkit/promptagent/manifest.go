// Package promptagent turns a YAML manifest into an ordinary plugin, with no compiler. Call [Compile]
// for an agent, and [CompileGuard] for a guard. [Decompile] gives a reviewer the prompt back.
package promptagent

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/textfile"
)

const (
	maxTools = 64
	// maxRequest bounds the prompt and the tools together, and leaves a request room for the tools' answers.
	maxRequest = 256 << 10
)

type manifest struct {
	Name        string `yaml:"name"`
	Version     string `yaml:"version"`
	Description string `yaml:"description"`
	Vendor      string `yaml:"vendor"`

	Prompt    string          `yaml:"prompt"`
	Scope     []abi.Topic     `yaml:"scope"`
	Accepts   json.RawMessage `yaml:"accepts" schema:"true"`
	Transfers []abi.Transfer  `yaml:"transfers"`
	Otherwise string          `yaml:"otherwise"`
	Done      string          `yaml:"done"`

	Tools    []Tool   `yaml:"tools"`
	Context  []string `yaml:"context"`
	Stream   bool     `yaml:"stream"`
	MaxCalls int      `yaml:"max_model_calls" min:"1" max:"32"`
}

// Tool is a tool of one of the operator's MCP servers, as the model is told of it.
type Tool struct {
	Name        string          `yaml:"name" json:"name"`
	Description string          `yaml:"description" json:"description"`
	Parameters  json.RawMessage `yaml:"parameters" json:"parameters" schema:"true"`
}

var notInFunctionName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// Function is the name by which a model calls the tool: crm/lookup becomes crm_lookup.
func (t Tool) Function() string { return notInFunctionName.ReplaceAllString(t.Name, "_") }

// agent is a manifest that passed its checks, with the JSON that its module holds.
type agent struct {
	manifest
	Identity, ScopeJSON, Table string
	// RequestHead is a model request up to the end of the system text, and RequestTail the rest of
	// it up to the messages that a tool loop appends.
	RequestHead, RequestTail string
	// FirstRelease asks for the code that that release wrote, so that [Decompile] knows its modules.
	FirstRelease bool
}

// reader gathers what is wrong with a manifest.
type reader struct {
	file             string
	document         *textfile.Document
	faults, warnings []*textfile.Fault
}

func read(file string, raw []byte) (*agent, []string, error) {
	a := &agent{manifest: manifest{Otherwise: abi.TargetRouter, Stream: true, MaxCalls: 6}}
	r := &reader{file: file, document: textfile.ReadYAML(file, raw, &a.manifest, nil)}
	if err := r.document.Err(); err != nil {
		return nil, nil, err
	}
	r.check(a)
	warnings, err := r.findings()
	return a, warnings, err
}

// check fills in the agent's JSON, and notes what is wrong with it.
func (r *reader) check(a *agent) {
	r.declare(a)
	r.checkTools(a.Tools)
	r.request(a)
}

// findings returns the warnings, and the faults in the order of their lines.
func (r *reader) findings() ([]string, error) {
	slices.SortStableFunc(r.faults, func(a, b *textfile.Fault) int { return a.Line - b.Line })
	var faults []error
	var warnings []string
	for _, fault := range r.faults {
		faults = append(faults, fault)
	}
	for _, warning := range r.warnings {
		warnings = append(warnings, warning.Error())
	}
	return warnings, errors.Join(faults...)
}

// at places a message on the line of a path. What is missing from the top of the file has line 1.
func (r *reader) at(path, message string) *textfile.Fault {
	return &textfile.Fault{File: r.file, Line: max(1, r.document.Line(path)), Path: path, Message: message}
}

func (r *reader) faultf(path, format string, args ...any) {
	r.faults = append(r.faults, r.at(path, fmt.Sprintf(format, args...)))
}

// manifestPath renames the fields of a declaration that a manifest spells otherwise.
var manifestPath = strings.NewReplacer("needs.", "", "topics", "scope")

// declare holds the declaration to the same checks as any plugin's.
func (r *reader) declare(a *agent) {
	needs := abi.Needs{Model: true, Context: a.Context}
	for _, t := range a.Tools {
		needs.Tools = append(needs.Tools, t.Name)
	}
	a.Identity = encode(abi.Identity{Name: a.Name, Version: a.Version, Description: a.Description, Vendor: a.Vendor, Needs: needs})
	a.ScopeJSON = encode(abi.Scope{Topics: a.Scope, Accepts: a.Accepts})
	a.Table = encode(abi.Transfers{Transfers: a.Transfers, Otherwise: a.Otherwise, Done: a.Done})

	_, identity := validate.Identity([]byte(a.Identity))
	valid, scope := validate.Scope([]byte(a.ScopeJSON))
	_, table := validate.Transfers([]byte(a.Table), a.Name, valid)
	for _, report := range []validate.Report{identity, scope, table} {
		r.note(a.Name, report)
	}
}

// note takes up what is wrong with one part of a declaration.
func (r *reader) note(name string, report validate.Report) {
	for _, problem := range report.Problems {
		path, message := manifestPath.Replace(problem.Field), problem.Message
		if rest, blank := strings.CutPrefix(message, "is blank"); blank && !r.document.Has(path) {
			message = "is missing" + rest
		} else if path == "name" && name == "" {
			message = "is missing: give the plugin a name, such as billing"
		}
		r.faultf(path, "%s", message)
	}
	for _, warning := range report.Warnings {
		r.warnings = append(r.warnings, r.at(manifestPath.Replace(warning.Field), warning.Message))
	}
}

func (r *reader) checkTools(tools []Tool) {
	if len(tools) > maxTools {
		r.faultf("tools", "has %d tools, and the limit is %d: split the agent", len(tools), maxTools)
		return
	}
	const maxFunctionName = 64
	for i, t := range tools {
		path, function := fmt.Sprintf("tools[%d]", i), t.Function()
		switch {
		case t.Name == "":
		case len(function) > maxFunctionName:
			r.faultf(path+".name", "is longer than the %d characters that models allow", maxFunctionName)
		case strings.HasPrefix(function, "transfer_to_") || function == "return_result":
			r.faultf(path+".name", "would reach the model as %s, which is one of the host's own tools", function)
		case slices.ContainsFunc(tools[:i], func(other Tool) bool { return other.Function() == function }):
			r.faultf(path+".name", "would reach the model as %s, as an earlier tool does: list each tool once", function)
		}
		if strings.TrimSpace(t.Description) == "" {
			r.faultf(path+".description", "is missing: tell the model what the tool does")
		}
		if t.Parameters != nil {
			r.checkParameters(path+".parameters", t.Parameters)
		}
	}
}

func (r *reader) request(a *agent) {
	if strings.TrimSpace(a.Prompt) == "" {
		r.faultf("prompt", "is missing: tell the model what the agent knows, and how it should answer")
	}
	tools := []abi.Tool{}
	for _, t := range a.Tools {
		function := abi.Function{Name: t.Function(), Description: t.Description, Parameters: t.Parameters}
		if t.Parameters == nil {
			function.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		tools = append(tools, abi.Tool{Type: "function", Function: function})
	}
	a.RequestHead = `{"system":` + strings.TrimSuffix(encode(strings.TrimSpace(a.Prompt)), `"`)
	a.RequestTail = fmt.Sprintf(`","transfers":true,"stream":%t,"tools":%s,"append":[`, a.Stream, encode(tools))
	if size := len(a.RequestHead) + len(a.RequestTail); size > maxRequest {
		r.faultf("prompt", "has %d KiB with the tools, and the limit is %d: put long material behind a tool", size>>10, maxRequest>>10)
	}
}

func encode(value any) string {
	encoded, _ := record.Encode(value) // Strings, and JSON that the YAML reader wrote.
	return string(encoded)
}
