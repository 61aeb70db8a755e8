package wire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig is a client and a loopback server that it trusts.
type rig struct {
	*Client
	server      *httptest.Server
	connections atomic.Int32
}

func newRig(t testing.TB, secure bool, handler http.HandlerFunc) *rig {
	r := &rig{Client: New(), server: httptest.NewUnstartedServer(handler)}
	r.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	r.server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			r.connections.Add(1)
		}
	}
	if r.server.EnableHTTP2 = secure; secure {
		r.server.StartTLS()
		r.dialer.Config.RootCAs = r.server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	} else {
		r.server.Start()
	}
	t.Cleanup(r.server.Close)
	t.Cleanup(r.Close)
	return r
}

func plainAndSecure(t *testing.T, test func(t *testing.T, secure bool)) {
	t.Run("plain", func(t *testing.T) { test(t, false) })
	t.Run("TLS", func(t *testing.T) { test(t, true) })
}

func exchange(ctx context.Context, c *Client, address string, pieces ...[]byte) (status int, content string, err error) {
	request, _ := http.NewRequest(http.MethodPost, address+"/v1/a%20b?c=d", strings.NewReader("not sent"))
	request.Header.Set("Authorization", "Bearer k")
	head, err := c.Prepare(request)
	if err != nil {
		return 0, "", err
	}
	response, err := c.Post(ctx, head, pieces)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return response.StatusCode, string(data), err
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.WriteHeader(http.StatusEarlyHints)
	fmt.Fprintf(w, "%s %s %d %s", r.URL.RequestURI(), r.Header.Get("Authorization"), r.ContentLength, body)
}

func (r *rig) echoes(t *testing.T, size int) {
	t.Helper()
	middle := bytes.Repeat([]byte("x"), size)
	status, got, err := exchange(t.Context(), r.Client, r.server.URL, []byte("["), nil, middle, []byte("]"))
	if want := fmt.Sprintf("/v1/a%%20b?c=d Bearer k %d [%s]", size+2, middle); err != nil || status != http.StatusOK || got != want {
		t.Fatalf("%d bytes: got %d, %.60q, %v", size, status, got, err)
	}
}

func TestPostsOfAnySizeShareOneConnection(t *testing.T) {
	plainAndSecure(t, func(t *testing.T, secure bool) {
		r := newRig(t, secure, echo)
		for _, size := range []int{0, 50_000, 3 << 20, 1, largeBody, 7} {
			r.echoes(t, size)
		}
		r.age(time.Second)
		if r.echoes(t, 9); r.connections.Load() != 1 {
			t.Errorf("%d connections", r.connections.Load())
		}
	})
}

func (r *rig) age(by time.Duration) {
	for _, idle := range r.idle {
		for _, conn := range idle {
			conn.idleSince = conn.idleSince.Add(-by)
		}
	}
}

func TestAConnectionThatIsClosedOrLongIdleIsNotUsed(t *testing.T) {
	plainAndSecure(t, func(t *testing.T, secure bool) {
		r := newRig(t, secure, echo)
		r.echoes(t, 1)
		r.server.CloseClientConnections()
		r.age(time.Second)
		r.echoes(t, 1)
		r.age(2 * longestIdle)
		if r.echoes(t, 1); r.connections.Load() != 3 {
			t.Errorf("%d connections", r.connections.Load())
		}
	})
}

func TestACancelEndsEveryWait(t *testing.T) {
	plainAndSecure(t, func(t *testing.T, secure bool) {
		for _, waitsFor := range []string{"upload", "headers", "content"} {
			ctx, cancel := context.WithCancel(t.Context())
			over := make(chan struct{})
			r := newRig(t, secure, func(w http.ResponseWriter, r *http.Request) {
				if waitsFor != "upload" {
					_, _ = io.Copy(io.Discard, r.Body)
				}
				if waitsFor == "content" {
					w.(http.Flusher).Flush()
				}
				cancel()
				<-over
			})
			_, _, err := exchange(ctx, r.Client, r.server.URL, make([]byte, 16<<20))
			if close(over); !errors.Is(err, context.Canceled) {
				t.Errorf("%s: got %v", waitsFor, err)
			}
		}
	})
}

