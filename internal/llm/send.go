package llm

import (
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

	openai "github.com/sashabaranov/go-openai"
)

const (
	maxErrorBytes = 64 << 10
	usageWait     = 30 * time.Second       // for the usage after the finish reason, or for an error's body
	drainWait     = 500 * time.Millisecond // for the end of the body after [DONE], which frees the connection
)

// An exchange is one request and its response. go-openai addresses, signs and encodes the request,
// and the exchange is its HTTP client. The stream is read here, since go-openai's reader loses
// errors and headers, has no size limit and runs three regular expressions on each line.
type exchange struct {
	client  *Client
	request *Request
	fields  map[string]any // to add to the request

	posted   bool
	response *http.Response
	stream   stream

	watchdog  *time.Timer // cancels the exchange after too long a silence
	timedOut  atomic.Bool
	lastToken time.Time
	tokens    int // the stream's count at lastToken
}

// send makes one exchange. The fault's message is still as the server sent it.
func (c *Client) send(ctx context.Context, m *Model, r *Request) (Reply, *Fault) {
	start := time.Now()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e := &exchange{client: c, request: r, lastToken: start, stream: stream{limit: c.options.MaxReplyBytes}}
	e.watchdog = time.AfterFunc(c.options.FirstToken, func() {
		e.timedOut.Store(true)
		cancel()
	})
	defer e.watchdog.Stop()

	fault := e.run(ctx, m)
	if fault != nil && fault.Kind == Throttled && e.stream.tokens > 0 {
		fault.Kind = Server // part of a reply was paid for, so the caller must see it
	}
	// A server that took the request charges for it, even if we hung up before it answered.
	refused := e.response != nil && e.response.StatusCode >= http.StatusMultipleChoices
	charged := e.stream.chunks > 0 || e.posted && !refused && ctx.Err() != nil
	reply := e.stream.reply(m, r, charged)
	reply.Elapsed = time.Since(start)
	return reply, fault
}

func (e *exchange) run(ctx context.Context, m *Model) *Fault {
	err := e.open(ctx, m)
	switch {
	case e.response != nil:
	case !e.posted:
		return &Fault{Kind: Rejected, Message: err.Error()}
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

func (e *exchange) open(ctx context.Context, m *Model) error {
	request, fields, err := envelope(m, e.request)
	if err != nil {
		return err
	}
	e.fields = fields
	config := openai.DefaultConfig(m.key())
	config.BaseURL, config.HTTPClient = m.endpoint(), e
	_, err = openai.NewClientWithConfig(config).CreateChatCompletionStream(ctx, request)
	return err
}

// Do splices the messages into go-openai's request, sends it, and keeps the response.
func (e *exchange) Do(request *http.Request) (*http.Response, error) {
	encoded, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	if encoded, err = overlay(encoded, e.fields); err != nil {
		return nil, fmt.Errorf("extra can't be sent as JSON: %w", err)
	}
	pieces := splice(encoded, e.client.systemMessage(e.request.Instructions), e.request)
	body := newBody(pieces)
	request.Body, request.ContentLength = body, body.size()
	request.GetBody = func() (io.ReadCloser, error) { return newBody(pieces), nil }
	request.Header.Set("User-Agent", "mmforge")

	e.posted = true
	if e.response, err = e.client.transport.RoundTrip(request); err != nil {
		return nil, err
	}
	return nil, errKept
}

// errKept ends go-openai's part, before it sets up a reader that nobody would use.
var errKept = errors.New("the exchange has kept the response")

// Read reads the response under the watchdog. Keep-alives bridge a gap between tokens,
// but for no longer than the wait for the first one.
func (e *exchange) Read(p []byte) (int, error) {
	now, options := time.Now(), &e.client.options
	if e.stream.tokens > e.tokens {
		e.tokens, e.lastToken = e.stream.tokens, now
	}
	wait := options.FirstToken - now.Sub(e.lastToken)
	if e.tokens > 0 {
		wait = min(wait, options.Gap)
	}
	if e.stream.finish != "" {
		wait = min(wait, usageWait)
	}
	e.watchdog.Reset(wait)
	return e.response.Body.Read(p)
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
