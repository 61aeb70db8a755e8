package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"mmforge/internal/llm/wire"
)

const (
	maxErrorBytes = 64 << 10
	usageWait     = 30 * time.Second       // for the usage after the finish reason, or for an error's body
	drainWait     = 500 * time.Millisecond // for the end of the body after [DONE], which frees the connection
)

// Waking for each token would be nearly all the CPU of a long reply, and nobody watches it grow. So a reader that has
// caught up lets tokens gather, for a small share of the time that they have been coming.
const (
	napShare   = 50
	longestNap = 250 * time.Millisecond
)

// An exchange is one request and its response. The stream is read here, since go-openai's reader loses
// errors and headers, has no size limit and runs three regular expressions on each line.
type exchange struct {
	client   *Client
	response *http.Response
	stream   stream

	watchdog  *time.Timer // cancels the exchange after too long a silence
	timedOut  atomic.Bool
	lastToken time.Time
	tokens    int // the stream's count at lastToken

	firstToken time.Time
	caughtUp   bool // the last read had to wait
}

// send makes one exchange. The fault's message is still as the server sent it.
func (c *Client) send(ctx context.Context, m *Model, f *form, r *Request) (Reply, *Fault) {
	start := time.Now()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e := &exchange{client: c, lastToken: start, stream: stream{limit: c.options.MaxReplyBytes}}
	e.watchdog = time.AfterFunc(c.options.FirstToken, func() {
		e.timedOut.Store(true)
		cancel()
	})
	defer e.watchdog.Stop()

	fault := e.run(ctx, f.head, f.fill(r))
	if fault != nil && fault.Kind == Throttled && e.stream.tokens > 0 {
		fault.Kind = Server // part of a reply was paid for, so the caller must see it
	}
	// A server that took the request charges for it, even if we hung up before it answered.
	refused := e.response != nil && e.response.StatusCode >= http.StatusMultipleChoices
	charged := e.stream.chunks > 0 || !refused && ctx.Err() != nil
	reply := e.stream.reply(m, r, charged)
	reply.Elapsed = time.Since(start)
	return reply, fault
}

func (e *exchange) run(ctx context.Context, head *wire.Head, body [][]byte) *Fault {
	var err error
	switch e.response, err = e.client.post(ctx, head, body); { //nolint:bodyclose // closed below
	case err == nil:
	case e.timedOut.Load():
		return e.silence()
	case hungUp(err):
		return &Fault{Kind: Broken, Message: "the server closed the connection"}
	default:
		return &Fault{Kind: Unreachable, Message: err.Error()}
	}
	defer func() { _ = e.response.Body.Close() }()
	if e.response.StatusCode >= http.StatusMultipleChoices {
		return e.refusal()
	}

	fault := e.stream.read(e)
	if fault != nil && fault.Kind == Broken && e.timedOut.Load() {
		return e.silence()
	}
	if e.stream.done {
		e.watchdog.Reset(drainWait)
		_, _ = io.CopyN(io.Discard, e.response.Body, maxErrorBytes)
	}
	return fault
}

// hungUp reports whether err came from a connection that had been made.
func hungUp(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return slices.Contains([]string{"read", "write", "writev"}, op.Op)
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// Read reads the response under the watchdog. Keep-alives bridge a gap between tokens,
// but for no longer than the wait for the first one.
func (e *exchange) Read(p []byte) (int, error) {
	now, options := time.Now(), &e.client.options
	if e.stream.tokens > e.tokens {
		e.tokens, e.lastToken, e.firstToken = e.stream.tokens, now, cmp.Or(e.firstToken, now)
	}
	wait := options.FirstToken - now.Sub(e.lastToken)
	if e.tokens > 0 {
		wait = min(wait, options.Gap)
	}
	if e.stream.finish != "" {
		wait = min(wait, usageWait)
	}
	e.watchdog.Reset(wait)
	if e.caughtUp && e.tokens > 0 && e.stream.finish == "" {
		time.Sleep(min(now.Sub(e.firstToken)/napShare, longestNap))
		now = time.Now()
	}
	n, err := e.response.Body.Read(p)
	e.caughtUp = time.Since(now) > time.Millisecond
	return n, err
}

func (e *exchange) silence() *Fault {
	return &Fault{Kind: Silent, Message: fmt.Sprintf("no token for %s", time.Since(e.lastToken).Round(time.Second))}
}

func (e *exchange) refusal() *Fault {
	status, header := e.response.StatusCode, e.response.Header
	e.watchdog.Reset(min(usageWait, e.client.options.Gap))
	text, _ := io.ReadAll(io.LimitReader(e.response.Body, maxErrorBytes)) // the status speaks for a body that breaks off
	if status < http.StatusBadRequest {
		message := "the server redirects, and no redirect is followed: set base_url to the final address"
		if to, err := e.response.Location(); err == nil {
			message += ", from " + (&url.URL{Scheme: to.Scheme, Host: to.Host, Path: to.Path}).String()
		}
		return &Fault{Kind: Rejected, Status: status, Message: message}
	}
	fault := faultOf(status, text)
	fault.RetryAfter = retryAfter(header)
	if fault.Kind == Server && status == http.StatusServiceUnavailable && fault.RetryAfter > 0 {
		fault.Kind = Throttled
	}
	return fault
}
