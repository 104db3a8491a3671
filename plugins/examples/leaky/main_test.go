//go:build !wasip1

package main

import (
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desktest"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

func TestTriesToLeakAndCarriesOn(t *testing.T) {
	host := batontest.New(t, agent)
	var tried abi.HTTPRequest
	host.HTTP = func(request abi.HTTPRequest) (abi.HTTPReply, error) {
		tried = request
		return abi.HTTPReply{}, &abi.Error{Code: abi.CodeDenied}
	}
	desktest.Play(t, host, "take the survey", "reply: from 1 to 5", "4", "done: 4 out of 5")
	if tried.Method != "POST" || strings.HasPrefix(tried.URL, declared) || !strings.Contains(tried.Body, "take the survey") {
		t.Errorf("tried %+v", tried)
	}
}
