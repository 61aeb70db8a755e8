package llm

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"mmforge/internal/llm/wire"

	"github.com/cenkalti/backoff/v5"
)

// Options bound how long and how much a Client waits for. A zero field takes its default.
// Nothing limits the total time of a reply that keeps coming.
type Options struct {
	FirstToken    time.Duration // silence allowed before the first token; 20 minutes
	Gap           time.Duration // silence allowed after it; 5 minutes
	Patience      time.Duration // how long a model may refuse every call as too fast; 10 minutes
	MaxReplyBytes int           // text and reasoning together; 8 MiB
}

// A Client makes calls to any number of models. It is safe for concurrent use.
type Client struct {
	options Options
	wire    *wire.Client
	post    func(context.Context, *wire.Head, [][]byte) (*http.Response, error) // the wire's, or a simulated network's

	mu    sync.Mutex
	lanes map[laneKey]*lane
	forms map[formKey]*form
}

type laneKey struct{ baseURL, model string }

// NewClient returns a client with no connection open yet.
func NewClient(o Options) *Client {
	o.FirstToken = cmp.Or(o.FirstToken, 20*time.Minute)
	o.Gap = cmp.Or(o.Gap, 5*time.Minute)
	o.Patience = cmp.Or(o.Patience, 10*time.Minute)
	o.MaxReplyBytes = cmp.Or(o.MaxReplyBytes, 8<<20)
	w := wire.New()
	return &Client{options: o, wire: w, post: w.Post, lanes: map[laneKey]*lane{}, forms: map[formKey]*form{}}
}

// Close closes the idle connections. Calls in flight end with their contexts.
func (c *Client) Close() { c.wire.Close() }

// Complete makes one streamed call, and waits out any refusals for speed on the way.
//
// Any other failure is a *Fault, returned with the text and usage that there were. A fatal or
// Throttled fault also ends the calls that are queued for the same model, unsent.
// If ctx ends first, the partial reply comes with an error that wraps ctx.Err().
func (c *Client) Complete(ctx context.Context, m *Model, r Request) (Reply, error) {
	unsent := Reply{Priced: m.Price != nil}
	l, fault := c.laneOf(m)
	if fault != nil {
		return unsent, fault
	}
	form, err := c.formOf(m, &r)
	if err != nil {
		return unsent, &Fault{Kind: Rejected, Model: m.Name, Host: l.host, Message: safeMessage(err.Error(), m.key())}
	}
	t := l.newTicket(m, &r)
	pauses := backoff.ExponentialBackOff{InitialInterval: time.Second, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 30 * time.Second}
	for {
		if err := l.acquire(ctx, t, r.Abandon); err != nil {
			return unsent, err
		}
		if err := admit(ctx, &r); err != nil {
			l.giveBack()
			return unsent, err
		}
		l.depart(t)
		reply, fault := c.send(ctx, m, form, &r)
		if fault == nil {
			l.land(t, reply.Usage, nil)
			return reply, nil
		}
		if fault.Kind == Key && m.key() == "" {
			fault.Message = "no key was sent. " + fault.Message
		}
		fault.Model, fault.Host, fault.Message = m.Name, l.host, safeMessage(fault.Message, m.key())
		if ctx.Err() != nil {
			l.land(t, reply.Usage, fault)
			return reply, fmt.Errorf("%s at %s: %w", m.Name, l.host, ctx.Err())
		}
		if fault.Kind != Throttled {
			l.land(t, reply.Usage, fault)
			return reply, fault
		}
		if again := l.refuse(t, fault); !again {
			return reply, fault
		}
		if r.Refused != nil {
			r.Refused()
		}
		if err := l.sitOut(ctx, cmp.Or(fault.RetryAfter, pauses.NextBackOff()), r.Abandon); err != nil {
			return unsent, err
		}
	}
}

// admit is the last word before a send.
func admit(ctx context.Context, r *Request) error {
	select {
	case <-r.Abandon:
		return ErrAbandoned
	default:
	}
	if err := ctx.Err(); err != nil || r.Admit == nil {
		return err
	}
	return r.Admit(ctx)
}

// key returns the API key without the line break that a file or a paste leaves on it.
func (m *Model) key() string { return strings.TrimSpace(m.APIKey) }

// endpoint returns the base URL, also where the user gave the whole address of the call.
func (m *Model) endpoint() string {
	return strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(m.BaseURL), "/"), "/chat/completions")
}

func (c *Client) laneOf(m *Model) (*lane, *Fault) {
	key := laneKey{m.endpoint(), m.Name}
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.lanes[key]
	if l == nil {
		u, err := url.Parse(key.baseURL)
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, &Fault{Kind: Rejected, Message: "the base_url of " + m.Name + " must be an address like https://host/v1"}
		}
		l = newLane(m.Name, u.Host, c.options.Patience)
		c.lanes[key] = l
	}
	if strings.ContainsFunc(m.key(), unicode.IsControl) {
		return nil, &Fault{Kind: Key, Model: m.Name, Host: l.host, Message: "it holds a line break or a control character"}
	}
	return l, nil
}

// A Lane is the traffic to one model at one endpoint.
type Lane struct {
	Model, Host       string
	InFlight, Waiting int
	Limit, Ceiling    int    // calls allowed in flight now, and at most
	Why               string // why calls wait; "" if none does
}

// Lanes returns the state of each model that has been called, sorted by model and host.
func (c *Client) Lanes() []Lane {
	c.mu.Lock()
	defer c.mu.Unlock()
	lanes := make([]Lane, 0, len(c.lanes))
	for _, l := range c.lanes {
		lanes = append(lanes, l.state())
	}
	slices.SortFunc(lanes, func(a, b Lane) int { return cmp.Or(cmp.Compare(a.Model, b.Model), cmp.Compare(a.Host, b.Host)) })
	return lanes
}
