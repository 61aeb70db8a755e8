package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"mmforge/internal/llm/wire"
)

// These tests run the whole client on synctest's clock, so an hour of traffic takes a moment.

// A provider stands in for the network and a server with a limit.
type provider struct {
	latency, echo time.Duration // of a reply (the median), and of a refusal
	status        int           // of a refusal; 0 is 429
	// admits decides on a call, and returns the Retry-After in seconds, or 0 for none, if it refuses.
	admits func(now time.Duration, inFlight int) (ok bool, retryAfter int)

	mu                      sync.Mutex
	random                  *rand.Rand
	start                   time.Time
	inFlight, peak, refused int
	admitted                []time.Duration
	busy                    time.Duration
}

func (p *provider) post(ctx context.Context, _ *wire.Head, _ [][]byte) (*http.Response, error) {
	p.mu.Lock()
	ok, retryAfter := true, 0
	if p.admits != nil {
		ok, retryAfter = p.admits(time.Since(p.start), p.inFlight)
	}
	if !ok {
		p.refused++
		p.mu.Unlock()
		time.Sleep(p.echo)
		header := http.Header{}
		if retryAfter > 0 {
			header.Set("Retry-After", strconv.Itoa(retryAfter))
		}
		return &http.Response{StatusCode: cmp.Or(p.status, http.StatusTooManyRequests), Header: header, Body: io.NopCloser(strings.NewReader("Rate limited"))}, nil
	}
	latency := time.Duration(float64(p.latency) * math.Exp(0.3*p.random.NormFloat64()))
	p.inFlight++
	p.peak, p.busy, p.admitted = max(p.peak, p.inFlight), p.busy+latency, append(p.admitted, time.Since(p.start))
	p.mu.Unlock()
	select {
	case <-time.After(latency):
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inFlight--
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(soundStream))}, ctx.Err()
}

func (p *provider) client() *Client {
	p.random, p.start = rand.New(rand.NewPCG(1, 2)), time.Now()
	c := NewClient(Options{})
	c.post = p.post
	return c
}

func simulated(m Model) *Model {
	m.Name, m.BaseURL = cmp.Or(m.Name, "m"), "http://127.0.0.1/v1"
	return &m
}

// flood makes n calls at once and returns how long they took.
func flood(t *testing.T, c *Client, m *Model, n int, r Request) time.Duration {
	start := time.Now()
	var calls sync.WaitGroup
	for range n {
		calls.Go(func() {
			if _, err := c.Complete(t.Context(), m, r); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	return time.Since(start)
}

type rule = func(now time.Duration, inFlight int) (bool, int)

func atATime(n, retryAfter int) rule {
	return func(_ time.Duration, inFlight int) (bool, int) { return inFlight < n, retryAfter }
}

// bucket refills at rpm and holds burst calls.
func bucket(rpm, burst float64, tell bool) rule {
	tokens, last := burst, time.Duration(0)
	return func(now time.Duration, _ int) (bool, int) {
		tokens, last = min(burst, tokens+(now-last).Minutes()*rpm), now
		if tokens >= 1 {
			tokens--
			return true, 0
		}
		return false, seconds(time.Duration((1-tokens)/rpm*float64(time.Minute)), tell)
	}
}

// window admits rpm calls in each minute of the clock, or in any 60 seconds if it slides.
func window(rpm int, slides, tell bool) rule {
	var expiries []time.Duration
	return func(now time.Duration, _ int) (bool, int) {
		expiries = slices.DeleteFunc(expiries, func(at time.Duration) bool { return at <= now })
		if len(expiries) == rpm {
			return false, seconds(expiries[0]-now, tell)
		}
		if !slides {
			now = now.Truncate(time.Minute)
		}
		expiries = append(expiries, now+time.Minute)
		return true, 0
	}
}

func seconds(wait time.Duration, tell bool) int {
	if !tell {
		return 0
	}
	return int(math.Ceil(wait.Seconds()))
}

func TestTheProvidersLimitIsFound(t *testing.T) {
	const calls, ms = 1500, time.Millisecond
	for _, pace := range []struct{ latency, echo time.Duration }{{200 * ms, 2 * ms}, {3 * time.Second, 100 * ms}, {40 * time.Second, 400 * ms}} {
		for _, c := range []struct {
			name       string
			admits     rule
			slots, rpm int
			burst      int
		}{
			{"1 at a time, no Retry-After", atATime(1, 0), 1, 0, 0},
			{"16 at a time", atATime(16, 1), 16, 0, 0},
			{"bucket of a minute", bucket(120, 120, true), 256, 120, 120},
			{"bucket of a second, no Retry-After", bucket(120, 2, false), 256, 120, 2},
			{"fixed window", window(120, false, true), 256, 120, 120},
			{"sliding window, no Retry-After", window(120, true, false), 256, 120, 120},
		} {
			t.Run(fmt.Sprintf("%s, replies in %s", c.name, pace.latency), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					p := &provider{latency: pace.latency, echo: pace.echo, admits: c.admits}
					took := flood(t, p.client(), simulated(Model{Concurrency: 256}), calls, Request{})
					ideal := p.busy / time.Duration(c.slots)
					if c.rpm > 0 {
						ideal = max(ideal, time.Duration(calls-c.burst)*time.Minute/time.Duration(c.rpm)+pace.latency)
					}
					slowdown, refused := float64(took)/float64(ideal), float64(p.refused)/float64(calls+p.refused)
					t.Logf("%.2fx the ideal time, %.0f%% refused", slowdown, 100*refused)
					if slowdown > 1.5 || refused > 0.25 || p.peak > 256 {
						t.Errorf("want at most 1.5x and 25%%; %d were in flight", p.peak)
					}
				})
			})
		}
	}
}

