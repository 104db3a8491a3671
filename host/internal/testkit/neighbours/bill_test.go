package neighbours

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/sandbox"
)

var talker = Plugin{Name: "talker", Calls: []Call{AskModel}, Frail: true}

func TestTurnsAtOnceOnTwoReplicasPassTheDailyLimitByOneCallAtMost(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		model := modeltest.New(t, func(modeltest.Request) modeltest.Response {
			return modeltest.Response{Text: "Fine.", Delay: 10 * time.Millisecond}
		})
		const limit, yaml = 12000, "agents: {talker: {limits: {tokens_per_day: 12000}, model: {max_tokens: 10}}}"
		talker := Plugin{Name: "talker", Calls: []Call{{Import: "model", Request: `{"messages":[{"role":"user","content":"` + strings.Repeat("a ", 500) + `"}]}`}}}
		replicas := []*street{open(t, database, model, yaml, talker), open(t, database, model, yaml, talker)}
		var turns sync.WaitGroup
		for i := range 200 {
			turns.Go(func() { replicas[i%2].ask(fmt.Sprint(i), "talker") })
		}
		turns.Wait()
		usage := replicas[0].usage("talker")
		spent := usage.TokensIn + usage.TokensOut
		if each := spent / int64(model.Calls()); spent < limit || spent >= limit+each || usage.ModelCalls != int64(model.Calls()) || usage.Turns != 200 {
			t.Errorf("%d calls came to %+v", model.Calls(), usage)
		}
	})
}

func TestACallThatWaitsInVainForTokensIsRefusedAndNobodyIsBlamed(t *testing.T) {
	t.Parallel()
	s := open(t, store.Options{}, nil, "agents: {talker: {limits: {tokens_per_day: 1000, timeout: 1s}}}", talker)
	elsewhere := store.Charge{ID: "of another replica", Agent: "talker", At: time.Now(), Most: 1000, Expires: time.Now().Add(time.Hour)}
	must.OK(t, s.Store.Reserve(t.Context(), elsewhere, store.TokenLimits{Agent: 1000}))
	_, err := s.try(t.Context(), "c", "talker")
	must.Be(t, err, sandbox.ErrBusy)
	must.Contain(t, err, "limits.tokens_per_day")
	must.Equal(t, s.model.Calls(), 0)
	s.blameless("talker")
	s.MustReplay("c")
}

func TestAHangUpIsCountedAndIsNobodysDefect(t *testing.T) {
	t.Parallel()
	hangUps := make(chan context.CancelFunc, 1)
	model := modeltest.New(t, func(modeltest.Request) modeltest.Response {
		select {
		case hangUp := <-hangUps:
			hangUp()
			return modeltest.Response{Wait: t.Context().Done()}
		default:
			return modeltest.Text("Fine.")
		}
	})
	streamer := Plugin{Name: "streamer", Calls: []Call{{Import: "model", Request: `{"stream":true}`}}}
	s := open(t, store.Options{}, model, "router: {use_model: always}", talker, streamer)
	for named, payer := range map[string]string{"talker": "talker", "streamer": "streamer", "": "router"} {
		s.ask("answered "+payer, named)
		answered := s.usage(payer)
		ctx, hangUp := context.WithCancel(t.Context())
		hangUps <- hangUp
		_, err := s.try(ctx, "left "+payer, named)
		must.Be(t, err, context.Canceled)
		both := s.usage(payer)
		must.Equal(t, both.TokensEstimated, both.TokensIn+both.TokensOut-answered.TokensIn-answered.TokensOut, payer)
		if each := answered.TokensIn / answered.ModelCalls; both.ModelCalls != answered.ModelCalls+1 || both.TokensIn-answered.TokensIn != each {
			t.Errorf("%+v became %+v", answered, both)
		}
		s.blameless(payer)
	}
	s.MustReplay("left talker")
}

func TestOnAFullDiskNoModelIsCalledAndNoTokenIsLost(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		full := make(chan struct{})
		model := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Response{Text: "Fine.", Wait: full} })
		s := open(t, database, model, "router: {use_model: always}", talker)
		s.StayUp()
		failed := make(chan error)
		go func() { _, err := s.try(t.Context(), "before", "talker"); failed <- err }()
		must.Eventually(t, func() bool { return model.Calls() == 1 })
		free := storetest.FillDisk(t, database)
		close(full)
		must.Be(t, <-failed, store.ErrUnavailable)
		for _, named := range []string{"talker", ""} {
			_, err := s.try(t.Context(), "during", named)
			must.Be(t, err, store.ErrUnavailable)
		}
		must.Equal(t, model.Calls(), 1)

		free()
		must.Eventually(t, func() bool { return s.usage("talker").TokensEstimated == 0 })
		must.Equal(t, s.usage("talker").TokensIn, int64(model.Requests()[0].PromptTokens))
		s.blameless("talker")
	})
}
