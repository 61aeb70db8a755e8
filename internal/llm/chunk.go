package llm

import (
	"bytes"

	"github.com/goccy/go-json"
)

// A chunk is one event of a stream, or a whole reply from a server that does not stream.
type chunk struct {
	Choices []choice        `json:"choices"`
	Usage   *statedUsage    `json:"usage"`
	Error   json.RawMessage `json:"error"`
}

type choice struct {
	Delta   delta           `json:"delta"`
	Message delta           `json:"message"`
	Finish  string          `json:"finish_reason"`
	Error   json.RawMessage `json:"error"`
}

type delta struct {
	Content          string `json:"content"`
	ReasoningContent string `json:"reasoning_content"`
	Reasoning        string `json:"reasoning"`
	Refusal          string `json:"refusal"`
}

type statedUsage struct {
	Prompt        int `json:"prompt_tokens"`
	Completion    int `json:"completion_tokens"`
	PromptDetails struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	Cost any `json:"cost"` // OpenRouter's is a number
}

// A decoder reads a stream's chunks. Nearly all differ from the one before only in their token,
// so it keeps what surrounded the last token, and where that comes again it parses the token alone.
type decoder struct {
	chunk  chunk
	choice [1]choice // chunk.Choices, reused

	mould []byte  // the last chunk that was parsed whole, without its token's JSON string
	gap   int     // where that was
	token *string // its field in choice; nil while there is no mould
}

// decode returns a chunk that is valid until the next, and whose strings may point into data.
func (d *decoder) decode(data []byte) (*chunk, error) {
	d.choice[0] = choice{}
	if d.fits(data) {
		return &d.chunk, nil
	}
	d.choice[0], d.chunk, d.token = choice{}, chunk{Choices: d.choice[:0]}, nil
	err := parse(data, &d.chunk)
	if err == nil {
		d.cast(data)
	}
	return &d.chunk, err
}

func parse(data []byte, value any) error {
	return json.UnmarshalWithOption(data, value, json.DecodeNoCopyString())
}

func (d *decoder) fits(data []byte) bool {
	if d.token == nil || len(data) <= len(d.mould) {
		return false
	}
	end := len(data) - len(d.mould) + d.gap
	return data[d.gap] == '"' && bytes.Equal(data[:d.gap], d.mould[:d.gap]) && bytes.Equal(data[end:], d.mould[d.gap:]) &&
		parse(data[d.gap:end], d.token) == nil
}

// cast makes a mould of a chunk that holds one token and nothing else of use.
func (d *decoder) cast(data []byte) {
	if len(d.chunk.Choices) != 1 || d.chunk.Usage != nil || d.chunk.Error != nil {
		return
	}
	c := &d.choice[0]
	if c.Message != (delta{}) || c.Finish != "" || c.Error != nil {
		return
	}
	var name string
	var token *string
	switch c.Delta {
	case delta{}:
		return
	case delta{Content: c.Delta.Content}:
		name, token = `"content"`, &c.Delta.Content
	case delta{ReasoningContent: c.Delta.ReasoningContent}:
		name, token = `"reasoning_content"`, &c.Delta.ReasoningContent
	case delta{Reasoning: c.Delta.Reasoning}:
		name, token = `"reasoning"`, &c.Delta.Reasoning
	default:
		return
	}
	_, value, _ := bytes.Cut(data, []byte(name))
	value = bytes.TrimLeft(value, ": ")
	if len(value) == 0 || value[0] != '"' || bytes.Contains(value, []byte(name)) { // a second one might be the token's
		return
	}
	end := 1
	for ; end < len(value) && value[end] != '"'; end++ {
		if value[end] == '\\' {
			end++
		}
	}
	if end < len(value) {
		d.gap, d.token = len(data)-len(value), token
		d.mould = append(append(d.mould[:0], data[:d.gap]...), value[end+1:]...)
	}
}
