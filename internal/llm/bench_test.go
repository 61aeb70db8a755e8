package llm

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// BenchmarkCall sets the client beside a bare net/http loop that sends the same bytes and discards
// the reply. Both times include the server, which runs in this process.
func BenchmarkCall(b *testing.B) {
	for _, c := range []struct {
		name            string
		picture, chunks int
	}{{"40KB picture", 40 << 10, 8}, {"5MB picture", 5 << 20, 8}, {"30000 chunks", 40 << 10, 30_000}} {
		reply := strings.Repeat(content(" token"), c.chunks) + soundStream
		server := httptest.NewServer(sends(http.StatusOK, reply))
		request := Request{
			Instructions: strings.Repeat("Solve the problem in the picture, and put the answer in \\boxed{}.\n", 40),
			Picture:      NewPicture("image/png", make([]byte, c.picture), 800, 600),
			Text:         "What is the angle at A?",
		}
		b.Run(c.name+"/client", func(b *testing.B) {
			client, m := NewClient(Options{}), &Model{Name: "m", BaseURL: server.URL, APIKey: testKey, MaxTokens: 32_000}
			defer client.Close()
			b.ReportAllocs()
			for b.Loop() {
				if _, err := client.Complete(b.Context(), m, request); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(c.name+"/bare", func(b *testing.B) {
			form, _ := NewClient(Options{}).formOf(&Model{Name: "m", BaseURL: server.URL}, &request)
			body := bytes.Join(form.fill(&request), nil)
			b.ReportAllocs()
			for b.Loop() {
				response, err := server.Client().Post(server.URL, "application/json", bytes.NewReader(body))
				if err != nil {
					b.Fatal(err)
				}
				_, _ = io.Copy(io.Discard, response.Body)
				_ = response.Body.Close()
			}
		})
		server.Close()
	}
}
