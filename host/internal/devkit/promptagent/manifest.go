// Package promptagent turns a YAML manifest into an ordinary plugin, with no compiler. Call [Compile]
// for an agent, and [CompileGuard] for a guard. [Decompile] gives a reviewer the prompt back.
package promptagent

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/textfile"
)

const (
	// maxRequest bounds the prompt, its files and the tools together, and leaves a request room for the tools' answers.
	maxRequest = 256 << 10
)

type manifest struct {
	Name        string `yaml:"name"`
	Version     string `yaml:"version"`
	Description string `yaml:"description"`
	Vendor      string `yaml:"vendor"`

	Prompt    string          `yaml:"prompt"`
	Files     []string        `yaml:"files"`
	Config    json.RawMessage `yaml:"config" schema:"true"`
	Scope     []abi.Topic     `yaml:"scope"`
	Accepts   json.RawMessage `yaml:"accepts" schema:"true"`
	Transfers []abi.Transfer  `yaml:"transfers"`
	Otherwise string          `yaml:"otherwise"`
	Done      string          `yaml:"done"`

	Tools    []Tool   `yaml:"tools"`
	Context  []string `yaml:"context"`
	Stream   bool     `yaml:"stream"`
	MaxCalls int      `yaml:"max_model_calls" min:"1" max:"32"`

	Data        json.RawMessage   `yaml:"data" schema:"true"`
	Share       map[string]string `yaml:"share"`
	Attachments []string          `yaml:"attachments"`
}

// agent is a manifest that passed its checks, with the JSON that its module holds.
type agent struct {
	manifest
	Identity, ScopeJSON, Table string
	// RequestHead is a model request up to the end of the system text, and RequestTail the rest of
	// it up to the messages that a tool loop appends.
	RequestHead, RequestTail string
	// Wording, Documents and Unplaced make up the system text of an agent that [agent.Briefs]: its prompt, its
	// files, and the settings that the prompt has no place for.
	Wording, Unplaced wording
	Documents         []File
	// FirstRelease and BeforeFacts ask for the code that earlier releases wrote, so that [Decompile] knows their modules.
	FirstRelease, BeforeFacts bool
}

// Briefs reports whether the system text is more than the prompt.
func (a *agent) Briefs() bool {
	return a.Config != nil || len(a.Documents) > 0 || len(a.Context) > 0 && !a.BeforeFacts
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
	a.Documents = r.readFiles(a.Files)
	r.check(a)
	warnings, err := r.findings()
	return a, warnings, err
}

// check fills in the agent's JSON, and notes what is wrong with it.
func (r *reader) check(a *agent) {
	r.declare(a)
	r.checkTools(a)
	r.checkOwnTools(a)
	r.placeSettings(a)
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
	needs := abi.Needs{Model: true, Context: a.Context, Attachments: a.Attachments, Share: a.ShareKeys()}
	for _, t := range a.Tools {
		needs.Tools = append(needs.Tools, t.Name)
	}
	a.Identity = encode(abi.Identity{Name: a.Name, Version: a.Version, Description: a.Description, Vendor: a.Vendor, Needs: needs, Config: a.Config})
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
		if strings.HasPrefix(path, "share[") {
			path = "share"
		}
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

func (r *reader) request(a *agent) {
	if strings.TrimSpace(a.Prompt) == "" {
		r.faultf("prompt", "is missing: tell the model what the agent knows, and how it should answer")
	}
	a.RequestHead = `{"system":` + strings.TrimSuffix(encode(strings.TrimSpace(a.Prompt)), `"`)
	a.RequestTail = fmt.Sprintf(`","transfers":true,"stream":%t,"tools":%s,"append":[`, a.Stream, encode(a.offered()))
	size, with := max(len(a.RequestHead), a.Wording.Size())+a.Unplaced.Size()+len(a.RequestTail), "the tools"
	for _, file := range a.Documents {
		size, with = size+len(file.Constant()), "the files and the tools"
	}
	if size > maxRequest {
		r.faultf("prompt", "has %d KiB with %s, and the limit is %d: put long material behind a tool", size>>10, with, maxRequest>>10)
	}
}

func encode(value any) string {
	encoded, _ := record.Encode(value) // Strings, and JSON that the YAML reader wrote.
	return string(encoded)
}