func TestTheLimitRecovers(t *testing.T) {
	stray := rand.New(rand.NewPCG(3, 4))
	for name, admits := range map[string]rule{
		"after a bad minute":      func(now time.Duration, inFlight int) (bool, int) { return now > time.Minute || inFlight < 4, 1 },
		"after an outage":         func(now time.Duration, _ int) (bool, int) { return now < time.Minute || now > 2*time.Minute, 0 },
		"on an overloaded server": func(time.Duration, int) (bool, int) { return stray.IntN(5) > 0, 0 },
		"among stray refusals":    func(time.Duration, int) (bool, int) { return stray.IntN(20) > 0, 0 },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := &provider{latency: 30 * time.Second, echo: 200 * time.Millisecond, admits: admits}
				if strings.Contains(name, "overloaded") {
					p.status = http.StatusServiceUnavailable
				}
				took := flood(t, p.client(), simulated(Model{Concurrency: 64}), 2000, Request{})
				slowdown := float64(took) / float64(p.busy/64)
				t.Logf("%.2fx the time with no limit, %d refused", slowdown, p.refused)
				if slowdown > 1.6 || p.peak != 64 {
					t.Errorf("want at most 1.6x and a peak of 64, not %d", p.peak)
				}
			})
		})
	}
}

func TestKnownLimitsAreKept(t *testing.T) {
	for name, m := range map[string]Model{"rpm": {RPM: 60}, "tpm": {TPM: 60 * (100 + 20)}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := &provider{latency: 5 * time.Second}
				resume := time.Now().Add(time.Minute)
				paused := func(context.Context) error { time.Sleep(time.Until(resume)); return nil }
				took := flood(t, p.client(), simulated(m), 600, Request{Text: strings.Repeat("word", 100), Admit: paused})
				for i := range len(p.admitted) - 62 {
					if span := p.admitted[i+62] - p.admitted[i]; span < time.Minute {
						t.Fatalf("63 calls left within %s", span)
					}
				}
				if took > 12*time.Minute {
					t.Errorf("ten minutes of calls after a pause of one took %s", took)
				}
			})
		})
	}
}

