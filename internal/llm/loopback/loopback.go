// Package loopback is a small OpenAI-compatible streaming server on 127.0.0.1, for the demo and for tests.
package loopback

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"mmforge/internal/llm"
)

// A Call is one request as the server understood it.
type Call struct {
	Model, Key, Instructions, Text string
	Picture                        []byte // decoded; nil if there is none
	MaxTokens                      int
}

// Cut is a Finish that ends the stream after the text, with no finish reason or usage.
const Cut = "cut"

// An Answer is what the server sends back. With only Text set it is a sound reply with plausible usage.
type Answer struct {
	Text   string // the content, or an error's message
	Finish string // the finish reason, or Cut; "" is "stop"
	Usage  llm.Usage

	// A Status other than 0 and 200, or a Code, sends an error object in place of a reply.
	Status     int
	Code       string
	RetryAfter time.Duration
}

// A Server serves until it is closed.
type Server struct {
	URL string // the base URL, ending in /v1

	http   *http.Server
	served chan struct{}
}

// Start serves each call with answer, which runs concurrently. Its context ends when the caller
// hangs up or the server is closed.
func Start(answer func(ctx context.Context, c Call) Answer) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen on loopback: %w", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		call, err := readCall(w, r)
		if err != nil {
			refuse(w, Answer{Status: http.StatusBadRequest, Code: "invalid_request_error", Text: err.Error()})
			return
		}
		if a := answer(r.Context(), call); a.Code != "" || a.Status > http.StatusOK {
			refuse(w, a)
		} else {
			stream(w, call, a)
		}
	})
	s := &Server{
		URL:    "http://" + listener.Addr().String() + "/v1",
		http:   &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute},
		served: make(chan struct{}),
	}
	go func() {
		defer close(s.served)
		_ = s.http.Serve(listener) // it ends with Close
	}()
	return s, nil
}

// Close stops the server and drops its connections.
func (s *Server) Close() {
	_ = s.http.Close()
	<-s.served
}

const maxRequestBytes = 64 << 20

type request struct {
	Model               string `json:"model"`
	MaxTokens           int    `json:"max_tokens"`
	MaxCompletionTokens int    `json:"max_completion_tokens"`
	Messages            []struct {
		Role    string `json:"role"`
		Content any    `json:"content"` // a string or a list of parts
	} `json:"messages"`
}

type object = map[string]any

func readCall(w http.ResponseWriter, r *http.Request) (Call, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		return Call{}, err
	}
	var req request
	if err := json.Unmarshal(body, &req); err != nil {
		return Call{}, err
	}
	call := Call{
		Model:     req.Model,
		Key:       strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "),
		MaxTokens: cmp.Or(req.MaxCompletionTokens, req.MaxTokens),
	}
	for _, message := range req.Messages {
		prose := &call.Text
		if message.Role == "system" {
			prose = &call.Instructions
		}
		parts, isList := message.Content.([]any)
		if !isList {
			parts = []any{object{"text": message.Content}}
		}
		for _, p := range parts {
			part, _ := p.(object)
			text, _ := part["text"].(string)
			*prose += text
			if image, ok := part["image_url"].(object); ok {
				url, _ := image["url"].(string)
				_, encoded, isData := strings.Cut(url, ";base64,")
				if call.Picture, err = base64.StdEncoding.DecodeString(encoded); err != nil || !isData {
					return Call{}, errors.New("image_url is not a base64 data URL")
				}
			}
		}
	}
	return call, nil
}

func refuse(w http.ResponseWriter, a Answer) {
	status := cmp.Or(a.Status, http.StatusOK)
	if a.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(a.RetryAfter.Seconds()))))
		w.Header().Set("Retry-After-Ms", strconv.FormatFloat(a.RetryAfter.Seconds()*1000, 'f', -1, 64))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"error": object{"code": a.Code, "type": a.Code, "message": cmp.Or(a.Text, a.Code, http.StatusText(status))}})
}

func stream(w http.ResponseWriter, call Call, a Answer) {
	const pieces, pictureTokens = 4, 800
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(usage object, choices ...object) {
		data, _ := json.Marshal(object{"object": "chat.completion.chunk", "model": call.Model, "choices": append([]object{}, choices...), "usage": usage})
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
	text := []rune(a.Text)
	for i := range pieces {
		event(nil, object{"index": 0, "delta": object{"content": string(text[len(text)*i/pieces : len(text)*(i+1)/pieces])}})
	}
	if a.Finish == Cut {
		return
	}
	event(nil, object{"index": 0, "delta": object{}, "finish_reason": cmp.Or(a.Finish, "stop")})
	u := cmp.Or(a.Usage, llm.Usage{
		Prompt:     1 + (len(call.Instructions)+len(call.Text))/4 + pictureTokens*min(len(call.Picture), 1),
		Completion: 1 + len(a.Text)/4,
	})
	event(object{
		"prompt_tokens": u.Prompt, "completion_tokens": u.Completion, "total_tokens": u.Prompt + u.Completion,
		"prompt_tokens_details":     object{"cached_tokens": u.Cached},
		"completion_tokens_details": object{"reasoning_tokens": u.Reasoning},
	})
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}
