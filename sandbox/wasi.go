package sandbox

import (
	"context"
	"encoding/binary"
	"math"
	"time"
)

// This is WASI preview 1 for a process with clocks, randomness, an empty stdin,
// stdout and stderr, and nothing else.

const wasiModule = "wasi_snapshot_preview1"

const (
	errnoSuccess      = 0
	errnoBadFile      = 8
	errnoInvalid      = 28
	errnoNotSupported = 58

	stdin, stdout, stderr = 0, 1, 2

	clockRealtime = 0
	lastClock     = 3 // the others, of process and thread time, read as the monotonic one

	maxVectors = 1024 // buffers in one write, or subscriptions in one poll
)

var little = binary.LittleEndian

// fileFunctions need a file, a folder or a socket. The value is their parameters.
var fileFunctions = map[string]string{
	"fd_advise": "iIIi", "fd_allocate": "iII", "fd_close": "i", "fd_datasync": "i",
	"fd_fdstat_set_flags": "ii", "fd_fdstat_set_rights": "iII", "fd_filestat_set_size": "iI",
	"fd_filestat_set_times": "iIIi", "fd_pread": "iiiIi", "fd_pwrite": "iiiIi", "fd_readdir": "iiiIi",
	"fd_renumber": "ii", "fd_seek": "iIii", "fd_sync": "i", "fd_tell": "ii",
	"path_create_directory": "iii", "path_filestat_get": "iiiii", "path_filestat_set_times": "iiiiIIi",
	"path_link": "iiiiiii", "path_open": "iiiiiIIii", "path_readlink": "iiiiii", "path_remove_directory": "iii",
	"path_rename": "iiiiii", "path_unlink_file": "iii",
	"sock_accept": "iii", "sock_recv": "iiiiii", "sock_send": "iiiii", "sock_shutdown": "ii",
}

func wasiFunctions() []hostFunction {
	errno := func(name, params string, serve func(*run, arguments) uint32) hostFunction {
		return define(wasiModule, name, params, "i", serve)
	}
	always := func(result uint32) func(*run, arguments) uint32 {
		return func(*run, arguments) uint32 { return result }
	}
	functions := []hostFunction{
		errno("args_get", "ii", always(errnoSuccess)),
		errno("args_sizes_get", "ii", (*run).emptyList),
		errno("environ_get", "ii", always(errnoSuccess)),
		errno("environ_sizes_get", "ii", (*run).emptyList),
		errno("clock_res_get", "ii", (*run).clockResolution),
		errno("clock_time_get", "iIi", (*run).clockTime),
		errno("random_get", "ii", (*run).random),
		errno("poll_oneoff", "iiii", (*run).poll),
		errno("sched_yield", "", always(errnoSuccess)),
		errno("fd_read", "iiii", (*run).readFile),
		errno("fd_write", "iiii", (*run).writeFile),
		errno("fd_fdstat_get", "ii", (*run).descriptorStatus),
		errno("fd_filestat_get", "ii", (*run).fileStatus),
		errno("fd_prestat_get", "ii", always(errnoBadFile)),
		errno("fd_prestat_dir_name", "iii", always(errnoBadFile)),
		errno("path_symlink", "iiiii", always(errnoBadFile)),
		errno("proc_raise", "i", always(errnoNotSupported)),
		define(wasiModule, "proc_exit", "i", "", (*run).exit),
	}
	for name, params := range fileFunctions {
		functions = append(functions, errno(name, params, (*run).noFile))
	}
	return functions
}

func (r *run) noFile(a arguments) uint32 {
	if a.u32(0) > stderr {
		return errnoBadFile
	}
	return errnoNotSupported
}

func (r *run) exit(a arguments) uint32 {
	fail(KindTrap, "the guest exited with code %d (proc_exit)", a.u32(0))
	return 0
}

func (r *run) emptyList(a arguments) uint32 {
	clear(r.memory(a.u32(0), 4))
	clear(r.memory(a.u32(1), 4))
	return errnoSuccess
}

func (r *run) clockResolution(a arguments) uint32 {
	if a.u32(0) > lastClock {
		return errnoInvalid
	}
	little.PutUint64(r.memory(a.u32(1), 8), uint64(time.Microsecond))
	return errnoSuccess
}

func (r *run) clockTime(a arguments) uint32 {
	if a.u32(0) > lastClock {
		return errnoInvalid
	}
	little.PutUint64(r.memory(a.u32(2), 8), uint64(r.now(a.u32(0))))
	return errnoSuccess
}