func TestEndlessRefusalsEndEveryCallAndSpareOtherModels(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &provider{latency: time.Second, echo: time.Millisecond}
		c := p.client()
		p.admits = func(now time.Duration, _ int) (bool, int) { return now == 5*time.Minute+7, 0 }
		var calls sync.WaitGroup
		for range 200 {
			calls.Go(func() {
				_, err := c.Complete(t.Context(), simulated(Model{}), Request{})
				if kindOf(err) != Throttled || time.Since(p.start) < 10*time.Minute {
					t.Errorf("after %s: %v", time.Since(p.start), err)
				}
			})
		}
		time.Sleep(5*time.Minute + 7)
		if lane := c.Lanes()[0]; lane.Waiting != 200 || lane.Limit != 1 || lane.Why != "the provider asked to wait" {
			t.Errorf("got %+v", lane)
		}
		if took := flood(t, c, simulated(Model{Name: "other"}), 1, Request{}); took > 3*time.Second {
			t.Errorf("another model took %s", took)
		}
		calls.Wait()
		if took := time.Since(p.start); took > 12*time.Minute || p.refused > 80 {
			t.Errorf("gave up after %s and %d refusals", took, p.refused)
		}
	})
}

func TestRetryAfterIsWaitedOutUnlessItIsBeyondPatience(t *testing.T) {
	for wait, want := range map[int]Kind{90: "", 86400: Throttled} {
		synctest.Test(t, func(t *testing.T) {
			p := &provider{admits: func(now time.Duration, _ int) (bool, int) { return now > 0, wait }}
			var admitted, refused int
			_, err := p.client().Complete(t.Context(), simulated(Model{}), Request{
				Admit:   func(context.Context) error { admitted++; return nil },
				Refused: func() { refused++ },
			})
			got := fmt.Sprint(kindOf(err), time.Since(p.start), admitted, refused)
			if got != map[Kind]string{"": "1m30s 2 1", Throttled: "throttled0s 1 0"}[want] {
				t.Errorf("Retry-After %d: got %q", wait, got)
			}
		})
	}
}

func TestSlotsGoByPriorityThenArrival(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, m := (&provider{latency: time.Second}).client(), simulated(Model{Concurrency: 1})
		var calls sync.WaitGroup
		var order []int
		for i, priority := range []int64{9, 5, 1, 5, -1, 1} {
			calls.Go(func() {
				flood(t, c, m, 1, Request{Priority: priority, Admit: func(context.Context) error { order = append(order, i); return nil }})
			})
			synctest.Wait()
		}
		if got, want := c.Lanes()[0], (Lane{"m", "127.0.0.1", 1, 5, 1, 1, "concurrency 1"}); got != want {
			t.Errorf("got %+v", got)
		}
		calls.Wait()
		if !slices.Equal(order, []int{0, 4, 2, 5, 1, 3}) {
			t.Errorf("got %v", order)
		}
	})
}

func TestAbandonEndsOnlyCallsThatWait(t *testing.T) {
	for name, m := range map[string]Model{"for a slot": {Concurrency: 1}, "for the rate": {RPM: 1}, "for Retry-After": {}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := (&provider{latency: time.Minute, admits: atATime(1, 50)}).client()
				abandon, results := make(chan struct{}), make(chan error, 3)
				for range 3 {
					go func() {
						_, err := c.Complete(t.Context(), simulated(m), Request{Abandon: abandon})
						results <- err
					}()
				}
				time.Sleep(time.Second)
				close(abandon)
				synctest.Wait()
				if len(results) != 2 || !errors.Is(<-results, ErrAbandoned) || !errors.Is(<-results, ErrAbandoned) || <-results != nil {
					t.Error("want two calls abandoned at once, then one reply")
				}
				if lane := c.Lanes()[0]; lane.InFlight+lane.Waiting != 0 || lane.Why != "" {
					t.Errorf("left %+v", lane)
				}
			})
		})
	}
}