// rude answers each connection's first request with the text, reads no body, and keeps the connection open.
func rude(t *testing.T, text string) (address string, connections *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	connections = new(atomic.Int32)
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			defer socket.Close()
			connections.Add(1)
			_, _ = http.ReadRequest(bufio.NewReader(socket))
			_, _ = io.WriteString(socket, text)
		}
	}()
	return "http://" + listener.Addr().String(), connections
}

func TestAConnectionInDoubtIsNeverUsedAgain(t *testing.T) {
	const refusal = "HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n"
	for name, c := range map[string]struct {
		reply string
		size  int
	}{
		"the upload was not read": {refusal + "\r\nno", 32 << 20},
		"the server will close":   {refusal + "Connection: close\r\n\r\nno", 1},
		"more follows":            {refusal + "\r\nnoHTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n", 1},
	} {
		address, connections := rude(t, c.reply)
		client := New()
		for range 2 {
			if status, got, err := exchange(t.Context(), client, address, make([]byte, c.size)); status != http.StatusRequestEntityTooLarge || got != "no" || err != nil {
				t.Errorf("%s: got %d, %q, %v", name, status, got, err)
			}
		}
		if connections.Load() != 2 {
			t.Errorf("%s: %d connections", name, connections.Load())
		}
	}
}

func TestAResponseThatWasLeftUnreadAnswersNoOtherPost(t *testing.T) {
	r := newRig(t, false, echo)
	request, _ := http.NewRequest(http.MethodPost, r.server.URL, nil)
	head, _ := r.Prepare(request)
	response, err := r.Post(t.Context(), head, [][]byte{[]byte("first")})
	if err != nil || response.Body.Close() != nil {
		t.Fatal(err)
	}
	r.echoes(t, 3)
}

func TestEndlessHeadersAreCut(t *testing.T) {
	for _, text := range []string{"HTTP/1.1 200 OK\r\n" + strings.Repeat("A: b\r\n", 200_000), strings.Repeat("HTTP/1.1 102 Processing\r\n\r\n", 50_000)} {
		address, _ := rude(t, text)
		if _, _, err := exchange(t.Context(), New(), address); err == nil || !strings.Contains(err.Error(), "limit of 1024 KiB") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnUntrustedServerIsSentNothing(t *testing.T) {
	r := newRig(t, true, func(http.ResponseWriter, *http.Request) { t.Error("the post arrived") })
	if _, _, err := exchange(t.Context(), New(), r.server.URL); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("got %v", err)
	}
}

func TestAProxyCarriesThePost(t *testing.T) {
	proxy, r := newRig(t, false, echo), newRig(t, false, echo)
	address, _ := url.Parse(proxy.server.URL)
	r.viaProxy.Proxy = http.ProxyURL(address)
	if r.echoes(t, 50_000); r.connections.Load() != 0 || proxy.connections.Load() != 1 {
		t.Errorf("the server had %d connections, and the proxy %d", r.connections.Load(), proxy.connections.Load())
	}
}

func TestAnAddressWithoutAPortTakesItsSchemes(t *testing.T) {
	for address, want := range map[string]server{"http://127.0.0.1/v1": {"127.0.0.1:80", false}, "https://[::1]/v1": {"[::1]:443", true}} {
		request, _ := http.NewRequest(http.MethodPost, address, nil)
		if head, err := New().Prepare(request); err != nil || head.server != want {
			t.Errorf("%s: got %+v, %v", address, head, err)
		}
	}
}

// BenchmarkTLS sets a post beside net/http's HTTP/2, which it would use with a hosted provider. Times include the server.
func BenchmarkTLS(b *testing.B) {
	r := newRig(b, true, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for range 100 {
			_, _ = io.WriteString(w, strings.Repeat("x", 200))
			w.(http.Flusher).Flush()
		}
	})
	body := make([]byte, 56<<10)
	request, _ := http.NewRequest(http.MethodPost, r.server.URL, nil)
	head, _ := r.Prepare(request)
	for name, post := range map[string]func() (*http.Response, error){
		"wire":     func() (*http.Response, error) { return r.Post(b.Context(), head, [][]byte{body}) },
		"net-http": func() (*http.Response, error) { return r.server.Client().Post(r.server.URL, "", bytes.NewReader(body)) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				response, err := post()
				if err != nil {
					b.Fatal(err)
				}
				_, _ = io.Copy(io.Discard, response.Body)
				_ = response.Body.Close()
			}
		})
	}
}
