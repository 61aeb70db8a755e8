package llm

import (
	"context"
	"io"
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
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			c, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return gatheringConn{c}, nil
		},
		TLSHandshakeTimeout: 30 * time.Second,
		MaxIdleConnsPerHost: math.MaxInt,
		WriteBufferSize:     1 << 10, // only headers pass through it
		IdleConnTimeout:     90 * time.Second,
		DisableCompression:  true, // a gateway that compresses holds tokens back
		ForceAttemptHTTP2:   true,
		// One dead HTTP/2 connection would otherwise hold all its calls until Options.FirstToken.
		HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute, PingTimeout: time.Minute},
	}
}

// A gatheringConn writes the pieces of a body in one system call. On plain HTTP, as to a local
// server, net/http would copy them through a new 32 KB buffer for each request.
type gatheringConn struct{ net.Conn }

func (c gatheringConn) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		if b, ok := limited.R.(*body); ok && b.size() <= limited.N {
			n, err := b.WriteTo(c.Conn)
			limited.N -= n
			return n, err
		}
	}
	return io.Copy(c.Conn, r)
}
