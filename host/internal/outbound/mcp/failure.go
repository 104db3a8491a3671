package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/text/terminal"
)

var (
	errTimeout      = errors.New("the server's time-out passed")
	errClosed       = errors.New("the host is shutting down")
	errTooLarge     = fmt.Errorf("a message is larger than %d bytes", maxMessage)
	errTooManyTools = fmt.Errorf("it lists more than %d tools or %d pages", maxTools, maxPages)
)

// unreadable goes by the words of the SDK's decoder, whose errors have no types.
var unreadable = regexp.MustCompile(`unmarshal|unrecognized content type|nil content|base64`)

// failure is a request that got no result.
type failure struct {
	code    abi.Code
	summary string // fit for a guest
	said    string // the server's own words, whole, which follow the summary
	detail  string // for the operator: it may name paths and addresses
	// mayHaveRun is set unless the request is known not to have taken effect.
	mayHaveRun bool
}

func (f *failure) Error() string {
	if f.detail == "" {
		return f.words()
	}
	return f.words() + ": " + f.detail
}

func (f *failure) words() string { return fmt.Sprintf("%s%.500s", f.summary, f.said) }

func (f *failure) forGuest() *abi.Error {
	if f.mayHaveRun {
		return abi.Errorf(f.code, "%s; the call may have taken effect, and was not repeated", f.words())
	}
	return abi.Errorf(f.code, "%s; the tool did not run", f.words())
}

// explain names the cause of err. ctx is that of the request, and sent says whether it may have
// reached a tool.
func (s *server) explain(ctx context.Context, err error, sent bool) *failure {
	f := &failure{code: abi.CodeUnavailable, mayHaveRun: sent}
	var what string
	switch cause, answer := context.Cause(ctx), serversError(err); {
	case answer != nil:
		what, f.said = "answered with an error: ", terminal.Line(s.scrub(answer.Message))
		if answer.Code == jsonrpc.CodeInvalidParams || answer.Code == jsonrpc.CodeMethodNotFound {
			f.code, f.mayHaveRun = abi.CodeInvalid, false
		}
	case s.life.Err() != nil:
		what = "was closed: " + errClosed.Error()
	case cause == errTimeout:
		what = fmt.Sprintf("did not answer within %v", s.config.Timeout)
	case cause != nil:
		what = "had not answered when the call was cancelled or ran out of time"
	case errors.Is(err, errTooLarge):
		f.code, what = abi.CodeLimit, "was cut off: "+errTooLarge.Error()
	case errors.Is(err, errTooManyTools):
		f.code, what = abi.CodeLimit, "was cut off: "+err.Error()
	case sent && unreadable.MatchString(err.Error()):
		what, f.detail = "answered with a result that is not valid MCP", s.describe(err)
	case sent:
		what, f.detail = "failed or died before it answered", s.describe(err)
	default:
		what, f.detail = "could not be started or reached", s.describe(err)
	}
	f.summary = fmt.Sprintf("the MCP server %q %s", s.name, what)
	return f
}

// describe leaves out the server's URL, which may hold a key.
func (s *server) describe(err error) string {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return fmt.Sprintf("%.1000s", terminal.Line(s.scrub(err.Error())))
}

// serversError returns the error that the server itself answered with, if it did. The SDK reports
// some faults of the connection in the same type.
func serversError(err error) *jsonrpc.Error {
	const rejectedByTransport = -32005
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || errors.Is(err, mcp.ErrConnectionClosed) || answer.Code == rejectedByTransport {
		return nil
	}
	return answer
}
