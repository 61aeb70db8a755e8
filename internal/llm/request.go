package llm

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"

	openai "github.com/sashabaranov/go-openai"
	"github.com/segmentio/encoding/json"
)

const usualCapField = "max_completion_tokens"

func (r *Request) tokenCap(m *Model) int { return cmp.Or(r.MaxTokens, m.MaxTokens) }

// envelope returns the request without its messages, and the fields that go-openai would drop or refuse.
func envelope(m *Model, r *Request) (openai.ChatCompletionRequest, map[string]any, error) {
	request := openai.ChatCompletionRequest{
		Model:           m.Name,
		ReasoningEffort: m.ReasoningEffort,
		StreamOptions:   &openai.StreamOptions{IncludeUsage: true},
	}
	more := map[string]any{}
	if m.Temperature != nil {
		more["temperature"] = *m.Temperature
	}
	switch field := cmp.Or(m.TokenCapField, usualCapField); {
	case r.tokenCap(m) <= 0, m.Extra["max_tokens"] != nil, m.Extra[usualCapField] != nil: // two caps are an error on Ark
	case field == usualCapField:
		request.MaxCompletionTokens = r.tokenCap(m)
	default:
		more[field] = r.tokenCap(m)
	}
	for _, field := range []string{"model", "messages", "stream", "n"} {
		if _, set := m.Extra[field]; set {
			return request, nil, fmt.Errorf("extra may not set %q: remove it", field)
		}
	}
	maps.Copy(more, m.Extra)
	return request, more, nil
}

// overlay returns an encoded envelope with fields set, and without the null that stands for its messages.
func overlay(object []byte, fields map[string]any) ([]byte, error) {
	if len(fields) == 0 {
		return bytes.Replace(object, []byte(`,"messages":null`), nil, 1), nil
	}
	var merged map[string]any
	if err := json.Unmarshal(object, &merged); err != nil {
		return nil, err
	}
	delete(merged, "messages")
	maps.Copy(merged, fields)
	return json.Marshal(merged)
}

// splice puts the messages into an encoded envelope. The system message and the picture,
// which many calls share, stay where they are as pieces of their own.
func splice(envelope, system []byte, r *Request) net.Buffers {
	b := make([]byte, 0, len(envelope)+len(r.Text)+len(r.Text)/8+128)
	b = append(append(b, envelope[:len(envelope)-1]...), `,"messages":[`...)
	user := len(b)
	b = append(b, `{"role":"user","content":`...)
	if r.Picture == nil {
		b = append(json.AppendEscape(b, r.Text, 0), `}]}`...)
		return net.Buffers{b[:user], system, b[user:]}
	}
	b = append(b, '[')
	picture := len(b)
	if r.Text != "" {
		b = append(b, `,{"type":"text","text":`...)
		b = append(json.AppendEscape(b, r.Text, 0), '}')
	}
	b = append(b, `]}]}`...)
	return net.Buffers{b[:user], system, b[user:picture], r.Picture.part, b[picture:]}
}

// systemMessage returns the instructions as an encoded message with its comma. A run has few of them.
func (c *Client) systemMessage(instructions string) []byte {
	const kept = 64
	c.mu.Lock()
	defer c.mu.Unlock()
	message := c.systemMessages[instructions]
	if message == nil && instructions != "" {
		if len(c.systemMessages) == kept {
			clear(c.systemMessages)
		}
		message = append(json.AppendEscape([]byte(`{"role":"system","content":`), instructions, 0), `},`...)
		c.systemMessages[instructions] = message
	}
	return message
}

// A body is a request body in pieces.
type body struct{ net.Buffers }

func newBody(pieces net.Buffers) *body { return &body{slices.Clone(pieces)} }

// size returns the bytes that are left to read.
func (b *body) size() (n int64) {
	for _, piece := range b.Buffers {
		n += int64(len(piece))
	}
	return n
}

func (*body) Close() error { return nil }
