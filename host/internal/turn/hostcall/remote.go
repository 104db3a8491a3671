package hostcall

import (
	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/remote"
)

// dropUngranted takes out of a remote agent's request the credentials that its card names and the operator
// withheld. Whether it can do without them is for its server to say.
func (d *Dispatcher) dropUngranted(request abi.HTTPRequest) {
	if d.Agent.Remote == nil {
		return
	}
	for _, credential := range d.Agent.Remote.Credentials {
		if _, granted := d.Agent.Rights.Secrets[credential.Secret]; !granted {
			delete(request.Headers, credential.Header)
		}
	}
}

// polls reports whether a request only asks a remote agent about its task. The host wrote it, so it can tell.
func (d *Dispatcher) polls(request abi.HTTPRequest) bool {
	return d.Agent.Remote != nil && remote.Polls(request)
}
