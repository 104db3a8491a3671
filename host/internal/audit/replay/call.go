package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn/hostcall"
	"github.com/baton/baton/sandbox"
)

// compare runs one call again, and adds it to the report.
func (r *reading) compare(ctx context.Context, call recorded) error {
	r.report.Calls++
	departure, skipped, err := r.run(ctx, call)
	switch {
	case err != nil:
		return err
	case departure != nil:
		r.report.depart(call.place, departure)
	case skipped != "":
		r.report.skip(call.place, skipped)
	default:
		r.report.Identical++
		if call.Failure != nil {
			r.report.Failed++
		}
	}
	return nil
}

func (r *reading) run(ctx context.Context, call recorded) (_ *Departure, skipped string, _ error) {
	if r.overdue {
		return nil, "an earlier call did not finish", nil
	}
	module, err := r.modules.get(ctx, moduleKey{call.Digest, call.Memory})
	if module.remote != nil {
		departure, err := r.runRemote(ctx, call, module.remote)
		return departure, "", err
	}
	if err != nil || module.Module == nil {
		return nil, module.refusal, err
	}
	sameCode := r.options.With == nil
	// Fuel, and the step at which the clock stopped a call, hold for one module and one way of metering.
	sameMeter := sameCode && call.Rewriter == sandbox.RewriterVersion
	again := sandbox.Call{Export: call.Export, Input: call.input, Fuel: call.FuelLimit, Timeout: r.options.Timeout}
	cutShort := call.Failure != nil && call.Failure.Stop != nil
	if cutShort && sameMeter {
		again.StopAt, cutShort = (*sandbox.Stop)(call.Failure.Stop), false
	}
	w := newWorld(call, sameCode, cutShort)
	w.files, again.World = &r.files, w

	timed, cancel := context.WithTimeout(ctx, r.options.Timeout)
	defer cancel()
	result, err := module.Call(timed, again)
	stopped, failed := errors.AsType[*sandbox.Failure](err)
	failure := record.FailureOf(stopped)
	r.report.HostCalls += w.next
	r.report.Fuel, r.report.RecordedFuel = r.report.Fuel+result.Fuel, r.report.RecordedFuel+call.Fuel
	switch {
	case ctx.Err() != nil || err != nil && !failed:
		return nil, "", cmp.Or(ctx.Err(), err)
	case w.departure != nil:
		return w.departure, "", nil
	case failed && timed.Err() != nil:
		r.overdue = true
		return nil, fmt.Sprintf("it did not finish in %s (--timeout)", r.options.Timeout), nil
	case errors.As(w.fileErr, new(unreadable)):
		return nil, excerpt(w.fileErr.Error()), nil
	case w.fileErr != nil:
		return nil, "", w.fileErr
	case w.next < len(w.requests):
		return w.unasked(result, failure), "", nil
	case cutShort:
		return nil, "the clock had ended it, at a point that other code has no match for; its requests up to there are the same", nil
	}
	return w.compareEnd(call, result, failure, sameMeter), "", nil
}

// unasked is the departure of a call that ended before its next recorded request.
func (w *world) unasked(result sandbox.Result, failure *record.Failure) *Departure {
	return &Departure{In: inRequest, Request: w.next + 1, Recorded: describe(w.requests[w.next]), Replayed: "no request: it " + ending(result.Answered, failure)}
}

func (w *world) compareEnd(call recorded, result sandbox.Result, failure *record.Failure, sameMeter bool) *Departure {
	if call.Suspended && w.ended {
		failure = nil // The host stopped it, as it had then.
	}
	was, is := ending(call.Answered, call.Failure), ending(result.Answered, failure)
	if was != is && (sameMeter || failure == nil || call.Failure == nil || failure.Kind != call.Failure.Kind) {
		return &Departure{In: inEnding, Recorded: was, Replayed: is}
	}
	if departure := w.differ(inAnswer, call.Answer, call.AnswerOmitted, result.Answer); departure != nil {
		return departure
	}
	if sameMeter && result.Fuel != call.Fuel {
		return &Departure{In: inFuel, Recorded: strconv.FormatUint(call.Fuel, 10), Replayed: strconv.FormatUint(result.Fuel, 10)}
	}
	// Past the log's limit, the record has only a part of the output.
	if w.exact && w.logged <= hostcall.MaxLog {
		return differ(inOutput, []byte(call.Output), []byte(strings.ToValidUTF8(string(w.output), "\uFFFD")), true)
	}
	return nil
}

// differ goes by the digest, where the record has only that.
func (w *world) differ(in string, recorded []byte, omitted *record.Omitted, replayed []byte) *Departure {
	if omitted == nil {
		return differ(in, recorded, replayed, w.exact)
	}
	if again := record.Omit(replayed); *again != *omitted {
		return &Departure{In: in, Recorded: omitted.String(), Replayed: again.String()}
	}
	return nil
}

func ending(answered bool, failure *record.Failure) string {
	switch {
	case failure != nil:
		return "failed with " + excerpt(failure.String())
	case answered:
		return "answered"
	}
	return "returned with no answer"
}

func describe(request record.HostCall) string {
	if request.RequestOmitted != nil {
		return request.Import + " " + request.RequestOmitted.String()
	}
	return excerpt(request.Import + " " + string(request.Request))
}

// world answers a guest's host calls from the record.
type world struct {
	*hostcall.Senses
	requests []record.HostCall
	next     int
	// exact is false for another version of the module, and open if the record stops before the call did.
	exact, open bool
	// ended is set once the record has had the host end the call.
	ended     bool
	departure *Departure
	output    []byte
	logged    int

	files *files
	// fileErr is why the bytes of a reply could not be had.
	fileErr error
}

func newWorld(call recorded, exact, open bool) *world {
	w := &world{Senses: hostcall.RecordedSenses(call.Senses), requests: call.requests, exact: exact, open: open}
	if !exact {
		w.requests = slices.DeleteFunc(w.requests, func(request record.HostCall) bool { return request.Import == abi.ImportLog })
	}
	return w
}

var errOffRecord = errors.New("the record has no reply to this request")

// HostCall implements sandbox.World.
func (w *world) HostCall(ctx context.Context, name string, request []byte) ([]byte, error) {
	defer w.AfterHostCall()
	if name == abi.ImportLog {
		if w.logged += len(request); !w.exact {
			return []byte(`{"ok":{}}`), nil
		}
	}
	made := record.HostCall{Import: name, Request: request}
	switch {
	case w.next == len(w.requests) && w.open:
		return nil, errOffRecord
	case w.next == len(w.requests):
		w.departure = &Departure{In: inRequest, Recorded: "no request", Replayed: describe(made)}
	case w.requests[w.next].Import != name:
		w.departure = &Departure{In: inRequest, Recorded: describe(w.requests[w.next]), Replayed: describe(made)}
	default:
		if w.departure = w.differ(inRequest, w.requests[w.next].Request, w.requests[w.next].RequestOmitted, request); w.departure != nil {
			w.departure.Field = strings.TrimSpace(name + " " + w.departure.Field)
		}
	}
	if w.departure != nil {
		w.departure.Request = w.next + 1
		return nil, errOffRecord
	}
	served := w.requests[w.next]
	if w.next++; served.Ended != "" {
		w.ended = true
		return nil, errors.New(served.Ended)
	}
	reply, err := w.files.reply(ctx, served)
	w.fileErr = err
	return reply, err
}

// Output implements sandbox.World.
func (w *world) Output(_ int, p []byte) {
	if w.logged += len(p); w.logged <= hostcall.MaxLog {
		w.output = append(w.output, p...)
	}
}
