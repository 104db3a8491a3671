package sandbox

import "errors"

var (
	// ErrBusy means that the host had no room for a call within its time. From
	// Module.Call, it also means that the guest did not run.
	ErrBusy = errors.New("too many calls in progress")
	// ErrClosed means that the module or its runtime has been closed.
	ErrClosed = errors.New("the module is closed")
)

// The kinds of Failure.
const (
	KindTrap           = "trap"
	KindTimeout        = "timeout"
	KindOutOfFuel      = "out_of_fuel"
	KindOutOfMemory    = "out_of_memory"
	KindCancelled      = "cancelled"
	KindAnswerTooLarge = "answer_too_large"
)

// A Failure is the abnormal end of a call.
type Failure struct {
	Kind    string
	Message string
	// Stack names the guest's innermost functions, innermost first.
	Stack []string
	// Stop is set for KindTimeout and KindCancelled.
	Stop *Stop

	cause error
}

func (f *Failure) Error() string { return f.Kind + ": " + f.Message }

// Unwrap returns the error of the World or the context that ended the call, if
// one did.
func (f *Failure) Unwrap() error { return f.cause }

// A Stop is the point at which the clock or the caller ended a call: the only
// thing about a call that its input and its World do not decide.
type Stop struct {
	// Kind is KindTimeout or KindCancelled.
	Kind string `json:"kind"`
	// Step counts the guest's visits to the host, for an import or for fuel.
	// At step 0 the guest had not started.
	Step uint64 `json:"step"`
	// Waiting says that the step had reached World.HostCall or World.Sleep.
	// A replay makes that call too, with a context that is already done, and
	// ignores what it returns.
	Waiting bool `json:"waiting,omitempty"`
	// Fuel is the fuel used by then, for the record.
	Fuel uint64 `json:"fuel"`
}
