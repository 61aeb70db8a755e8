// Package wire posts over HTTP/1.1, plain or in TLS, on the caller's own goroutine. net/http still writes the head and
// parses the response. Its Transport hands each request between three goroutines and copies the body, which takes
// more CPU than all else that a call needs; here it serves only behind a proxy.
//
// No redirect is followed, so a key goes nowhere else, and no compression is asked for, which would hold tokens back.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"
)

const (
	dialWait    = 30 * time.Second
	longestIdle = 90 * time.Second
)

// A Client keeps a connection for each post that was in flight. It is safe for concurrent use.
type Client struct {
	dialer   tls.Dialer
	viaProxy *http.Transport

	mu   sync.Mutex
	idle map[server][]*conn // the latest last
}

type server struct {
	address string
	secure  bool
}

// New returns a client that trusts the system's certificates and follows the environment's proxy variables.
func New() *Client {
	dialer := &net.Dialer{Timeout: dialWait} // with TCP keep-alives, which carry a connection through a long thought
	return &Client{
		dialer: tls.Dialer{NetDialer: dialer, Config: &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)}},
		viaProxy: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, TLSHandshakeTimeout: dialWait,
			MaxIdleConnsPerHost: math.MaxInt, IdleConnTimeout: longestIdle, DisableCompression: true,
		},
		idle: map[server][]*conn{},
	}
}

// A Head is the address and the headers of any number of posts.
type Head struct {
	request *http.Request
	server  server
	lines   []byte // without Content-Length and the empty line
	proxy   *url.URL
}

// Prepare keeps all of a request but its body.
func (c *Client) Prepare(request *http.Request) (*Head, error) {
	request = request.Clone(context.Background())
	request.Body, request.GetBody, request.ContentLength = nil, nil, 0
	var written bytes.Buffer
	if err := request.Write(&written); err != nil {
		return nil, err
	}
	lines := bytes.Replace(bytes.TrimSuffix(written.Bytes(), []byte("\r\n")), []byte("\r\nContent-Length: 0\r\n"), []byte("\r\n"), 1)
	to, port := request.URL, "80"
	if to.Scheme == "https" {
		port = "443"
	}
	proxy, err := c.viaProxy.Proxy(request)
	return &Head{request, server{net.JoinHostPort(to.Hostname(), cmp.Or(to.Port(), port)), to.Scheme == "https"}, lines, proxy}, err
}

// Post sends the pieces as one body, and never sends them twice. The caller closes the response's Body,
// whose connection serves again if it was read to its end. Once ctx ends, so does any wait.
func (c *Client) Post(ctx context.Context, head *Head, pieces [][]byte) (*http.Response, error) {
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	if head.proxy != nil {
		request := head.request.WithContext(ctx)
		request.Body, request.ContentLength = io.NopCloser(new(net.Buffers(slices.Clone(pieces)))), int64(size)
		return c.viaProxy.RoundTrip(request)
	}
	conn, err := c.connect(ctx, head.server)
	if err != nil {
		return nil, err
	}
	return conn.post(ctx, head, pieces, size)
}

func (c *Client) connect(ctx context.Context, to server) (*conn, error) {
	for conn := c.take(to); conn != nil; conn = c.take(to) {
		if conn.isOpen() {
			return conn, nil
		}
		conn.close()
	}
	dial := c.dialer.NetDialer.DialContext
	if to.secure {
		dial = c.dialer.DialContext
	}
	socket, err := dial(ctx, "tcp", to.address)
	if err != nil {
		return nil, err
	}
	return newConn(c, to, socket), nil
}

func (c *Client) take(to server) *conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	idle := c.idle[to]
	if len(idle) == 0 {
		return nil
	}
	conn := idle[len(idle)-1]
	c.idle[to] = slices.Delete(idle, len(idle)-1, len(idle))
	return conn
}

// keep puts a connection by, and closes those that have not been needed for long.
func (c *Client) keep(conn *conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	conn.idleSince = time.Now()
	idle := c.idle[conn.server]
	idle = append(idle, conn)
	for conn.idleSince.Sub(idle[0].idleSince) > longestIdle {
		idle[0].close()
		idle = idle[1:]
	}
	c.idle[conn.server] = idle
}

// Close closes the idle connections. Posts in flight end with their contexts.
func (c *Client) Close() {
	c.viaProxy.CloseIdleConnections()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, idle := range c.idle {
		for _, conn := range idle {
			conn.close()
		}
	}
	clear(c.idle)
}
