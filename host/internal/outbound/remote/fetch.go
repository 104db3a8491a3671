package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/text/urls"
)

// SourcePrefix stands before the URL of a remote agent, where a plugin has a file or a reference.
const SourcePrefix = "a2a:"

const wellKnown = "/.well-known/agent-card.json"

// ErrPrivate means that a card is at an address which no grant names.
var ErrPrivate = errors.New("is inside your network")

// Fetch returns the canonical card at an address, under the rules for egress. A private address must be the
// origin of one of the granted URLs, and no redirect may leave the origin.
func Fetch(ctx context.Context, address urls.URL, granted []string) ([]byte, error) {
	policy := egress.Policy{Prefixes: []egress.Prefix{originOf(address)}}
	for _, grant := range granted {
		if parsed, err := urls.ParsePrefix(grant); err == nil {
			policy.Granted = append(policy.Granted, originOf(parsed))
		}
	}
	if origin := policy.Prefixes[0]; origin.Internal() && !slices.Contains(policy.Granted, origin) {
		return nil, fmt.Errorf("%v %w; allow it with --grant http:%v", address.Origin, ErrPrivate, origin)
	}
	client := egress.New(egress.Options{MaxReply: MaxCard})
	defer client.Close()
	places := []string{address.Path}
	if !strings.HasSuffix(address.Path, ".json") {
		places = slices.Compact([]string{strings.TrimSuffix(address.Path, "/") + wellKnown, wellKnown})
	}
	for i := 0; ; i++ {
		request := abi.HTTPRequest{URL: address.String() + places[i], Headers: map[string]string{"accept": jsonType, a2a.SvcParamVersion: string(a2a.Version)}}
		switch reply, refusal := client.Do(ctx, policy, request); {
		case refusal != nil:
			return nil, fmt.Errorf("the card could not be fetched: %s", refusal.Message)
		case reply.Status == http.StatusOK:
			return Canonical(append(reply.BodyBase64, reply.Body...))
		case i == len(places)-1:
			return nil, fmt.Errorf("%s answered with the status %d; name the agent's address, or a card that is public and ends in .json", request.URL, reply.Status)
		}
	}
}

func originOf(address urls.URL) egress.Prefix {
	prefix, _ := egress.ParsePrefix(address.String() + "/") // It has been parsed before.
	return prefix
}
