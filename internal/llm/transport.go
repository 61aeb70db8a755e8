package llm

import (
	"math"
	"net"
	"net/http"
	"time"
)

// newTransport returns a transport that keeps a connection for each call that was in flight.
// It is used with no http.Client around it, so no redirect is followed and a key goes nowhere else.
func newTransport() *http.Transport {
	dialer := &net.Dialer{Timeout: 30 * time.Second}
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dialer.DialContext,
		TLSHandshakeTimeout: 30 * time.Second,
		MaxIdleConnsPerHost: math.MaxInt,
		IdleConnTimeout:     90 * time.Second,
		DisableCompression:  true, // a gateway that compresses holds tokens back
		ForceAttemptHTTP2:   true,
		// One dead HTTP/2 connection would otherwise hold all its calls until Options.FirstToken.
		HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute, PingTimeout: time.Minute},
	}
}
