package model

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 8 * time.Second
	// A user is waiting, so a provider that asks for a longer pause has in effect refused.
	maxRetryAfter = 30 * time.Second
)

// retry runs attempt until it succeeds or another try is pointless, all within the time-out. A failure
// first goes to adapt, if there is one, which returns nil once it has changed the next attempt.
func (c *Client) retry(caller context.Context, limit int, attempt func(context.Context, *exchange) error, adapt func(*Error, adjustment) *Error) error {
	ctx, cancel := context.WithTimeout(caller, c.settings.Timeout)
	defer cancel()
	for retries := 0; ; {
		x := &exchange{}
		err := attempt(ctx, x)
		if err == nil {
			return nil
		}
		if caller.Err() != nil {
			return caller.Err()
		}
		if ctx.Err() != nil {
			return c.describe(&Error{Cause: ErrTimeout, Detail: "no whole answer within " + c.settings.Timeout.String()})
		}
		failure := classify(err)
		if x.final {
			return c.describe(failure)
		}
		if adapt != nil {
			if failure = adapt(failure, x.open); failure == nil {
				continue
			}
		}
		pause, asked := retryAfter(x.header, time.Now())
		if asked {
			failure.RetryAfter = pause
		} else {
			pause = backoff(retries)
		}
		deadline, _ := ctx.Deadline()
		if retries == limit || !worthRetrying(failure, x.header) || pause > maxRetryAfter || pause >= time.Until(deadline) {
			return c.describe(failure)
		}
		if c.sleep(ctx, pause) != nil {
			if caller.Err() != nil {
				return caller.Err()
			}
			return c.describe(failure)
		}
		retries++
	}
}

func worthRetrying(failure *Error, header http.Header) bool {
	if header.Get("X-Should-Retry") == "false" {
		return false
	}
	return failure.passing || errors.Is(failure, ErrDown) || errors.Is(failure, ErrRateLimited) || errors.Is(failure, ErrCutShort)
}

// backoff has jitter, so that calls which failed together do not come back together.
func backoff(retries int) time.Duration {
	ceiling := min(firstBackoff<<min(retries, 8), maxBackoff)
	return ceiling/2 + rand.N(ceiling/2)
}

// retryAfter reads the pause that a provider asked for, in milliseconds, in seconds or as a date.
func retryAfter(header http.Header, now time.Time) (time.Duration, bool) {
	const day = 24 * time.Hour
	amount := func(name string, unit time.Duration) (time.Duration, bool) {
		n, err := strconv.ParseFloat(header.Get(name), 64)
		return time.Duration(min(n*float64(unit), float64(day))), err == nil && n >= 0
	}
	if pause, ok := amount("Retry-After-Ms", time.Millisecond); ok {
		return pause, true
	}
	if pause, ok := amount("Retry-After", time.Second); ok {
		return pause, true
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return min(max(date.Sub(now), 0), day), true
	}
	return 0, false
}

func sleep(ctx context.Context, pause time.Duration) error {
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
