package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	openai "github.com/sashabaranov/go-openai"

	"github.com/baton/baton/host/internal/config"
)

const (
	defaultTimeout = 2 * time.Minute
	defaultRetries = 2
)

// Client calls one model. It is safe for concurrent use and needs no closing: all clients share
// one pool of connections.
type Client struct {
	settings config.Model
	library  openai.ClientConfig
	key      string
	// address is the base URL without credentials, for messages.
	address string
	retries int
	// refused holds the optional parameters that this provider has turned down.
	refused atomic.Uint32
	sleep   func(context.Context, time.Duration) error
}

// New checks the settings and reads the API key, without touching the network. A key that is
// named but not set is no error until a provider asks for it, since local servers need none.
func New(settings config.Model, getenv func(string) string) (*Client, error) {
	if settings.Name == "" {
		return nil, errors.New("the model has no name: set its name in baton.yaml")
	}
	base, err := url.Parse(settings.BaseURL)
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		return nil, fmt.Errorf("model %q needs a base_url that starts with http:// or https://, such as http://localhost:11434/v1", settings.Name)
	}
	if base.RawQuery != "" || base.Fragment != "" {
		return nil, fmt.Errorf("the base_url of model %q has a query or a fragment: remove it, and use api_key_env or api_version", settings.Name)
	}
	if strings.HasSuffix(base.Hostname(), ".openai.azure.com") && settings.APIVersion == "" && !strings.Contains(base.Path, "/openai/v1") {
		return nil, fmt.Errorf("model %q is on Azure: set api_version, or end base_url with /openai/v1", settings.Name)
	}
	c := &Client{settings: settings, retries: defaultRetries, sleep: sleep}
	c.settings.Timeout = cmp.Or(settings.Timeout, defaultTimeout)
	c.address = base.Scheme + "://" + base.Host + base.Path
	if settings.Retries != nil {
		c.retries = max(*settings.Retries, 0)
	}
	if settings.APIKeyEnv != "" && getenv != nil {
		c.key = strings.TrimSpace(getenv(settings.APIKeyEnv))
	}
	if strings.ContainsFunc(c.key, unicode.IsControl) {
		return nil, fmt.Errorf("the API key in $%s holds a line break or another control character: set it to the key alone", settings.APIKeyEnv)
	}
	c.library = libraryConfig(settings, c.key)
	return c, nil
}

func libraryConfig(settings config.Model, key string) openai.ClientConfig {
	library := openai.DefaultConfig(key)
	library.BaseURL = settings.BaseURL
	// Keep-alive comments count against this limit. The time-out and the size cap bound them.
	library.EmptyMessagesLimit = maxStreamBytes
	if settings.APIVersion != "" {
		library.APIType = openai.APITypeAzure
		library.APIVersion = settings.APIVersion
	}
	return library
}

// Name returns the model's name, as configured.
func (c *Client) Name() string { return c.settings.Name }

// Complete implements [Completer]. A failure is an [*Error], or ctx's own error once ctx has ended.
// Nothing is retried after onText has been called.
func (c *Client) Complete(ctx context.Context, request Request, onText func(string)) (Reply, error) {
	attempt := c.chat
	if needsResponses(c.settings.Name) {
		attempt = c.respond
	}
	var answer *answer
	usage := Usage{Calls: 1}
	err := c.retry(ctx, func(ctx context.Context, x *exchange) error {
		answer = newAnswer(onText)
		err := attempt(ctx, x, request, answer)
		if err == nil {
			err = answer.close()
		}
		usage = usage.Add(answer.usage(request, err == nil))
		x.final = answer.shown
		return err
	})
	if err != nil {
		return Reply{Usage: usage}, err
	}
	return Reply{Message: answer.message(request), Truncated: answer.finish == finishLength, Usage: usage}, nil
}
