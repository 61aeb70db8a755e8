package llm

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"strings"
	"testing"
)

// TestLiveServer talks to a real vision model on this machine. See docs/providers.md.
func TestLiveServer(t *testing.T) {
	m := &Model{
		Name: os.Getenv("MMFORGE_LIVE_MODEL"), BaseURL: os.Getenv("MMFORGE_LIVE_URL"),
		TokenCapField: "max_tokens", MaxTokens: 60, Temperature: new(0.0),
	}
	if m.Name == "" || !IsLocal(m.BaseURL) {
		t.Skip("set MMFORGE_LIVE_MODEL, and MMFORGE_LIVE_URL to a server on loopback")
	}
	client := NewClient(Options{})
	defer client.Close()

	square := image.NewRGBA(image.Rect(0, 0, 64, 64))
	draw.Draw(square, square.Rect, image.NewUniform(color.RGBA{R: 255, A: 255}), image.Point{}, draw.Src)
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, square); err != nil {
		t.Fatal(err)
	}
	reply, err := client.Complete(t.Context(), m, Request{
		Instructions: "Answer the question.",
		Picture:      NewPicture("image/png", encoded.Bytes(), 64, 64),
		Text:         "What colour is this picture? Give a very brief answer.",
	})
	t.Logf("a picture: %+v", reply)
	if err != nil || !strings.Contains(strings.ToLower(reply.Text), "red") || reply.Usage.Prompt == 0 {
		t.Errorf("want red, got %v", err)
	}

	reply, err = client.Complete(t.Context(), m, Request{Text: "Write a long story about a lighthouse.", MaxTokens: 3})
	t.Logf("a low cap: %+v, %v", reply, err)
	if kindOf(err) != Length {
		t.Error("want a reply that ran out of tokens")
	}
}
