package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
)

func newClient() *http.Client {
	return &http.Client{
		Timeout: attemptTimeout,
		// Notices are rare, and with no idle connections a Sender needs no closing.
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// post succeeds on any 2xx. Its error leaves out the URL, whose path is often itself a secret.
func (s *Sender) post(ctx context.Context, notice store.Notice) (retryAfter time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(notice.Body))
	if err != nil {
		return 0, withoutURL(err)
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Baton")
	request.Header.Set("Webhook-Id", notice.ID)
	request.Header.Set("Webhook-Timestamp", timestamp)
	request.Header.Set("Webhook-Signature", s.keys.sign(notice.ID, timestamp, notice.Body))
	response, err := s.client.Do(request)
	if err != nil {
		return 0, withoutURL(err)
	}
	response.Body.Close()
	switch response.StatusCode / 100 {
	case 2:
		return 0, nil
	case 3:
		return 0, fmt.Errorf("it answered %d, and redirects are not followed: set webhook.url to the final address", response.StatusCode)
	}
	return parseRetryAfter(response.Header.Get("Retry-After")), fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
}

func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

func parseRetryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at)
	}
	return 0
}
