package registry

import "strings"

// NotSandboxed is said of a remote agent wherever one is shown.
const NotSandboxed = "not sandboxed"

// Remote says how to reach an agent that runs elsewhere. Its [Plugin] has no Module, and holds its card as Wasm.
type Remote struct {
	Endpoint string `json:"endpoint"`
	// Protocol is A2A's name for the binding.
	Protocol string `json:"protocol"`
	// Sandboxed is always false, so that no reader of JSON has to infer it.
	Sandboxed bool `json:"sandboxed"`

	Host   string `json:"-"`
	Tenant string `json:"-"`
	// Extended says that its card has Baton's extension.
	Extended    bool         `json:"-"`
	Credentials []Credential `json:"-"`
}

// Credential is a header whose value names one of the secrets that a remote agent needs.
type Credential struct{ Secret, Header, Value string }

// Words completes "It is ...".
func (r *Remote) Words() string {
	return "a remote agent at " + r.Endpoint + ", " + NotSandboxed + ": it can keep and pass on all that it is sent"
}

// NameFromTitle makes a valid name from any text: "Currency Agent" gives "currency-agent".
func NameFromTitle(title string) string {
	return nameFromFile(strings.NewReplacer("/", " ", `\`, " ").Replace(title))
}
