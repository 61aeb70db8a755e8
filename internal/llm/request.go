package llm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"

	"github.com/goccy/go-json"
	"github.com/goccy/go-json/jsontext"
	openai "github.com/sashabaranov/go-openai"

	"mmforge/internal/llm/wire"
)

const usualCapField = "max_completion_tokens"

func (r *Request) tokenCap(m *Model) int { return cmp.Or(r.MaxTokens, m.MaxTokens) }

// A form is all that is the same in many requests: go-openai's head and fields, and the instructions.
type form struct {
	head    *wire.Head
	opening []byte // the body, up to the content of the user's message
}

type formKey struct {
	model        *Model
	tokenCap     int
	instructions string
}

// formOf builds each form once. A run has few of them.
func (c *Client) formOf(m *Model, r *Request) (*form, error) {
	const kept = 256
	key := formKey{m, r.tokenCap(m), r.Instructions}
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.forms[key]; known != nil {
		return known, nil
	}
	request, fields, err := envelope(m, key.tokenCap)
	if err != nil {
		return nil, err
	}
	opening, err := json.Marshal(fields)
	if err != nil {
		return nil, fmt.Errorf("extra can't be sent as JSON: %w", err)
	}
	opening = append(opening[:len(opening)-1], `,"messages":[`...)
	if r.Instructions != "" {
		opening = fmt.Appendf(opening, `{"role":"system","content":%s},`, quoted(r.Instructions))
	}
	head, err := c.wire.Prepare(request)
	if err != nil {
		return nil, err
	}
	if len(c.forms) == kept {
		clear(c.forms)
	}
	c.forms[key] = &form{head, append(opening, `{"role":"user","content":`...)}
	return c.forms[key], nil
}

// fill returns a request's body. What many calls share stays where it is, as pieces of their own.
func (f *form) fill(r *Request) [][]byte {
	switch {
	case r.Picture == nil:
		return [][]byte{f.opening, quoted(r.Text), []byte(`}]}`)}
	case r.Text == "":
		return [][]byte{f.opening, r.Picture.part, []byte(`]}]}`)}
	}
	return [][]byte{f.opening, r.Picture.part, []byte(`,{"type":"text","text":`), quoted(r.Text), []byte(`}]}]}`)}
}

// Quoting wants room for six times the text.
var quotingRooms = sync.Pool{New: func() any { return new([]byte) }}

// quoted returns text as a JSON string.
func quoted(text string) []byte {
	room := quotingRooms.Get().(*[]byte)
	defer quotingRooms.Put(room)
	*room, _ = jsontext.AppendQuote((*room)[:0], text) // its only error is for bytes that are not UTF-8, which it replaces
	return bytes.Clone(*room)
}

// envelope has go-openai check, address, sign and encode a request with no messages.
// The fields are those of its body, with the ones that go-openai would drop or refuse.
func envelope(m *Model, tokenCap int) (*http.Request, map[string]any, error) {
	for _, field := range []string{"model", "messages", "stream", "n"} {
		if _, set := m.Extra[field]; set {
			return nil, nil, fmt.Errorf("extra may not set %q: remove it", field)
		}
	}
	var hook capture
	config := openai.DefaultConfig(m.key())
	config.BaseURL, config.HTTPClient = m.endpoint(), &hook
	_, err := openai.NewClientWithConfig(config).CreateChatCompletionStream(context.Background(), openai.ChatCompletionRequest{
		Model: m.Name, ReasoningEffort: m.ReasoningEffort, StreamOptions: &openai.StreamOptions{IncludeUsage: true},
	})
	if hook.request == nil {
		return nil, nil, err
	}
	hook.request.Header.Set("User-Agent", "mmforge")
	var fields map[string]any
	if err := json.NewDecoder(hook.request.Body).Decode(&fields); err != nil {
		return nil, nil, err
	}
	delete(fields, "messages")
	if m.Temperature != nil {
		fields["temperature"] = *m.Temperature
	}
	if tokenCap > 0 && m.Extra["max_tokens"] == nil && m.Extra[usualCapField] == nil { // two caps are an error on Ark
		fields[cmp.Or(m.TokenCapField, usualCapField)] = tokenCap
	}
	maps.Copy(fields, m.Extra)
	return hook.request, fields, nil
}

// A capture is an HTTP client for go-openai that keeps the request, unsent.
type capture struct{ request *http.Request }

func (c *capture) Do(request *http.Request) (*http.Response, error) {
	c.request = request
	return nil, errors.ErrUnsupported
}
