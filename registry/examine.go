package registry

import (
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/registry/buildinfo"
	"github.com/baton/baton/sandbox"
)

// Examination is what can be told of a plugin without giving it a turn.
type Examination struct {
	// Toolchain is the module's own word for what built it, if it gives any.
	Toolchain string `json:"toolchain"`
	Size      int    `json:"size"`
	// Guard says that it can be placed to read, block and rewrite what others say and do.
	Guard bool `json:"guard,omitempty"`
	// Imports bounds what the module can ever do, whatever it is granted.
	Imports []Capability `json:"imports"`
	// WASI says what the module can do through WASI, in plain words.
	WASI  []string `json:"wasi"`
	Needs []Need   `json:"needs"`
	// UnusableNeeds are those of Needs that no import could use.
	UnusableNeeds []Need `json:"unusable_needs"`
	// UnneededImports are those of Imports that the host will always deny, since no need covers them.
	UnneededImports []Capability `json:"unneeded_imports"`
	// URLs are those in the module's data, up to [MaxURLs]. They are a hint, since a module can
	// build a URL as it runs: only its grants limit where it connects.
	URLs []URL `json:"urls"`
	// URLsOmitted counts the occurrences beyond that limit.
	URLsOmitted int `json:"urls_omitted,omitempty"`
	// ToolchainURLs are those that the Go runtime and JSON Schemas bring with them, and those found
	// only in the data that Build says is its runtime's.
	ToolchainURLs []URL `json:"toolchain_urls"`
	// Build is the module's own word for what it was built from, if it gives any, and BuildProblem
	// says why that is unreadable, if it is.
	Build        *buildinfo.Summary `json:"build,omitempty"`
	BuildProblem string             `json:"build_problem,omitempty"`
}

// Capability is one import.
type Capability struct {
	Import string `json:"import"`
	// Words completes "It can ...".
	Words string `json:"words"`
	// Grant is the key of needs and of grants that it depends on, or empty if it is always allowed.
	Grant string `json:"grant,omitempty"`
}

// Need is one right that a plugin asks for.
type Need struct {
	// Kind is its key in needs, such as "http", and Value one entry of that list, if it is a list.
	Kind  string `json:"kind"`
	Value string `json:"value,omitempty"`
	// Words completes "It asks to ...".
	Words string `json:"words"`
}

var capabilities = map[string]Capability{
	abi.ImportLog:      {abi.ImportLog, "write to the operator's log", ""},
	abi.ImportEmit:     {abi.ImportEmit, "stream text to the user", ""},
	abi.ImportMatch:    {abi.ImportMatch, "ask the local classifier whether a text is in its scope", ""},
	abi.ImportModel:    {abi.ImportModel, "call the operator's language model", "model"},
	abi.ImportHTTP:     {abi.ImportHTTP, "send HTTP requests, with anything that it has seen, to the URLs that it is granted", "http"},
	abi.ImportKV:       {abi.ImportKV, "keep data about a user from one conversation to the next", "kv"},
	abi.ImportTool:     {abi.ImportTool, "call the operator's tools that it is granted", "tools"},
	abi.ImportDelegate: {abi.ImportDelegate, "give tasks to the agents that it is granted", "delegate"},

	abi.ImportAttachment: {abi.ImportAttachment, "read the bytes of the files that it is granted, and create such files", "attachments"},
}

// importFor names the import through which each kind of need is used. Context and files come in the turn,
// and facts go in an outcome.
var importFor = map[string]string{
	"model": abi.ImportModel, "kv": abi.ImportKV, "http": abi.ImportHTTP, "secrets": abi.ImportHTTP,
	"tools": abi.ImportTool, "delegate": abi.ImportDelegate,
}

// The other functions of WASI link, and give a guest nothing.
var wasiWords = map[string]string{
	"clock_time_get": "read the clock",
	"random_get":     "get random numbers",
	"poll_oneoff":    "sleep, within its time limit",
	"fd_write":       "print to the operator's log",
}

// DescribeNeeds lists needs one by one, in plain words. It suits grants of the same shape too.
func DescribeNeeds(needs abi.Needs) []Need {
	out := []Need{}
	if needs.Model {
		out = append(out, Need{Kind: "model", Words: "use the operator's language model, at the operator's cost"})
	}
	if needs.KV {
		out = append(out, Need{Kind: "kv", Words: capabilities[abi.ImportKV].Words})
	}
	for _, prefix := range needs.HTTP {
		words := "send requests to " + prefix
		if key, ok := strings.CutPrefix(prefix, "{{config:"); ok {
			words = "send requests to the URL that the operator sets as " + strings.TrimSuffix(key, "}}")
		} else if strings.HasPrefix(strings.ToLower(prefix), "http:") {
			words += ", unencrypted"
		}
		out = append(out, Need{"http", prefix, words})
	}
	each := func(kind string, values []string, before, after string) {
		for _, value := range values {
			out = append(out, Need{kind, value, before + value + after})
		}
	}
	each("secrets", needs.Secrets, "have the secret ", " put into its requests, without seeing it")
	each("context", needs.Context, "be told the user's ", " by the calling application")
	each("tools", needs.Tools, "call the tool ", "")
	each("delegate", needs.Delegate, "give tasks to ", "")
	for _, kind := range needs.Attachments {
		files := "files of the type " + kind
		if kind == "*/*" {
			files = "files of any type"
		}
		out = append(out, Need{"attachments", kind, "read and create " + files + ", in which masks hide nothing"})
	}
	each("share", needs.Share, "tell other agents the user's ", ", where the calling application has not")
	return out
}

// Examine describes a plugin to a reviewer. No list in the result is nil.
func Examine(p *Plugin) Examination {
	info := sandbox.Info{Size: len(p.Wasm)}
	if p.Remote == nil {
		info = p.Module.Info()
	}
	e := Examination{
		Toolchain: validate.Shorten(info.Toolchain, 200), Size: info.Size, Guard: p.Guards, Needs: DescribeNeeds(p.Identity.Needs),
		Imports: []Capability{}, WASI: []string{}, UnusableNeeds: []Need{}, UnneededImports: []Capability{},
	}
	for _, name := range p.Imports {
		c := capabilities[name]
		e.Imports = append(e.Imports, c)
		if c.Grant != "" && !slices.ContainsFunc(e.Needs, func(n Need) bool { return n.Kind == c.Grant }) {
			e.UnneededImports = append(e.UnneededImports, c)
		}
	}
	for _, need := range e.Needs {
		name, viaImport := importFor[need.Kind]
		if viaImport && !slices.Contains(p.Imports, name) || need.Kind == "secrets" && len(p.Identity.Needs.HTTP) == 0 {
			e.UnusableNeeds = append(e.UnusableNeeds, need)
		}
	}
	for _, i := range info.Imports {
		if words, ok := wasiWords[i.Name]; ok && !slices.Contains(e.WASI, words) {
			e.WASI = append(e.WASI, words)
		}
	}
	slices.Sort(e.WASI)
	runtimeSegments := 0
	if build, err := p.Build(); err != nil {
		e.BuildProblem = err.Error()
	} else if build != nil {
		e.Build, runtimeSegments = build, min(build.RuntimeSegments, len(info.Data))
	}
	e.findURLs(info.Data[runtimeSegments:], info.Data[:runtimeSegments], p.Identity.Needs.HTTP)
	return e
}