func TestNoSlotIsLostToCancelsOrAdmitErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &provider{latency: time.Second, admits: atATime(3, 1)}
		c, m, broke := p.client(), simulated(Model{Concurrency: 4}), errors.New("over budget")
		var calls sync.WaitGroup
		for i := range 300 {
			calls.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i%30)*time.Second)
				defer cancel()
				_, err := c.Complete(ctx, m, Request{Admit: func(context.Context) error { return []error{nil, broke}[i%2] }})
				if err != nil && !errors.Is(err, broke) && !errors.Is(err, context.DeadlineExceeded) {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		if lane := c.Lanes()[0]; lane.InFlight+lane.Waiting != 0 {
			t.Errorf("left %+v", lane)
		}
	})
}

// A script stands in for the network with a stream that is written over time.
type script func(say func(after time.Duration, text string))

func (s script) post(ctx context.Context, _ *wire.Head, _ [][]byte) (*http.Response, error) {
	body, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go s(func(after time.Duration, text string) {
		select {
		case <-time.After(after):
			_, _ = io.WriteString(w, text)
		case <-ctx.Done():
		}
	})
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func TestOnlySilenceTimesOut(t *testing.T) {
	type say = func(time.Duration, string)
	repeat := func(say say, n int, every time.Duration, text string) {
		for range n {
			say(every, text)
		}
	}
	const role = `data: {"choices":[{"delta":{"role":"assistant","content":""}}]}` + "\n\n"
	for name, c := range map[string]struct {
		script script
		want   Kind
		after  time.Duration
	}{
		"nothing":                {func(say) {}, Silent, 20 * time.Minute},
		"keep-alives alone":      {func(say say) { repeat(say, 99, time.Minute, ": ping\n\n") }, Silent, 20 * time.Minute},
		"a gap":                  {func(say say) { say(time.Minute, content("so")) }, Silent, 6 * time.Minute},
		"long thought":           {func(say say) { say(0, role); say(19*time.Minute, soundStream) }, "", 19*time.Minute + drainWait},
		"hours of tokens":        {func(say say) { repeat(say, 60, 4*time.Minute, content("so")); say(0, soundStream) }, "", 4*time.Hour + drainWait},
		"keep-alives over a gap": {func(say say) { say(0, content("so")); repeat(say, 15, time.Minute, ":\n"); say(0, soundStream) }, "", 15*time.Minute + drainWait},
		"no usage and no end":    {func(say say) { say(0, content("so")+finish("stop")) }, "", usageWait},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := NewClient(Options{})
				client.post = c.script.post
				reply, err := client.Complete(t.Context(), simulated(Model{}), Request{Text: "q"})
				if kindOf(err) != c.want || reply.Elapsed < c.after || reply.Elapsed > c.after+longestNap || reply.Usage.Prompt == 0 {
					t.Errorf("got %+v, %v", reply, err)
				}
			})
		})
	}
}

// A drip is a stream that has a token every 20 ms, and counts how often its reader has to wait.
type drip struct {
	start               time.Time
	tokens, sent, waits int
}

func (d *drip) Read(p []byte) (int, error) {
	if d.sent++; d.sent > d.tokens {
		return copy(p, soundStream), io.EOF
	}
	if wait := time.Until(d.start.Add(time.Duration(d.sent) * 20 * time.Millisecond)); wait > 0 {
		d.waits++
		time.Sleep(wait)
	}
	return copy(p, content("a")), nil
}

func TestALongReplyIsReadInGulpsAndHardlyLater(t *testing.T) {
	for tokens, mostWaits := range map[int]int{10: 10, 300: 150, 30_000: 3000} {
		synctest.Test(t, func(t *testing.T) {
			client, d := NewClient(Options{}), &drip{start: time.Now(), tokens: tokens}
			client.post = func(context.Context, *wire.Head, [][]byte) (*http.Response, error) {
				return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(d)}, nil
			}
			reply, err := client.Complete(t.Context(), simulated(Model{}), Request{Text: "q"})
			ideal := time.Duration(tokens) * 20 * time.Millisecond
			if err != nil || reply.Text != strings.Repeat("a", tokens)+"42" || d.waits > mostWaits || reply.Elapsed > ideal+ideal/napShare {
				t.Errorf("%d tokens: %d waits, %s, %v", tokens, d.waits, reply.Elapsed, err)
			}
		})
	}
}
