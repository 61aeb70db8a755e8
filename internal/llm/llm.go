// Package llm makes streamed calls to OpenAI-compatible servers. It finds each model's limit,
// waits out throttling, names every other failure as a Fault, and prices what was used.
package llm

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/segmentio/asm/base64"
)

// A Model is one model at one endpoint, with the settings that its calls carry. It must not change once it is called.
type Model struct {
	Name, BaseURL, APIKey string
	Price                 *Price // nil: unknown
	MaxTokens             int    // 0: the server's default
	TokenCapField         string // "": max_completion_tokens
	ReasoningEffort       string
	Temperature           *float64
	Extra                 map[string]any // further request fields; they win over the settings above

	// Models with the same name and endpoint share one lane, under the strictest of these limits.
	// Zero means 32 for Concurrency and no limit for the others.
	Concurrency, RPM, TPM int
}

// A Picture is an image encoded once, for any number of calls at a time.
type Picture struct {
	part   []byte // the JSON that opens a list of content parts with an image_url
	tokens int
}

// NewPicture encodes data, whose type is mime. The size in pixels serves token estimates.
func NewPicture(mime string, data []byte, width, height int) *Picture {
	const closing = `"}}`
	opening := append([]byte(`[{"type":"image_url","image_url":{"url":`), quoted("data:"+mime+";base64,")...)
	opening = opening[:len(opening)-1]
	part := make([]byte, len(opening)+base64.StdEncoding.EncodedLen(len(data))+len(closing))
	base64.StdEncoding.Encode(part[copy(part, opening):], data)
	copy(part[len(part)-len(closing):], closing)
	return &Picture{part: part, tokens: pictureTokens(width, height)}
}

// A Request is one prompt. Its parts are sent stable part first, so that prefix caches hit.
type Request struct {
	Instructions string
	Picture      *Picture
	Text         string

	MaxTokens int   // 0: the model's
	Priority  int64 // among calls waiting for a slot, lowest first, then first come

	// Admit, if set, is called with the slot held, right before each send, and may block.
	// Its error ends the call unsent and is returned as it is.
	Admit func(ctx context.Context) error
	// Refused, if set, is called when a send was turned away as too fast and will be tried again.
	Refused func()
	// Abandon, once closed, ends a call that is only waiting with ErrAbandoned. One in flight still lands.
	Abandon <-chan struct{}
}

// ErrAbandoned ends a call whose Request.Abandon was closed while it waited. It cost nothing.
var ErrAbandoned = errors.New("the call was abandoned before it was sent")

// Usage counts tokens. Cached is part of Prompt, and Reasoning is part of Completion.
type Usage struct{ Prompt, Cached, Completion, Reasoning int }

// A Reply is what a call brought back and what it cost.
type Reply struct {
	Text      string // the content as sent, <think> blocks included; see Visible
	Reasoning string // reasoning that came in a field of its own
	Usage     Usage
	CostUSD   float64
	Priced    bool          // the cost is known
	Estimated bool          // the server stated no usage, so it is guessed
	Elapsed   time.Duration // from the send, without the wait for a slot
}

// Visible returns text without its <think> blocks. An unclosed block hides all that follows it.
// A lone closing tag hides all that precedes it, since some chat templates open the block in the prompt.
func Visible(text string) string {
	const opening, closing = "<think>", "</think>"
	if !strings.Contains(text, "<") {
		return strings.TrimSpace(text)
	}
	var shown []string
	for {
		before, after, closed := strings.Cut(text, closing)
		outside, _, opened := strings.Cut(before, opening)
		if closed && !opened {
			shown = shown[:0]
		} else if outside != "" {
			shown = append(shown, outside)
		}
		if !closed {
			return strings.TrimSpace(strings.Join(shown, ""))
		}
		text = after
	}
}

// IsLocal reports whether baseURL names this machine, where a server needs no key.
func IsLocal(baseURL string) bool {
	u, err := url.Parse(baseURL)
	if err != nil {
		return false
	}
	if addr, err := netip.ParseAddr(u.Hostname()); err == nil {
		return addr.IsLoopback() || addr.IsUnspecified() // servers print 0.0.0.0, and people paste it
	}
	return strings.EqualFold(u.Hostname(), "localhost")
}
