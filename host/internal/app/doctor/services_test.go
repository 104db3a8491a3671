package doctor

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestModelCheckNamesTheSettingThatHelps(t *testing.T) {
	call := func(text string) modeltest.Response { return modeltest.Text(text).And("get_order", `{"id":"A17"}`) }
	for want, script := range map[string]func(modeltest.Request) modeltest.Response{
		"warning it refuses the temperature": func(r modeltest.Request) modeltest.Response {
			if bytes.Contains(r.Body, []byte(`"temperature"`)) {
				return modeltest.Fail(400, "deprecated")
			}
			return call("")
		},
		"set `thoughts: unopened`": func(modeltest.Request) modeltest.Response { return call("Hm.</think>") },
		"with `extra` or `omit`":   func(modeltest.Request) modeltest.Response { return modeltest.Fail(400, "top_k is required") },
	} {
		var findings []Finding
		settings := config.Model{BaseURL: modeltest.New(t, script).URL, Name: "scripted", Temperature: new(0.0)}
		e := &examination{cfg: &config.Config{Model: settings}, report: func(f Finding) { findings = append(findings, f) }}
		e.checkModels(t.Context())
		must.Contain(t, fmt.Sprint(findings), want)
	}
}
