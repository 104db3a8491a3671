// Package crash puts a guest's abnormal end in words for its author: the panic's message, and the
// stack by name.
package crash

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/terminal"
)

const (
	maxLines  = 24
	maxLength = 300
)

// Log follows a turn's events. The zero value is ready, and is for one goroutine.
type Log struct {
	// lastError holds what each call in progress last logged as an error, which is how a guest
	// without stderr tells of a panic.
	lastError map[string]string
}

// Note takes an event's payload. For a call that the sandbox ended it returns lines that are safe to print.
func (l *Log) Note(payload any) []string {
	switch event := payload.(type) {
	case record.HostCall:
		var entry abi.LogRequest
		if event.Import == abi.ImportLog && json.Unmarshal(event.Request, &entry) == nil && entry.Level == "error" {
			if l.lastError == nil {
				l.lastError = map[string]string{}
			}
			l.lastError[event.Call] = entry.Message
		}
	case record.Call:
		defer delete(l.lastError, event.ID)
		return describe(event, l.lastError[event.ID])
	}
	return nil
}

func describe(call record.Call, lastError string) []string {
	if call.Failure == nil {
		return nil
	}
	message, frames := goTraceback(call.Output)
	if message == nil {
		message = scriptTraceback(call)
	}
	if message == nil {
		message = nonBlank(call.Output + "\n" + lastError)
		message = message[max(0, len(message)-maxLines/4):]
		frames = stack(call.Failure.Stack)
	}
	lines := append([]string{call.Export + " ended with " + call.Failure.String()}, message...)
	for _, frame := range frames {
		lines = append(lines, "at "+frame)
	}
	return printable(lines)
}

// toolThrew matches how the SDKs for TypeScript and Python log an exception in a tool.
var toolThrew = regexp.MustCompile(`^the tool \S+ (threw|failed:)`)

// OfTool returns lines that are safe to print if an event tells of a tool's exception, after which the call goes on.
func OfTool(event record.HostCall) []string {
	var entry abi.LogRequest
	if event.Import != abi.ImportLog || json.Unmarshal(event.Request, &entry) != nil || !toolThrew.MatchString(entry.Message) {
		return nil
	}
	return printable(nonBlank(entry.Message))
}

func printable(lines []string) []string {
	if len(lines) > maxLines {
		lines = append(lines[:maxLines], "…")
	}
	for i, line := range lines {
		lines[i] = terminal.Clip(line, maxLength)
	}
	return lines
}

func nonBlank(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
}

var (
	goPanic = regexp.MustCompile(`(?ms)^((?:panic|fatal error): .*?)\n\ngoroutine \d+[^\n]*\n(.*)`)
	goFrame = regexp.MustCompile(`(?m)^(\S.*)\([^()\n]*\)\n\t(.+:\d+)`)
)

// goTraceback reads what Go's runtime prints before it exits. The engine's own stack would show
// only that exit.
func goTraceback(output string) (message, frames []string) {
	found := goPanic.FindStringSubmatch(output)
	if found == nil {
		return nil, nil
	}
	goroutine, _, _ := strings.Cut(found[2], "\n\n")
	for _, frame := range goFrame.FindAllStringSubmatch(goroutine, -1) {
		name, file := frame[1], frame[2]
		frames = append(frames, name[strings.LastIndexByte(name, '/')+1:]+" ("+file[strings.LastIndexByte(file, '/')+1:]+")")
	}
	return nonBlank(found[1]), frames
}

// scriptTraceback reads what the SDKs for TypeScript and Python print before they trap: a panic, and then lines
// such as "    at track (main.py:12)". The engine's own stack would show only the interpreter.
func scriptTraceback(call record.Call) []string {
	if len(call.Failure.Stack) == 0 || !slices.Contains(scriptTraps, call.Failure.Stack[0]) {
		return nil
	}
	output := "\n" + call.Output
	return nonBlank(output[strings.LastIndex(output, "\npanic: ")+1:])
}

// scriptTraps are the functions of the interpreters' glue in which they do so.
var scriptTraps = []string{"env#host_call", "$root#trap"}

// panicMachinery matches the frames in which Rust raises a panic, which hide the one that caused it.
var panicMachinery = regexp.MustCompile(`^(__rustc?|rust_(panic|begin_unwind)|(std|core)::(panicking|sys|process::abort)|panic_abort)`)

func stack(names []string) []string {
	frames := make([]string, len(names))
	cause := 0
	for i, name := range names {
		if frames[i] = readable(name); panicMachinery.MatchString(frames[i]) && i+1 < len(names) {
			cause = i + 1
		}
	}
	return frames[cause:]
}

// readable demangles a symbol of Rust or C++. Any other name is returned as it is.
func readable(name string) string {
	// A symbol can refer back to its own parts, and so stand for far more text than it has.
	const maxSymbol, maxLengthPower = 1000, 9
	if len(name) > maxSymbol {
		return name
	}
	return demangle.Filter(name, demangle.NoParams, demangle.NoTemplateParams, demangle.MaxLength(maxLengthPower))
}
