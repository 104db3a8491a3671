package server

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/telemetry"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func TestShutdownFinishesTurnsAndEndsWaits(t *testing.T) {
	t.Parallel()
	model, called, release := heldModel(t)
	s := start(t, model+"server: {shutdown_timeout: 1h}")
	s.say("polled", "hello").is(200)
	running := later(func() answer { return s.say("c", "think") })
	poll := later(func() answer { return s.get("/v1/conversations/polled/turns?after=1&wait=60") })
	<-called
	s.awaitWaiter()

	go s.stop()
	(<-poll).is(200, `"turns":[]`)
	release()
	(<-running).is(200, `"status":"ok"`)
}

func TestShutdownCutsOffWhatOutlastsIt(t *testing.T) {
	t.Parallel()
	model, called, _ := heldModel(t)
	s := start(t, model+"server: {shutdown_timeout: 1ms}")
	running := later(func() answer { return s.say("c", "think") })
	<-called
	s.stop()
	(<-running).is(0)
}

func TestADatabaseThatIsAwayGives503(t *testing.T) {
	t.Parallel()
	model, called, release := heldModel(t)
	s := start(t, model)
	stream := later(func() answer { return s.do("POST", turnsOfC, `{"message":"think","stream":true}`) })
	<-called
	must.OK(t, s.host.Store.Close())
	release()
	(<-stream).is(200, "event: error", `"code":"unavailable"`).lacks("event: result")

	must.Equal(t, s.say("c", "hello").is(503, "unavailable").header.Get("Retry-After"), "1")
	s.get("/v1/conversations").is(503)
	s.get("/readyz").is(503)
	s.get("/healthz").is(200)
	s.do("HEAD", "/healthz", "").is(200)
	time.Sleep(auth.MaxAge)
	s.get("/v1/me").is(503)
	s.get("/metrics").is(200, `status="503"`)
}

func TestAFullDiskGives503UntilThereIsRoom(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	s.get("/readyz").is(200)
	free := storetest.FillDisk(t, store.Options{Dir: s.host.Config.Data, URL: s.host.Config.Database})
	s.say("c", "hello").is(503, `"code":"unavailable"`, "disk is full")
	s.get("/readyz").is(503, "disk is full")
	s.get("/healthz").is(200)
	free()
	s.get("/readyz").is(200)
	s.say("c", "hello").is(200, `"turn":1`)
}

func TestMetricsAndLogsHoldNoCallersText(t *testing.T) {
	t.Parallel()
	cfg := hosttest.Config(t, marketplace+"server: {log: {requests: true}}")
	var log bytes.Buffer
	s := startWith(t, app.Options{Config: cfg, Log: telemetry.NewLogger(&log, false, cfg.Server.Log)})
	admin := s.as(auth.Admin)
	id := admin.say("private", "hungry private").is(200).header.Get("X-Request-Id")
	admin.do("PRIVATE", "/private", "").is(404)
	admin.get("/metrics").is(200,
		`baton_http_requests_total{route="POST /v1/conversations/{id}/turns",status="200"} 1`,
		`baton_http_requests_total{route="unknown",status="404"} 1`,
		`baton_turns_total{status="ok"} 1`, `baton_steps_total{via="transfer"} 1`,
		`baton_agent_turns_total{agent="recipes"} 1`, "baton_agents 3",
	).lacks("private", "PRIVATE")

	s.stop()
	secret := strings.TrimPrefix(admin.header.Get("Authorization"), "Bearer ")
	answer{t: t, body: log.String()}.is(0, `"request":"`+id+`","key":"`+admin.key.ID+`"`).lacks("private", secret)
}

// issue writes a new certificate for loopback, and returns a client's settings that trust only it.
func issue(t *testing.T, files config.TLS) *tls.Config {
	public, private, err := ed25519.GenerateKey(nil)
	must.OK(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must.OK(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must.OK(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	must.OK(t, os.WriteFile(files.Cert, certPEM, 0o600))
	must.OK(t, os.WriteFile(files.Key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(certPEM)
	return &tls.Config{RootCAs: trusted}
}

func TestTLSTakesUpARenewedCertificate(t *testing.T) {
	model, called, release := heldModel(t)
	cfg := hosttest.Config(t, marketplace+model+"server: {client_timeout: 1s, tls: {cert: cert.pem, key: key.pem}}")
	if _, err := tlsConfig(cfg.Server.TLS, nil); err == nil || !strings.Contains(err.Error(), "cert.pem") {
		t.Fatalf("without its files: %v", err)
	}
	first := issue(t, cfg.Server.TLS)
	s := startWith(t, app.Options{Config: cfg})
	s.transport.TLSClientConfig, s.transport.ForceAttemptHTTP2 = first, true

	// HTTP/2 times its streams in a way of its own, and must not cut a quiet one either.
	stream := later(func() answer { return s.do("POST", turnsOfC, `{"message":"think","stream":true}`) })
	<-called
	time.Sleep(cfg.Server.ClientTimeout * 5 / 4)
	release()
	(<-stream).is(200, "event: result")

	renewed := issue(t, cfg.Server.TLS)
	handshake := func() {
		conn, err := tls.Dial("tcp", s.listener.Addr().String(), renewed)
		must.OK(t, err)
		conn.Close()
	}
	handshake()
	must.OK(t, os.WriteFile(cfg.Server.TLS.Cert, []byte("half written"), 0o600))
	handshake()
}
