// Package demo is a simulated provider on loopback. It knows the problems of the starter corpus
// and plays every model in a run, erring on purpose so that each outcome appears. No model is involved.
//
// What is true of a problem follows from its picture and wording alone, so a provider that is
// started again carries on an old run. It remembers only what it has served, for variety.
package demo

import (
	"context"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"mmforge/internal/llm"
	"mmforge/internal/llm/loopback"
)

// Options tune the simulation.
type Options struct {
	Seed uint64  // varies the choice of problems, the luck and the waits, but never what is true
	Pace float64 // scales every wait: 1 is lifelike, and 0 is instant, with no failed calls to retry
	// Evolve plays the teacher's loop's solver and blind solve. Their prompts are the target's and the verifier's, so a call can't tell.
	Evolve bool
}

// A Provider serves until it is closed.
type Provider struct {
	URL string // the base URL; any key and any model name will do

	options Options
	bank    *bank
	school  *school
	server  *loopback.Server
	calls   atomic.Uint64
}

// Start serves the starter corpus's problems on a free loopback port.
func Start(o Options) (*Provider, error) { return start(o, starterFigures) }

func start(o Options, figures func() []*figure) (*Provider, error) {
	p := &Provider{options: o, bank: newBank(figures), school: newSchool()}
	server, err := loopback.Start(p.answer)
	if err != nil {
		return nil, err
	}
	p.URL, p.server = server.URL, server
	return p, nil
}

// Close stops the provider and drops its connections.
func (p *Provider) Close() { p.server.Close() }

// A call is one request, with dice of its own.
type call struct {
	loopback.Call
	dice *rand.Rand
}

// asksFor reports whether the prompt mentions a part of a reply format. That tells the roles
// apart under any model name, and survives edits, since no prompt works without its format.
// The instructions decide if they name any format, because the text may quote a reply.
func (c call) asksFor(format string) bool {
	if containsAny(c.Instructions, "</", `\boxed`) {
		return strings.Contains(c.Instructions, format)
	}
	return strings.Contains(c.Text, format)
}

// A reply is what a simulated model says, and the work that it pretends to have done.
type reply struct {
	text     string
	thinking int           // reasoning tokens, typically
	wait     time.Duration // at a pace of 1, typically
	mayBreak bool          // the stream may be cut off
}

// An actor plays one role. It reports false for a call that is not for it.
type actor func(p *Provider, c call) (reply, bool)

// The order matters: the generator's and the verifier's prompts also mention \boxed.
var actors = []actor{(*Provider).evolve, (*Provider).judge, (*Provider).verify, (*Provider).generate, (*Provider).solve}

// Failures come by count, not by chance, so that every demo shows a few and none shows many.
const (
	throttleEvery = 47
	failEvery     = 71
	cutEvery      = 29
)

func (p *Provider) answer(ctx context.Context, request loopback.Call) loopback.Answer {
	n, troubled := p.calls.Add(1), p.options.Pace > 0
	switch {
	case troubled && n%throttleEvery == 0:
		return loopback.Answer{Status: http.StatusTooManyRequests, Code: "rate_limit_exceeded",
			Text: "Simulated rate limit.", RetryAfter: p.paced(500 * time.Millisecond)}
	case troubled && n%failEvery == 0:
		return loopback.Answer{Status: http.StatusInternalServerError, Code: "server_error", Text: "Simulated server error."}
	}

	c := call{request, rand.New(rand.NewPCG(p.options.Seed, n))}
	r := p.play(c)
	effort := math.Exp(0.6*c.dice.Float64() - 0.3)
	timer := time.NewTimer(p.paced(time.Duration(float64(r.wait) * effort)))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
		return loopback.Answer{Finish: loopback.Cut}
	}
	if troubled && r.mayBreak && n%cutEvery == 0 {
		text := []rune(r.text)
		return loopback.Answer{Text: string(text[:len(text)/2]), Finish: loopback.Cut}
	}
	return loopback.Answer{Text: r.text, Usage: usage(c, r.text, int(float64(r.thinking)*effort))}
}

func (p *Provider) play(c call) reply {
	for _, act := range actors {
		if r, ok := act(p, c); ok {
			return r
		}
	}
	return reply{text: "This is a simulated provider. It answers only the prompts of a run.", wait: 200 * time.Millisecond}
}

func (p *Provider) paced(d time.Duration) time.Duration {
	return time.Duration(float64(d) * p.options.Pace)
}

// usage counts four bytes to a token, and caches long instructions in whole blocks, as providers do.
func usage(c call, text string, thinking int) llm.Usage {
	const pictureTokens, cacheBlock = 640, 1024
	instructions := len(c.Instructions) / 4
	return llm.Usage{
		Prompt:     1 + instructions + len(c.Text)/4 + pictureTokens*min(len(c.Picture), 1),
		Cached:     instructions / cacheBlock * cacheBlock,
		Completion: 1 + len(text)/4 + thinking,
		Reasoning:  thinking,
	}
}

func hash(texts ...string) uint64 {
	h := fnv.New64a()
	for _, text := range texts {
		_, _ = h.Write([]byte(text)) // a hash never fails to write
	}
	// FNV's low bits follow the last bytes too closely to choose by.
	return rand.NewPCG(h.Sum64(), 0).Uint64()
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
