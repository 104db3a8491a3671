package neighbours

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/sandbox"
)

type street struct {
	*hosttest.Host
	t     *testing.T
	model *modeltest.Server
}

func onEngines(t *testing.T, test func(t *testing.T, engine string)) {
	t.Parallel()
	for _, engine := range sandbox.Engines() {
		t.Run(engine, func(t *testing.T) { test(t, "engine: "+engine+"\n") })
	}
}

func fine(modeltest.Request) modeltest.Response { return modeltest.Text("Fine.") }

// open serves plugins from a folder. The database may be zero, for a new one.
func open(t *testing.T, database store.Options, model *modeltest.Server, yaml string, plugins ...Plugin) *street {
	if model == nil {
		model = modeltest.New(t, fine)
	}
	cfg := hosttest.Config(t, fmt.Sprintf("%s\nmodel: {name: scripted, base_url: %s}\nmcp: {desk: {in_process: true}}\ndefaults: {grants: %s}", yaml, model.URL, Grants))
	if cfg.Router.Watch = "off"; database != (store.Options{}) {
		cfg.Data, cfg.Database = database.Dir, database.URL
	}
	must.OK(t, Write(cfg.Plugins, plugins...))
	return &street{hosttest.OpenPlugins(t, app.Options{Config: cfg, Runtime: hosttest.Runtime(t, cfg.Engine)}), t, model}
}

func (s *street) try(ctx context.Context, conversation, agent string) (record.Result, error) {
	return s.Turns.Run(ctx, turn.Request{Conversation: conversation, Agent: agent, Message: "where is my parcel"})
}

// ask returns the status, and then each defect.
func (s *street) ask(conversation, agent string) string {
	result, err := s.try(s.t.Context(), conversation, agent)
	if err != nil {
		return err.Error()
	}
	for _, defect := range result.Defects {
		result.Status += fmt.Sprint(" ", defect.Agent, ":", defect.Code)
	}
	return result.Status
}

func (s *street) usage(agent string) store.Usage {
	for _, usage := range must.Get(s.Store.Usage(s.t.Context(), time.Time{}, time.Time{})) {
		if usage.Agent == agent {
			return usage
		}
	}
	return store.Usage{}
}

func (s *street) blameless(agent string) {
	s.t.Helper()
	usage := s.usage(agent)
	must.Equal(s.t, []int64{usage.Defects, usage.Failures}, []int64{0, 0}, "defects and failures of "+agent)
}
