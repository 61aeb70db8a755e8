package llm

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/goccy/go-json"
)

// A stream gathers a reply from server-sent events.
type stream struct {
	limit int // bytes of text, reasoning and refusal

	*workspace            // while it is read
	shown, thought string // its text and reasoning, after that
	chunks, tokens int    // chunks with a choice, and those of them with some text
	finish         string
	usage          *statedUsage
	done           bool // [DONE] came
}

// A workspace passes from one stream to the next, since growing a new one would copy a reply many times.
type workspace struct {
	text, reasoning, refusal bytes.Buffer
	line                     [8 << 10]byte
	decoder                  decoder
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// read takes in a response body, and returns nil only for a whole reply with something to show.
func (s *stream) read(r io.Reader) *Fault {
	s.workspace = workspaces.Get().(*workspace)
	fault := s.gather(r)
	if s.leaveWorkspace(); fault == nil && Visible(s.shown) == "" {
		return &Fault{Kind: Empty}
	}
	return fault
}

func (s *stream) gather(r io.Reader) *Fault {
	lines := bufio.NewScanner(r)
	lines.Buffer(s.line[:], s.limit)

	var other []byte // lines that are no events: a plain JSON reply, an error or a web page
	for !s.done && lines.Scan() {
		line := bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF"))
		field, value, _ := bytes.Cut(line, []byte(":"))
		var fault *Fault
		switch string(field) {
		case "", "event", "id", "retry":
		case "data":
			fault = s.take(bytes.TrimSpace(value))
		case "error": // llama.cpp
			fault = faultOf(0, value)
		default:
			if other = append(append(other, line...), '\n'); len(other) > s.limit {
				fault = s.tooLarge()
			}
		}
		if fault != nil {
			return fault
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return s.tooLarge()
	case err != nil && s.finish == "":
		return &Fault{Kind: Broken, Message: err.Error()}
	case s.finish == "" && len(other) > 0:
		return s.takeWhole(other)
	}
	return s.verdict()
}

func (s *stream) leaveWorkspace() {
	w := s.workspace
	s.shown, s.thought, s.workspace = w.text.String(), w.reasoning.String(), nil
	w.text.Reset()
	w.reasoning.Reset()
	w.refusal.Reset()
	w.decoder.token = nil
	workspaces.Put(w)
}

// takeWhole takes what came in place of events.
func (s *stream) takeWhole(text []byte) *Fault {
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		if fault := s.take(text); fault != nil {
			return fault
		}
	}
	if s.chunks == 0 {
		return faultOf(0, text[:min(len(text), maxErrorBytes)])
	}
	return s.verdict()
}

// take adds one event to the reply.
func (s *stream) take(data []byte) *Fault {
	if s.done = string(data) == "[DONE]"; s.done || len(data) == 0 {
		return nil
	}
	chunk, err := s.decoder.decode(data)
	if err != nil {
		if s.finish != "" { // only the usage is lost
			return nil
		}
		return &Fault{Kind: Broken, Message: "a part of it is not the JSON of a chat completion"}
	}
	if u := chunk.Usage; u != nil && u.Prompt >= 0 && u.Completion >= 0 && u.Prompt+u.Completion > 0 {
		s.usage = u
	}
	failure := chunk.Error
	if len(chunk.Choices) > 0 {
		c := &chunk.Choices[0]
		s.chunks++
		if c.Delta == (delta{}) && s.tokens == 0 {
			c.Delta = c.Message
		}
		s.add(&c.Delta)
		if c.Finish != "" && (s.finish == "" || s.finish == "stop") { // a later "stop" does not mend a cut
			s.finish = strings.Clone(c.Finish)
		}
		if isSet(c.Error) {
			failure = c.Error
		}
	}
	if isSet(failure) {
		return faultOf(0, failure[:min(len(failure), maxErrorBytes)])
	}
	if s.text.Len()+s.reasoning.Len()+s.refusal.Len() > s.limit {
		return s.tooLarge()
	}
	return nil
}

func isSet(raw json.RawMessage) bool {
	return len(raw) > len(`{}`) && string(raw) != "null" && string(raw) != "false"
}

func (s *stream) add(d *delta) {
	if *d == (delta{}) {
		return
	}
	s.tokens++
	s.text.WriteString(d.Content)
	s.reasoning.WriteString(cmp.Or(d.ReasoningContent, d.Reasoning)) // some servers fill both alike
	s.refusal.WriteString(d.Refusal)
}

func (s *stream) tooLarge() *Fault {
	return &Fault{Kind: Broken, Message: fmt.Sprintf("it passed the limit of %d KiB", s.limit>>10)}
}

func (s *stream) verdict() *Fault {
	switch {
	case s.refusal.Len() > 0, s.finish == "content_filter":
		return &Fault{Kind: Filtered, Message: s.refusal.String()}
	case s.finish == "length":
		return &Fault{Kind: Length}
	case s.finish == "":
		return &Fault{Kind: Broken, Message: "it has no finish reason"}
	case s.finish != "stop":
		return &Fault{Kind: Server, Message: fmt.Sprintf("the reply finished with %q", s.finish)}
	}
	return nil
}

// reply returns what was gathered. Usage that was charged but not stated is estimated.
func (s *stream) reply(m *Model, r *Request, charged bool) Reply {
	reply := Reply{Text: safeText(s.shown, m.key()), Reasoning: safeText(s.thought, m.key())}
	if u := s.usage; u != nil {
		reply.Usage = Usage{u.Prompt, min(max(u.PromptDetails.Cached, 0), u.Prompt), u.Completion, max(u.CompletionDetails.Reasoning, 0)}
		if cost, stated := u.Cost.(float64); stated && cost >= 0 {
			reply.CostUSD, reply.Priced = cost, true
			return reply
		}
	} else if charged {
		reasoning := textTokens(reply.Reasoning)
		completion := max(textTokens(reply.Text)+reasoning, s.tokens)
		if s.finish == "length" {
			completion = max(completion, r.tokenCap(m))
		}
		reply.Usage, reply.Estimated = Usage{Prompt: r.PromptTokens(), Completion: completion, Reasoning: reasoning}, true
	}
	reply.CostUSD, reply.Priced = m.cost(reply.Usage)
	return reply
}
