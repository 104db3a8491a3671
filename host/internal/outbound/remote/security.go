package remote

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"golang.org/x/net/http/httpguts"

	"github.com/baton/baton/registry"
)

// maxCredentials bounds the schemes that one request must meet together.
const maxCredentials = 8

var notInSecretName = regexp.MustCompile(`^[.-]|[^A-Za-z0-9_.-]`)

// credentialsOf meets the first of the card's requirements that headers can. A card that requires nothing
// is offered the first of its schemes.
func credentialsOf(card *a2a.AgentCard) ([]registry.Credential, error) {
	options, optional := slices.Clone(card.SecurityRequirements), len(card.SecurityRequirements) == 0
	if optional {
		for _, name := range slices.Sorted(maps.Keys(card.SecuritySchemes)) {
			options = append(options, a2a.SecurityRequirements{name: nil})
		}
	}
	for _, option := range options {
		optional = optional || len(option) == 0
		if credentials := meet(option, card.SecuritySchemes); credentials != nil {
			return credentials, nil
		}
	}
	if optional {
		return nil, nil
	}
	return nil, errors.New("the card asks for credentials that Baton cannot give: it sends secrets only in headers, and has no client certificate")
}

// meet returns nil unless each of the schemes has a header of its own.
func meet(required a2a.SecurityRequirements, schemes a2a.NamedSecuritySchemes) (credentials []registry.Credential) {
	if len(required) > maxCredentials {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(required)) {
		header, before := placeOf(schemes[name])
		secret := notInSecretName.ReplaceAllString(string(name), "_")
		secret = secret[:min(len(secret), 64)]
		taken := slices.ContainsFunc(credentials, func(other registry.Credential) bool { return other.Header == header || other.Secret == secret })
		if header == "" || secret == "" || taken {
			return nil
		}
		credentials = append(credentials, registry.Credential{Secret: secret, Header: header, Value: before + "{{secret:" + secret + "}}"})
	}
	return credentials
}

// placeOf returns the header in which a scheme's secret goes, if any, and what stands before it there.
func placeOf(scheme a2a.SecurityScheme) (header, before string) {
	isToken := func(text string) bool { return len(text) <= 64 && httpguts.ValidHeaderFieldName(text) }
	switch scheme := scheme.(type) {
	case a2a.OAuth2SecurityScheme, a2a.OpenIDConnectSecurityScheme:
		return "authorization", "Bearer "
	case a2a.HTTPAuthSecurityScheme:
		if isToken(scheme.Scheme) {
			// The name has no case, but many servers look for "Bearer".
			return "authorization", strings.ToUpper(scheme.Scheme[:1]) + scheme.Scheme[1:] + " "
		}
	case a2a.APIKeySecurityScheme:
		if isToken(scheme.Name) && scheme.Location == a2a.APIKeySecuritySchemeLocationHeader {
			return strings.ToLower(scheme.Name), ""
		} else if isToken(scheme.Name) && scheme.Location == a2a.APIKeySecuritySchemeLocationCookie {
			return "cookie", scheme.Name + "="
		}
	}
	return "", ""
}
