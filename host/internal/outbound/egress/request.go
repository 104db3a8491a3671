package egress

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/text/urls"
)

const (
	maxHeaders     = 64
	maxHeaderBytes = 32 << 10
	maxRequestBody = 1 << 20
)

// request is a guest's request once admitted, and then each redirect of it.
type request struct {
	method  string
	target  urls.URL
	headers []header
	body    []byte
}

type header struct {
	name  string   // in lower case
	value string   // with its secrets filled in
	scope []Prefix // the destination of each of those
}

var methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}

var (
	// reservedHeader matches those that frame a message, choose an encoding which would hide a
	// secret, or make a proxy serve another URL or trust another client.
	reservedHeader = regexp.MustCompile(`^(host|connection|keep-alive|content-length|transfer-encoding|te|trailer|upgrade|` +
		`http2-settings|expect|accept-encoding|accept-charset|via|forwarded|proxy(-.*)?|x-forwarded-.*|x-envoy-.*|` +
		`x-original-.*|x-rewrite-url|x-host|x-real-ip|x-http-host-override|x-http-method(-override)?|x-method-override)$`)
	rangeHeader = regexp.MustCompile(`(^|-)range$`)
	placeholder = regexp.MustCompile(`\{\{secret:([^{}]{1,64})\}\}`)
)

func (p Policy) admit(in abi.HTTPRequest) (*request, *abi.Error) {
	r := &request{method: cmp.Or(strings.ToUpper(in.Method), http.MethodGet), body: in.BodyBase64}
	if in.Body != "" {
		r.body = []byte(in.Body)
	}
	var err error
	switch r.target, err = urls.Parse(in.URL); {
	case strings.Contains(in.URL, "{{secret:"):
		return nil, abi.Errorf(abi.CodeInvalid, "a secret is filled in only in a header, never in the URL")
	case err != nil:
		return nil, abi.Errorf(abi.CodeInvalid, "%v", err)
	case !p.allows(r.target):
		return nil, abi.Errorf(abi.CodeDenied, "%.200s is not allowed: this agent needs and was granted %s", r.target.String()+r.target.Path, p.describe())
	case !slices.Contains(methods, r.method):
		return nil, abi.Errorf(abi.CodeInvalid, "the method %.20q is not one of %s", in.Method, strings.Join(methods, ", "))
	case in.Body != "" && len(in.BodyBase64) > 0:
		return nil, abi.Errorf(abi.CodeInvalid, "give body or body_base64, not both")
	case len(r.body) > maxRequestBody:
		return nil, abi.Errorf(abi.CodeLimit, "the body is larger than %d bytes; send it in parts", maxRequestBody)
	case len(in.Headers) > maxHeaders:
		return nil, abi.Errorf(abi.CodeLimit, "the request has more than %d headers", maxHeaders)
	}
	size := 0
	for _, name := range slices.Sorted(maps.Keys(in.Headers)) {
		// The size as written, since the size as sent would tell a guest how long a secret is.
		if size += len(name) + len(in.Headers[name]); size > maxHeaderBytes {
			return nil, abi.Errorf(abi.CodeLimit, "the headers are larger than %d bytes", maxHeaderBytes)
		}
		h, refusal := p.admitHeader(r.target, name, in.Headers[name])
		if refusal != nil {
			return nil, refusal
		}
		if slices.ContainsFunc(r.headers, func(other header) bool { return other.name == h.name }) {
			return nil, abi.Errorf(abi.CodeInvalid, "the header %.64q is given twice, in different cases", h.name)
		}
		r.headers = append(r.headers, h)
	}
	return r, nil
}

func (p Policy) admitHeader(t urls.URL, name, value string) (header, *abi.Error) {
	const maxSecretsInHeader = 4
	h := header{name: strings.ToLower(name)}
	uses := placeholder.FindAllStringSubmatch(value, maxSecretsInHeader+1)
	switch {
	case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
		return h, abi.Errorf(abi.CodeInvalid, "the header %.64q has a character that HTTP does not allow", name)
	case reservedHeader.MatchString(h.dashed()):
		return h, abi.Errorf(abi.CodeDenied, "the header %.64q is the host's to set; leave it out", name)
	case rangeHeader.MatchString(h.dashed()) && p.readsWhole(t):
		return h, abi.Errorf(abi.CodeDenied, "the header %.64q is not allowed, since a part of a reply could hold part of a secret or a masked value; ask for the whole reply", name)
	case len(uses) > maxSecretsInHeader:
		return h, abi.Errorf(abi.CodeLimit, "the header %.64q has more than %d secrets", name, maxSecretsInHeader)
	case len(uses) != strings.Count(value, "{{secret:"):
		return h, abi.Errorf(abi.CodeInvalid, "the header %.64q has a malformed placeholder; write {{secret:NAME}}", name)
	}
	var replacements []string
	for _, use := range uses {
		secret, granted := p.Secrets[use[1]]
		switch secret.Value = strings.TrimSpace(secret.Value); {
		case !granted:
			return h, abi.Errorf(abi.CodeDenied, "the secret %q is not both needed and granted", use[1])
		case !secret.For.Holds(t):
			return h, abi.Errorf(abi.CodeDenied, "the secret %q may be sent only to %v", use[1], secret.For)
		case secret.Value == "":
			return h, abi.Errorf(abi.CodeUnavailable, "the secret %q has no value; the operator sets its variable, or the caller gives it with the turn", use[1])
		case !httpguts.ValidHeaderFieldValue(secret.Value):
			return h, abi.Errorf(abi.CodeUnavailable, "the secret %q has a line break or a control character, so it cannot go in a header", use[1])
		}
		replacements = append(replacements, use[0], secret.Value)
		h.scope = append(h.scope, secret.For)
	}
	h.value = strings.NewReplacer(replacements...).Replace(value)
	return h, nil
}

// dashed is the name as CGI-style servers read it, for which - and _ are alike.
func (h header) dashed() string { return strings.ReplaceAll(h.name, "_", "-") }
