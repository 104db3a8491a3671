package egress

import (
	"net/http"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/text/urls"
)

func isRedirect(response *http.Response) bool {
	return slices.Contains([]int{301, 302, 303, 307, 308}, response.StatusCode) && response.Header.Get("Location") != ""
}

// redirect turns r into the request that the response asks for, if the policy allows that one.
func (r *request) redirect(policy Policy, response *http.Response) *abi.Error {
	location := response.Header.Get("Location")
	var next urls.URL
	resolved, err := r.target.Std().Parse(location)
	if err == nil {
		next, err = urls.Parse(resolved.String())
	}
	if err != nil {
		return abi.Errorf(abi.CodeDenied, "%v redirected to a URL that is malformed, or is not plain http or https", r.target.Origin)
	}
	for name, secret := range policy.Secrets {
		if !secret.For.Holds(next) && newScrubber(map[string]Secret{name: secret}).finds(location) {
			return abi.Errorf(abi.CodeDenied, "%v redirected to a URL that would carry a secret beyond its destination", r.target.Origin)
		}
	}
	if !policy.allows(next) {
		return abi.Errorf(abi.CodeDenied, "%v redirected to a URL at %v that is not allowed: this agent needs and was granted %s",
			r.target.Origin, next.Origin, policy.describe())
	}

	status := response.StatusCode
	toGet := status == http.StatusSeeOther && r.method != http.MethodHead || status < http.StatusSeeOther && r.method == http.MethodPost
	if toGet {
		r.method, r.body = http.MethodGet, nil
	}
	if policy.Redirecting != nil {
		if refusal := policy.Redirecting(r.method, next); refusal != nil {
			return abi.Errorf(refusal.Code, "%v redirected to a URL at %v that %s", r.target.Origin, next.Origin, refusal.Message)
		}
	}
	// A header that is dropped stays dropped, even if a later redirect leads back.
	r.headers = slices.DeleteFunc(r.headers, func(h header) bool {
		return slices.ContainsFunc(h.scope, func(p Prefix) bool { return !p.Holds(next) }) ||
			next.Origin != r.target.Origin && (h.name == "authorization" || h.name == "cookie") ||
			toGet && strings.HasPrefix(h.name, "content-") ||
			rangeHeader.MatchString(h.dashed()) && policy.readsWhole(next)
	})
	r.target = next
	return nil
}
