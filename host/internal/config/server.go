package config

import (
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Server holds the settings of `baton serve`. Its limits hold for each replica by itself.
type Server struct {
	Listen string `yaml:"listen"`
	// PublicURL is where clients reach the server, for the A2A card.
	PublicURL string `yaml:"public_url"`
	TLS       TLS    `yaml:"tls"`
	// Hosts are the names, beside loopback's, under which a server without keys answers.
	Hosts []string `yaml:"hosts"`
	// Origins are the other sites whose pages may call the API.
	Origins []string `yaml:"origins"`

	// Rate is the requests a minute for a key that has no rate of its own. Zero is no limit.
	Rate        int  `yaml:"requests_per_minute" min:"0"`
	MaxRequests int  `yaml:"max_requests" min:"1"`
	BodySize    Size `yaml:"body_size" min:"1KiB" max:"64MiB"`
	// ClientTimeout is how long a client has to send its request, and to take each write.
	ClientTimeout   time.Duration `yaml:"client_timeout" min:"1ms"`
	ShutdownTimeout time.Duration `yaml:"shutdown_timeout" min:"1ms"`

	Log    Log    `yaml:"log"`
	Traces Traces `yaml:"traces"`
}

// TLS names a certificate chain and its private key, in PEM.
type TLS struct {
	Cert string `yaml:"cert" path:"true"`
	Key  string `yaml:"key" path:"true"`
}

// Log says what the server logs. The format "auto" is text on a terminal, and otherwise JSON.
type Log struct {
	Format string `yaml:"format" enum:"auto,text,json"`
	Level  string `yaml:"level" enum:"debug,info,warn,error"`
	// Requests logs every request, and not only those that fail on the server's side.
	Requests bool `yaml:"requests"`
}

// Traces says where OpenTelemetry spans go, and for what share of the requests.
type Traces struct {
	URL    string  `yaml:"url"`
	Sample float64 `yaml:"sample" min:"0" max:"1"`
}

func defaultServer() Server {
	return Server{
		Listen: "127.0.0.1:8080", MaxRequests: 10_000, BodySize: 4 << 20,
		ClientTimeout: 10 * time.Second, ShutdownTimeout: 30 * time.Second,
		Log: Log{Format: "auto", Level: "info"}, Traces: Traces{Sample: 1},
	}
}

func (k checker) server() {
	s := k.c.Server
	k.report("server.listen", checkListen(s.Listen))
	k.optional("server.public_url", s.PublicURL, checkURL)
	k.optional("server.traces.url", s.Traces.URL, checkURL)
	if s.TLS != (TLS{}) {
		k.required("server.tls.cert", s.TLS.Cert, "the certificate's file")
		k.required("server.tls.key", s.TLS.Key, "the private key's file")
	}
	for i, host := range s.Hosts {
		if host == "" || strings.ContainsAny(host, ":/* ") {
			k.Faultf("server.hosts["+strconv.Itoa(i)+"]", "expected a name without a port, such as host.docker.internal")
		}
	}
	for i, origin := range s.Origins {
		if u, err := url.Parse(origin); err != nil || u.Host == "" || u.Scheme+"://"+u.Host != origin || strings.Contains(origin, "*") {
			k.Faultf("server.origins["+strconv.Itoa(i)+"]", "expected a scheme and a host with no path or wildcard, such as https://shop.example.com")
		}
	}
}