// now carries the monotonic clock on from where the snapshot left it.
func (r *run) now(clock uint32) int64 {
	if clock == clockRealtime {
		return r.world.Now(false)
	}
	r.clock = max(r.clock, r.clockBase, r.clockBase+r.world.Now(true))
	return r.clock
}

func (r *run) random(a arguments) uint32 {
	p := r.memory(a.u32(0), a.length(1))
	if len(p) > maxRandom-r.randomBytes {
		fail(KindTrap, "the guest asked for more than %s of randomness in one call", byteSize(maxRandom))
	}
	if r.randomBytes += len(p); len(p) > 0 {
		r.world.Random(p)
	}
	return errnoSuccess
}

func (r *run) readFile(a arguments) uint32 {
	if a.u32(0) != stdin {
		return errnoBadFile
	}
	clear(r.memory(a.u32(3), 4))
	return errnoSuccess
}

func (r *run) writeFile(a arguments) uint32 {
	const vectorSize = 8
	fd := a.u32(0)
	if fd != stdout && fd != stderr {
		return errnoBadFile
	}
	if a.u32(2) > maxVectors {
		return errnoInvalid
	}
	// A write may be short, which bounds the work of one step.
	room := r.module.limits.Answer
	for vectors := r.memory(a.u32(1), a.length(2)*vectorSize); len(vectors) > 0 && room > 0; vectors = vectors[vectorSize:] {
		p := r.memory(little.Uint32(vectors), uint64(little.Uint32(vectors[4:])))
		if p = p[:min(len(p), room)]; len(p) > 0 {
			r.world.Output(int(fd), p)
			room -= len(p)
		}
	}
	little.PutUint32(r.memory(a.u32(3), 4), uint32(r.module.limits.Answer-room))
	return errnoSuccess
}

const characterDevice = 2

func (r *run) descriptorStatus(a arguments) uint32 {
	const rightToRead, rightToWrite = 1 << 1, 1 << 6
	if a.u32(0) > stderr {
		return errnoBadFile
	}
	status := r.memory(a.u32(1), 24)
	clear(status)
	status[0], status[8] = characterDevice, rightToWrite
	if a.u32(0) == stdin {
		status[8] = rightToRead
	}
	return errnoSuccess
}

func (r *run) fileStatus(a arguments) uint32 {
	if a.u32(0) > stderr {
		return errnoBadFile
	}
	status := r.memory(a.u32(1), 64)
	clear(status)
	status[16] = characterDevice
	return errnoSuccess
}

// A subscription is one thing that poll_oneoff waits for.
type subscription struct {
	userData uint64
	kind     byte
	errno    uint16
	delay    time.Duration
}

// poll sleeps until the earliest subscription is due. A stream always is.
func (r *run) poll(a arguments) uint32 {
	const subscriptionSize, eventSize = 48, 32
	count := a.length(2)
	if count == 0 || count > maxVectors {
		return errnoInvalid
	}
	in, out := r.memory(a.u32(0), count*subscriptionSize), r.memory(a.u32(1), count*eventSize)
	fired := r.memory(a.u32(3), 4)
	subscriptions := make([]subscription, count)
	delay := time.Duration(math.MaxInt64)
	for i := range subscriptions {
		subscriptions[i] = r.subscription(in[i*subscriptionSize:])
		delay = min(delay, subscriptions[i].delay)
	}
	if delay > 0 {
		r.wait(func(ctx context.Context) error { return r.world.Sleep(ctx, delay) })
	}
	events := 0
	for _, s := range subscriptions {
		if s.delay == delay {
			event := out[events*eventSize:][:eventSize]
			clear(event)
			little.PutUint64(event, s.userData)
			little.PutUint16(event[8:], s.errno)
			event[10] = s.kind
			events++
		}
	}
	little.PutUint32(fired, uint32(events))
	return errnoSuccess
}

func (r *run) subscription(raw []byte) subscription {
	const onClock, onWrite, absolute = 0, 2, 1
	s := subscription{userData: little.Uint64(raw), kind: raw[8]}
	subject := little.Uint32(raw[16:]) // a clock or a descriptor
	switch {
	case s.kind > onWrite, s.kind == onClock && subject > lastClock:
		s.errno = errnoInvalid
	case s.kind == onClock:
		s.delay = time.Duration(min(little.Uint64(raw[24:]), math.MaxInt64))
		if raw[40]&absolute != 0 {
			s.delay = max(s.delay-time.Duration(r.now(subject)), 0)
		}
	case subject > stderr:
		s.errno = errnoBadFile
	}
	return s
}
