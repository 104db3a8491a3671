// Package telemetry is how a server is watched from outside: Prometheus metrics, OpenTelemetry
// traces and structured logs. No label holds a caller's text.
package telemetry

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

// maxAgentLabels bounds the series of a process that sees agents come and go. Later ones are
// counted together, under a name that no agent can have.
const (
	maxAgentLabels = 500
	otherAgents    = "_other"
)

// agentMetrics are the counters that each agent has.
var agentMetrics = []struct {
	name, help string
	amount     func(store.Usage) int64
}{
	{"turns", "Turns that the agent took part in.", func(u store.Usage) int64 { return u.Turns }},
	{"model_calls", "Model calls.", func(u store.Usage) int64 { return u.ModelCalls }},
	{"tool_calls", "Calls that reached a tool.", func(u store.Usage) int64 { return u.ToolCalls }},
	{"tokens_in", "Prompt tokens.", func(u store.Usage) int64 { return u.TokensIn }},
	{"tokens_out", "Completion tokens.", func(u store.Usage) int64 { return u.TokensOut }},
	{"fuel", "Fuel burnt.", func(u store.Usage) int64 { return int64(u.Fuel) }},
	{"defects", "Defects.", func(u store.Usage) int64 { return u.Defects }},
	{"failures", "Turns that the agent failed.", func(u store.Usage) int64 { return u.Failures }},
	{"breaches", "Answers outside the declared scope.", func(u store.Usage) int64 { return u.Breaches }},
	{"denials", "Host calls that were denied.", func(u store.Usage) int64 { return u.Denials }},
	{"stored_bytes", "Bytes that were added to the trail.", func(u store.Usage) int64 { return u.StoredBytes }},
}

// Metrics counts what one process does, and serves the counts. It is safe for concurrent use.
type Metrics struct {
	http.Handler
	registry *prometheus.Registry

	requests, turns, steps *prometheus.CounterVec
	seconds                *prometheus.HistogramVec
	byAgent                []*prometheus.CounterVec

	mu     sync.Mutex
	agents map[string][]prometheus.Counter
}

// NewMetrics includes those of the Go runtime and of the process.
func NewMetrics() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry(), agents: map[string][]prometheus.Counter{}}
	m.Handler = promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
	m.requests = m.counter("http_requests", "Requests answered.", "route", "status")
	m.turns = m.counter("turns", "Turns stored.", "status")
	m.steps = m.counter("steps", "Agents that turns reached, by the way there.", "via")
	for _, metric := range agentMetrics {
		m.byAgent = append(m.byAgent, m.counter("agent_"+metric.name, metric.help, "agent"))
	}
	m.seconds = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "baton_http_request_duration_seconds", Help: "Time to the end of the response.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300},
	}, []string{"route"})
	m.registry.MustRegister(m.seconds, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *Metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	counter := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "baton_" + name + "_total", Help: help}, labels)
	m.registry.MustRegister(counter)
	return counter
}

// Gauge adds a figure that is read at each scrape.
func (m *Metrics) Gauge(name, help string, read func() int) {
	options := prometheus.GaugeOpts{Name: "baton_" + name, Help: help}
	m.registry.MustRegister(prometheus.NewGaugeFunc(options, func() float64 { return float64(read()) }))
}

// Request counts an answered request. The route is a pattern, never the caller's path.
func (m *Metrics) Request(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.seconds.WithLabelValues(route).Observe(took.Seconds())
}

// Turn counts a stored turn.
func (m *Metrics) Turn(turn *record.Turn, usage []store.Usage) {
	m.turns.WithLabelValues(turn.Result.Status).Inc()
	for _, step := range turn.Result.Path {
		m.steps.WithLabelValues(step.Via).Inc()
	}
	for _, used := range usage {
		for i, counter := range m.countersOf(used.Agent) {
			if amount := agentMetrics[i].amount(used); amount > 0 {
				counter.Add(float64(amount))
			}
		}
	}
}

func (m *Metrics) countersOf(agent string) []prometheus.Counter {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.agents[agent] == nil && len(m.agents) >= maxAgentLabels {
		agent = otherAgents
	}
	if m.agents[agent] == nil {
		for _, metric := range m.byAgent {
			m.agents[agent] = append(m.agents[agent], metric.WithLabelValues(agent))
		}
	}
	return m.agents[agent]
}
