package promptagent

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
)

const maxTools = 64

// The tools that the module answers itself. Each is also the name of its function in outcome.wat.
const (
	dataTool  = "show_data"
	shareTool = "share_facts"
)

// Tool is a tool of one of the operator's MCP servers, as the model is told of it. Without a description, the
// server's is used, and so are its parameters if there are none.
type Tool struct {
	Name        string          `yaml:"name" json:"name"`
	Description string          `yaml:"description" json:"description"`
	Parameters  json.RawMessage `yaml:"parameters" json:"parameters" schema:"true"`
	// FilesTo says who gets the files that it returns. The default is the model.
	FilesTo string `yaml:"files_to" json:"files_to,omitempty" enum:"model,user,both"`
}

var notInFunctionName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// Function is the name by which a model calls the tool: crm/lookup becomes crm_lookup.
func (t Tool) Function() string { return notInFunctionName.ReplaceAllString(t.Name, "_") }

// ShowsFiles reports whether the model gets the tool's files.
func (t Tool) ShowsFiles() bool { return t.FilesTo != "user" }

// SendsFiles reports whether the user gets them.
func (t Tool) SendsFiles() bool { return t.FilesTo == "user" || t.FilesTo == "both" }

// These say which parts of the templates an agent has.

func (a *agent) Loops() bool       { return len(a.Tools)+len(a.OwnTools()) > 0 }
func (a *agent) PassesFiles() bool { return len(a.Tools) > 0 && len(a.Attachments) > 0 }
func (a *agent) SendsFiles() bool  { return slices.ContainsFunc(a.Tools, Tool.SendsFiles) }
func (a *agent) Concludes() bool   { return len(a.OwnTools()) > 0 || a.SendsFiles() }

func (a *agent) ShareKeys() []string { return slices.Sorted(maps.Keys(a.Share)) }

// DataRequires lists the keys that the data must have.
func (a *agent) DataRequires() []string {
	var schema map[string]json.RawMessage
	var required []string
	_ = json.Unmarshal(a.Data, &schema)
	_ = json.Unmarshal(schema["required"], &required) // Any other shape requires nothing.
	return required
}

// factsSchema is the parameters of the tool that shares facts.
type factsSchema struct {
	Type       string                `json:"type"`
	Properties map[string]factSchema `json:"properties"`
}

type factSchema struct {
	Type        string `json:"type"`
	Description string `json:"description"`
}

// OwnTools lists the tools with which the model adds to the outcome.
func (a *agent) OwnTools() (own []abi.Function) {
	if a.Data != nil {
		own = append(own, abi.Function{
			Name: dataTool, Parameters: a.Data,
			Description: "Gives the user's application data to show beside your answer. A later call replaces it. Answer in words too.",
		})
	}
	if len(a.Share) > 0 {
		facts := factsSchema{Type: "object", Properties: map[string]factSchema{}}
		for key, description := range a.Share {
			facts.Properties[key] = factSchema{Type: "string", Description: description}
		}
		own = append(own, abi.Function{
			Name: shareTool, Parameters: json.RawMessage(encode(facts)),
			Description: "Notes facts for the other agents, so that the user need not repeat them. Call it when you learn one. " +
				"Leave out what you do not know. An empty string withdraws a fact.",
		})
	}
	return own
}

// offered lists all the tools of a model request.
func (a *agent) offered() []abi.Tool {
	tools := []abi.Tool{}
	for _, t := range a.Tools {
		tool := abi.Tool{Type: "function", Function: abi.Function{Name: t.Function(), Description: t.Description, Parameters: t.Parameters}}
		if t.Description == "" {
			tool.Describes = t.Name
		} else if t.Parameters == nil {
			tool.Function.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		tools = append(tools, tool)
	}
	for _, function := range a.OwnTools() {
		tools = append(tools, abi.Tool{Type: "function", Function: function})
	}
	return tools
}

func (r *reader) checkTools(a *agent) {
	own := a.OwnTools()
	if count := len(a.Tools) + len(own); count > maxTools {
		r.faultf("tools", "has %d tools, counting any for data and share, and the limit is %d: split the agent", count, maxTools)
		return
	}
	const maxFunctionName = 64
	for i, t := range a.Tools {
		path, function := fmt.Sprintf("tools[%d]", i), t.Function()
		switch {
		case t.Name == "":
		case len(function) > maxFunctionName:
			r.faultf(path+".name", "is longer than the %d characters that models allow", maxFunctionName)
		case strings.HasPrefix(function, "transfer_to_") || function == "return_result":
			r.faultf(path+".name", "would reach the model as %s, which is one of the host's own tools", function)
		case slices.ContainsFunc(own, func(other abi.Function) bool { return other.Name == function }):
			r.faultf(path+".name", "would reach the model as %s, as the tool for data or share does", function)
		case slices.ContainsFunc(a.Tools[:i], func(other Tool) bool { return other.Function() == function }):
			r.faultf(path+".name", "would reach the model as %s, as an earlier tool does: list each tool once", function)
		}
		if t.Description != "" && strings.TrimSpace(t.Description) == "" {
			r.faultf(path+".description", "is blank: tell the model what the tool does, or leave this out to use the server's")
		}
		if t.Parameters != nil {
			r.checkParameters(path+".parameters", t.Parameters)
		}
		if t.FilesTo != "" && len(a.Attachments) == 0 {
			r.faultf(path+".files_to", "needs the types of the files: list them under `attachments`, such as [application/pdf]")
		}
	}
}

func (r *reader) checkOwnTools(a *agent) {
	const maxRequired = 64
	if a.Data != nil {
		r.checkParameters("data", a.Data)
		var schema map[string]any
		if json.Unmarshal(a.Data, &schema) == nil && schema["type"] != nil && schema["type"] != "object" {
			r.faultf("data.type", "must be object, as a tool's parameters are: put the list or the value under `properties`")
		}
		if count := len(a.DataRequires()); count > maxRequired {
			r.faultf("data.required", "has %d keys, and the limit is %d: require fewer", count, maxRequired)
		}
	}
	for _, key := range a.ShareKeys() {
		if strings.TrimSpace(a.Share[key]) == "" {
			r.faultf("share."+key, "has no description: tell the model what this fact is")
		}
	}
	if len(a.OwnTools()) > 0 && a.MaxCalls == 1 {
		r.faultf("max_model_calls", "must be 2 or more, since the model gives data and facts by calling a tool")
	}
}
