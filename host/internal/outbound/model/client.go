package model

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	lru "github.com/hashicorp/golang-lru/v2"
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
	// origin marks the reasoning that this model wrote.
	origin string

	lessons  *lru.Cache[shape, lesson]
	learning sync.Mutex
	// batch is the size that embeddings last had to be split to, or zero.
	batch atomic.Int64
	// sawUnopened holds the agents whose last answer began inside a thought.
	sawUnopened sync.Map

	sleep func(context.Context, time.Duration) error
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
	c.origin = fmt.Sprintf("%.4x", sha256.Sum256([]byte(c.address+" "+settings.Name)))
	// This drops the nulls, which only cancel what a model would inherit.
	c.settings.Extra = config.MergePatch(nil, settings.Extra)
	c.lessons, _ = lru.New[shape, lesson](maxShapes) // fails only on a size below 1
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
// Nothing is retried after onText has been called. An answer that stays empty is no failure.
func (c *Client) Complete(ctx context.Context, request Request, onText func(string)) (Reply, error) {
	s := shapeOf(request, onText != nil)
	known, _ := c.lessons.Get(s)
	n := negotiation{kept: known.needed, accepted: known.accepted}
	var answer *answer
	var open adjustment
	reply := Reply{Usage: Usage{Calls: 1}}
	err := c.retry(ctx, c.retries, func(ctx context.Context, x *exchange) error {
		answer, x.made = c.newAnswer(request, onText), n.current()
		err := c.attempt(ctx, x, request, answer)
		usage, estimated := answer.usage(request, err == nil || x.leftUnanswered(ctx))
		reply.Usage, reply.Estimated = reply.Usage.Add(usage), reply.Estimated || estimated
		if err == nil {
			err = answer.close()
		}
		x.final, open = answer.shown, x.open
		return err
	}, n.next)
	if err != nil && !errors.Is(err, errEmpty) {
		return reply, err
	}
	c.noteThoughts(request.Agent, answer)
	reply.Usage = reply.Usage.Add(c.learn(ctx, s, n.current(), open))
	reply.Message, reply.Truncated = answer.message(request), answer.finish == finishLength
	return reply, nil
}

func (c *Client) attempt(ctx context.Context, x *exchange, request Request, a *answer) error {
	if c.usesResponses(x) {
		return c.respond(ctx, x, request, a)
	}
	return c.chat(ctx, x, request, a)
}
