// Package probe tries each role's model with one tiny call, before a run depends on it.
package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"strings"
	"sync"
	"time"

	"mmforge/internal/config"
	"mmforge/internal/llm"
)

// A Finding is what one call showed, in words for a table. What it could not show is "–".
type Finding struct {
	Role                                config.Role
	Model, Endpoint                     string
	Key, Served, Vision, Price, Latency string
	Err                                 error
}

const (
	unknown = "–"
	// A model that can't see guesses red or blue, so the picture is neither.
	colourName = "green"
	side       = 64
	maxTokens  = 2048
)

type outcome struct {
	reply llm.Reply
	err   error
}

// Roles checks the roles at once.
func Roles(ctx context.Context, settings *config.Settings, roles []config.Role) []Finding {
	client := llm.NewClient(llm.Options{FirstToken: 2 * time.Minute, Patience: 20 * time.Second})
	defer client.Close()
	findings := make([]Finding, len(roles))
	calls := map[string]func() outcome{}
	var running sync.WaitGroup
	for i, role := range roles {
		own, f := settings.Of(role), &findings[i]
		*f = Finding{Role: role, Model: own.Model, Endpoint: own.BaseURL, Key: unknown, Served: unknown, Vision: unknown, Price: "unknown", Latency: unknown}
		if price := settings.PriceOf(role); price != nil {
			f.Price = fmt.Sprintf("%.3g / %.3g / %.3g", price.Input, price.Cached, price.Output)
		}
		model, err := settings.Model(role)
		if err != nil {
			f.Key, f.Err = "missing", err
			continue
		}
		sees := role != config.Judge
		same := fmt.Sprint(model.Name, model.BaseURL, model.APIKey, model.TokenCapField, own.Manner(), sees)
		if calls[same] == nil {
			calls[same] = sync.OnceValue(func() outcome { return call(ctx, client, model, sees) })
		}
		made := calls[same]
		running.Go(func() { f.read(made(), model.APIKey != "", sees) })
	}
	running.Wait()
	return findings
}

func call(ctx context.Context, client *llm.Client, model *llm.Model, sees bool) outcome {
	request := llm.Request{Text: "Reply with the word yes.", MaxTokens: min(maxTokens, model.MaxTokens)}
	if sees {
		var file bytes.Buffer
		if err := png.Encode(&file, image.NewPaletted(image.Rect(0, 0, side, side), color.Palette{color.RGBA{G: 160, A: 255}})); err != nil {
			return outcome{err: err}
		}
		request.Picture, request.Text = llm.NewPicture("image/png", file.Bytes(), side, side), "What colour is this picture? Reply with one English word."
	}
	reply, err := client.Complete(ctx, model, request)
	return outcome{reply, err}
}

func (f *Finding) read(o outcome, keyed, sees bool) {
	accepted := "none needed"
	if keyed {
		accepted = "accepted"
	}
	fault, _ := errors.AsType[*llm.Fault](o.err)
	if o.err != nil && (fault == nil || fault.Kind != llm.Length) {
		f.Err = o.err
		switch {
		case fault == nil:
		case fault.Kind == llm.Key:
			f.Key = "refused"
		case fault.Kind == llm.Balance:
			f.Key = "no balance"
		case fault.Kind == llm.UnknownModel:
			f.Served = "no"
		case fault.Kind == llm.Empty, fault.Kind == llm.Filtered:
			f.Key, f.Served = accepted, "yes"
		}
		return
	}
	f.Key, f.Served, f.Latency = accepted, "yes", o.reply.Elapsed.Round(time.Millisecond).String()
	switch said := llm.Visible(o.reply.Text); {
	case !sees:
		f.Vision = "not needed"
	case strings.Contains(strings.ToLower(said+o.reply.Reasoning), colourName):
		f.Vision = "yes"
	case fault != nil: // it was still reasoning when the small cap ended the call, which shows nothing
	default:
		f.Vision, f.Err = "no", fmt.Errorf("asked for the colour of a %s picture, %s said %.60q; choose a model that sees pictures", colourName, f.Model, said)
	}
}
