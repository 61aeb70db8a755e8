package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	testKey     = "sk-test-7Qf2LmZ9xW4vKp8Rb3Ty"
	done        = "data: [DONE]\n\n"
	usageEvent  = `data: {"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":20,"prompt_tokens_details":{"cached_tokens":60},"completion_tokens_details":{"reasoning_tokens":15}}}` + "\n\n"
	soundStream = `data: {"choices":[{"delta":{"content":"42"},"finish_reason":"stop"}]}` + "\n\n" + usageEvent + done
)

func event(field, text string) string {
	quoted, _ := json.Marshal(text)
	return fmt.Sprintf(`data: {"id":"chatcmpl-9f2c4e","object":"chat.completion.chunk","created":1790000000,"model":"m",`+
		`"choices":[{"index":0,"delta":{%q:%s},"logprobs":null,"finish_reason":null}],"usage":null}`+"\n\n", field, quoted)
}

func content(text string) string { return event("content", text) }

func finish(reason string) string {
	return `data: {"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}` + "\n\n"
}

func kindOf(err error) Kind {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.Kind
	}
	if err != nil {
		return Kind(err.Error())
	}
	return ""
}

// A rig is a client and a loopback server.
type rig struct {
	*Client
	model       *Model
	server      *httptest.Server
	connections atomic.Int32
}

func newRig(t *testing.T, o Options, handler http.HandlerFunc) *rig {
	r := &rig{Client: NewClient(o), server: httptest.NewUnstartedServer(handler)}
	r.server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			r.connections.Add(1)
		}
	}
	r.server.Start()
	t.Cleanup(r.server.Close)
	t.Cleanup(r.Close)
	r.model = &Model{Name: "m", BaseURL: r.server.URL + "/v1", APIKey: testKey, Price: &Price{10, 1, 100}, MaxTokens: 500}
	return r
}

func (r *rig) ask(t *testing.T) (Reply, error) {
	return r.Complete(t.Context(), r.model, Request{Text: "What is x?"})
}

func sends(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		name   string
		status int
		body   string
		want   Kind // "": waited out
		says   string
	}{
		{"AIHubMix balance", 403, `{"error":{"code":"insufficient_user_quota","message":"Recharge."}}`, Balance, "balance is used up (HTTP 403: Recharge.)"},
		{"AIHubMix key", 401, `{"error":{"message":"Token expired"}}`, Key, "key was refused"},
		{"AIHubMix account", 403, `{"error":{"message":"Account suspended"}}`, Key, "Account suspended"},
		{"AIHubMix model", 503, `{"error":{"message":"Incorrect model ID. Please request to view the model page"}}`, UnknownModel, "model's name"},
		{"AIHubMix upstream", 503, `{"error":{"message":"Rate limited by provider"}}`, "", ""},
		{"too fast", 429, `{"error":{"code":"rate_limit_exceeded","message":"Slow down"}}`, "", ""},
		{"too fast, by the word quota", 429, `[{"error":{"code":429,"message":"You exceeded your current quota"}}]`, "", ""},
		{"too fast, in a 200", 200, `{"error":{"code":429,"message":"Later"}}`, "", ""},
		{"too fast, in a stream", 200, `data: {"error":{"code":"429","message":"Later"}}` + "\n\n", "", ""},
		{"OpenAI quota", 429, `{"error":{"type":"insufficient_quota","code":"anything","message":"Billing"}}`, Balance, ""},
		{"OpenAI credit", 429, `{"error":{"type":null,"code":"credit_balance_exhausted","message":"Billing"}}`, Balance, ""},
		{"OpenAI request over tpm", 429, `{"error":{"code":"rate_limit_exceeded","message":"Request too large for m"}}`, Rejected, ""},
		{"OpenAI model", 404, `{"error":{"code":"model_not_found","message":"No."}}`, UnknownModel, ""},
		{"OpenRouter credit", 402, `{"error":{"code":402,"message":"Add more"}}`, Balance, ""},
		{"OpenRouter model", 400, `{"error":{"code":400,"message":"m is not a valid model ID"}}`, UnknownModel, ""},
		{"OpenRouter moderation", 403, `{"error":{"code":403,"message":"Your input was flagged"}}`, Filtered, ""},
		{"OpenRouter error in a 200", 200, `{"error":{"code":502,"message":"Provider failed","metadata":{"raw":"boom"}}}`, Server, "Provider failed boom"},
		{"Ark parameter", 400, `{"error":{"code":"InvalidParameter","message":"image too large"}}`, Rejected, "image too large"},
		{"Ark filter", 400, `{"error":{"code":"InputImageSensitiveContentDetected","message":"No."}}`, Filtered, ""},
		{"Ark overdue", 403, `{"error":{"code":"AccountOverdueError","message":"No."}}`, Balance, ""},
		{"vLLM, with no error key", 400, `{"object":"error","message":"too long","code":400}`, Rejected, "too long"},
		{"transformers serve model", 400, `{"detail":"Server is pinned to 'a'; requested 'm'."}`, UnknownModel, ""},
		{"FastAPI", 422, `{"detail":[{"msg":"field required"}]}`, Rejected, "field required"},
		{"error as a string", 500, `{"error":"out of memory"}`, Server, "out of memory"},
		{"plain text", 500, "oops\x1b[2J\nagain", Server, "(HTTP 500: oops again)"},
		{"no body", 503, "", Server, "(HTTP 503)"},
		{"wrong path", 404, "404 page not found", UnknownModel, "base_url"},
		{"gateway page", 502, "<html><h1>502 Bad Gateway</h1></html>", Server, "502 Bad Gateway"},
		{"firewall page", 403, "<html><title>Blocked</title></html>", Server, "Blocked"},
		{"home page", 200, "<!doctype html>\n<title>Chat</title>\ninsufficient balance", Server, "web page"},
		{"no choices", 200, `{"choices":[]}`, Server, ""},
		{"endless message", 500, strings.Repeat("ab ", 100_000), Server, "…"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var calls atomic.Int32
			r := newRig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
				if calls.Add(1) > 1 {
					sends(200, soundStream)(w, r)
					return
				}
				if c.want == "" {
					w.Header().Set("Retry-After-Ms", "1")
				}
				sends(c.status, c.body)(w, r)
			})
			reply, err := r.ask(t)
			if kindOf(err) != c.want {
				t.Fatalf("got %v", err)
			}
			if err == nil {
				return
			}
			line := err.Error()
			if !strings.Contains(line, c.says) || !strings.HasPrefix(line, "m at 127.0.0.1:") || strings.ContainsAny(line, "\n\x1b") || len(line) > 500 {
				t.Errorf("says %q", line)
			}
			if calls.Load() != 1 || reply.Usage != (Usage{}) || reply.CostUSD != 0 {
				t.Errorf("%d calls brought %+v", calls.Load(), reply)
			}
		})
	}
}

func TestStreams(t *testing.T) {
	pings, end := strings.Repeat(": keep-alive\n\n", 400), finish("stop")+usageEvent+done
	for _, c := range []struct {
		name, body      string
		want            Kind
		text, reasoning string
		estimated       bool
	}{
		{name: "sound", body: content(`\frac`) + content("{1}{2} 求") + end, text: `\frac{1}{2} 求`},
		{name: "many keep-alives", body: pings + content("a") + pings + end, text: "a"},
		{name: "BOM, CRLF and no blank", body: "\uFEFF" + strings.NewReplacer("\n", "\r\n", "data: ", "data:").Replace(content("a")+"event: x\nid: 1\n"+end), text: "a"},
		{name: "a long chunk", body: content(strings.Repeat("é", 50_000)) + end, text: strings.Repeat("é", 50_000)},
		{name: "null fields", body: `data: {"error":null,"choices":[{"delta":{"content":null,"refusal":null}}]}` + "\n" + content("a") + end, text: "a"},
		{name: "reasoning_content", body: event("reasoning_content", "hm") + content("a") + end, text: "a", reasoning: "hm"},
		{name: "reasoning", body: event("reasoning", "hm") + content("a") + end, text: "a", reasoning: "hm"},
		{name: "both alike", body: `data: {"choices":[{"delta":{"reasoning":"hm","reasoning_content":"hm"}}]}` + "\n" + content("a") + end, text: "a", reasoning: "hm"},
		{name: "inline reasoning", body: content("<think>hm</think>a") + end, text: "<think>hm</think>a"},
		{name: "no [DONE]", body: content("a") + finish("stop") + usageEvent, text: "a"},
		{name: "no usage", body: content("a") + finish("stop") + done, text: "a", estimated: true},
		{name: "cut in the usage", body: content("a") + finish("stop") + usageEvent[:40], text: "a", estimated: true},
		{name: "plain JSON", body: "{\n\"choices\": [{\"message\": {\"content\": \"a\"},\n\"finish_reason\": \"stop\"}]\n}", text: "a", estimated: true},
		{name: "half of plain JSON", body: `{"choices":[{"message":{"content":"a`, want: Broken},
		{name: "nothing", want: Broken},
		{name: "cut", body: content("a"), want: Broken, text: "a", estimated: true},
		{name: "cut in a chunk", body: content("a") + content("b")[:50], want: Broken, text: "a", estimated: true},
		{name: "a garbled chunk", body: content("a") + "data: {]\n\n" + content("b") + end, want: Broken, text: "a", estimated: true},
		{name: "deep nesting", body: `data: {"x":` + strings.Repeat("[", 4<<20), want: Broken},
		{name: "no finish reason", body: content("a") + usageEvent + done, want: Broken, text: "a"},
		{name: "length", body: content("a") + finish("length") + usageEvent + done, want: Length, text: "a"},
		{name: "length, then stop", body: content("a") + finish("length") + end, want: Length, text: "a"},
		{name: "filter", body: finish("content_filter") + usageEvent + done, want: Filtered},
		{name: "refusal field", body: event("refusal", "No.") + end, want: Filtered},
		{name: "empty", body: content(" \n") + end, want: Empty, text: " \n"},
		{name: "only thought", body: content("<think>7</think>") + end, want: Empty, text: "<think>7</think>"},
		{name: "finish error", body: content("a") + finish("error") + usageEvent + done, want: Server, text: "a"},
		{name: "error not first", body: content("a") + `data: {"id":"x","error":{"message":"lost"}}` + "\n\n" + end, want: Server, text: "a", estimated: true},
		{name: "error in the choice", body: content("a") + `data: {"choices":[{"error":{"message":"lost"}}]}` + "\n\n" + end, want: Server, text: "a", estimated: true},
		{name: "error after a keep-alive", body: pings + `data: {"error":{"code":"insufficient_user_quota"}}` + "\n\n", want: Balance},
		{name: "bare error after a role", body: content("") + `{"error":{"code":402}}`, want: Balance, estimated: true},
		{name: "error field", body: `error: {"code":400,"message":"context"}` + "\n\n", want: Rejected},
		{name: "throttled midway", body: content("a") + `data: {"error":{"code":429}}` + "\n\n", want: Server, text: "a", estimated: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			reply, err := newRig(t, Options{}, sends(200, c.body)).ask(t)
			if kindOf(err) != c.want || reply.Text != c.text || reply.Reasoning != c.reasoning || reply.Estimated != c.estimated {
				t.Errorf("got %.200v, %v", fmt.Sprintf("%+v", reply), err)
			}
			if c.estimated && reply.CostUSD == 0 {
				t.Error("a charged call cost nothing")
			}
		})
	}
}

func TestCost(t *testing.T) {
	listed, _ := KnownPrice("gpt-5.5")
	long := `data: {"usage":{"prompt_tokens":300000,"completion_tokens":1000}}` + "\n"
	for name, c := range map[string]struct {
		price *Price
		body  string
		want  float64 // -1: unknown
	}{
		"cached tokens":          {&Price{10, 1, 100}, soundStream, (40*10 + 60*1 + 20*100) / 1e6},
		"a free cache":           {&Price{10, 0, 100}, soundStream, (40*10 + 20*100) / 1e6},
		"free":                   {&Price{}, soundStream, 0},
		"unknown":                {nil, soundStream, -1},
		"stated by the server":   {nil, `data: {"usage":{"prompt_tokens":1,"completion_tokens":1,"cost":0.25}}` + "\n", 0.25},
		"long context":           {&listed, long, 3.045},
		"long at the user's own": {&Price{1, 1, 1}, long, 0.301},
		"length with no usage":   {&Price{0, 0, 1e6}, finish("length"), 500},
		"more cached than sent":  {&Price{1e6, 1, 0}, `data: {"usage":{"prompt_tokens":1,"prompt_tokens_details":{"cached_tokens":9}}}`, 1e-6},
	} {
		r := newRig(t, Options{}, sends(200, c.body))
		r.model.Name, r.model.Price = "gpt-5.5", c.price
		reply, _ := r.ask(t)
		if reply.Priced != (c.want >= 0) || math.Abs(reply.CostUSD-max(c.want, 0)) > 1e-12 {
			t.Errorf("%s: got %+v", name, reply)
		}
		if c.body == soundStream && reply.Usage != (Usage{100, 60, 20, 15}) {
			t.Errorf("%s: got %+v", name, reply.Usage)
		}
	}
}

func TestRequestBodies(t *testing.T) {
	const user, image = `"messages":[{"role":"user","content":"q"}]`, `{"type":"image_url","image_url":{"url":"data:image/png;base64,AQID"}}`
	picture := NewPicture("image/png", []byte{1, 2, 3}, 1, 1)
	for name, c := range map[string]struct {
		model   Model
		request Request
		want    string
	}{
		"bare": {Model{}, Request{Text: "q"}, user},
		"stable part first": {Model{}, Request{Instructions: `"messages":null`, Picture: picture, Text: "a\x00<\xff"},
			`"messages":[{"role":"system","content":"\"messages\":null"},{"role":"user","content":[` + image + `,{"type":"text","text":"a\u0000<\ufffd"}]}]`},
		"picture alone":    {Model{}, Request{Picture: picture}, `"messages":[{"role":"user","content":[` + image + `]}]`},
		"gpt-5":            {Model{Name: "gpt-5.5", MaxTokens: 9, ReasoningEffort: "low"}, Request{Text: "q"}, user + `,"max_completion_tokens":9,"reasoning_effort":"low"`},
		"Ollama's cap":     {Model{MaxTokens: 9, TokenCapField: "max_tokens"}, Request{Text: "q", MaxTokens: 18}, user + `,"max_tokens":18`},
		"temperature 0":    {Model{Temperature: new(0.0)}, Request{Text: "q"}, user + `,"temperature":0`},
		"one cap only":     {Model{MaxTokens: 9, Extra: map[string]any{"max_tokens": 5}}, Request{Text: "q"}, user + `,"max_tokens":5`},
		"extra wins":       {Model{ReasoningEffort: "low", Extra: map[string]any{"reasoning_effort": "high"}}, Request{Text: "q"}, user + `,"reasoning_effort":"high"`},
		"extra has tables": {Model{Extra: map[string]any{"a": map[string]any{"messages": nil}}}, Request{Text: "q"}, user + `,"a":{"messages":null}`},
	} {
		bodies := make(chan []byte, 1)
		r := newRig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			bodies <- body
			if r.URL.Path != "/v1/chat/completions" || r.Header["Authorization"] != nil || r.ContentLength != int64(len(body)) {
				t.Errorf("%s: sent to %s with %v", name, r.URL, r.Header)
			}
			sends(200, soundStream)(w, r)
		})
		c.model.Name, c.model.BaseURL = cmp.Or(c.model.Name, "m"), r.model.BaseURL+"/chat/completions/"
		if _, err := r.Complete(t.Context(), &c.model, c.request); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got, want any
		body := <-bodies
		err := errors.Join(json.Unmarshal(body, &got),
			json.Unmarshal([]byte(`{"model":"`+c.model.Name+`","stream":true,"stream_options":{"include_usage":true},`+c.want+"}"), &want))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: sent %s (%v)", name, body, err)
		}
	}
}

func TestBadSettingsAreNamedAndNothingIsSent(t *testing.T) {
	r := newRig(t, Options{}, sends(200, soundStream))
	for says, spoil := range map[string]func(*Model){
		"base_url":     func(m *Model) { m.BaseURL = strings.TrimPrefix(m.BaseURL, "http://") },
		"line break":   func(m *Model) { m.APIKey = "a\nb" },
		`set "stream"`: func(m *Model) { m.Extra = map[string]any{"stream": false} },
		"as JSON":      func(m *Model) { m.Extra = map[string]any{"x": math.NaN()} },
	} {
		m := *r.model
		spoil(&m)
		if _, err := r.Complete(t.Context(), &m, Request{}); err == nil || !strings.Contains(err.Error(), says) || r.connections.Load() > 0 {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}

func TestConnectionFailures(t *testing.T) {
	r := newRig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		sends(200, content("so"))(w, r)
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	if reply, err := r.ask(t); kindOf(err) != Broken || reply.Text != "so" {
		t.Errorf("got %+v, %v", reply, err)
	}
	r.server.Close()
	if reply, err := r.ask(t); kindOf(err) != Unreachable || reply.CostUSD != 0 {
		t.Errorf("got %+v, %v", reply, err)
	}
	r = newRig(t, Options{FirstToken: 20 * time.Millisecond}, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	if _, err := r.ask(t); kindOf(err) != Silent {
		t.Errorf("got %v", err)
	}
}

func TestARefusalBeforeTheUploadEndsIsRead(t *testing.T) {
	r := newRig(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	r.model.APIKey = ""
	_, err := r.Complete(t.Context(), r.model, Request{Picture: NewPicture("image/png", make([]byte, 9<<20), 1, 1)})
	if kindOf(err) != Key || !strings.Contains(err.Error(), "no key was sent") {
		t.Errorf("got %v", err)
	}
}

func TestEndlessRepliesAreCut(t *testing.T) {
	for _, piece := range []string{content("again "), event("reasoning", "again "), "no line ends", "no event\n"} {
		_, err := newRig(t, Options{MaxReplyBytes: 16 << 10}, func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, piece)
			}
		}).ask(t)
		if kindOf(err) != Broken || !strings.Contains(err.Error(), "limit of 16 KiB") {
			t.Errorf("%q: got %v", piece, err)
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	elsewhere := newRig(t, Options{}, sends(200, soundStream))
	_, err := newRig(t, Options{}, http.RedirectHandler(elsewhere.server.URL+"/v2", http.StatusTemporaryRedirect).ServeHTTP).ask(t)
	if kindOf(err) != Rejected || !strings.Contains(err.Error(), elsewhere.server.URL+"/v2") || elsewhere.connections.Load() > 0 {
		t.Errorf("got %v", err)
	}
}

func TestAnEchoedKeyIsHidden(t *testing.T) {
	for _, echo := range []http.HandlerFunc{
		sends(401, `{"error":{"message":"Incorrect API key: Bearer `+testKey+`."}}`),
		sends(401, `{"error":{"message":"Incorrect API key: sk-test-7Q**********b3Ty."}}`),
		sends(401, `{"error":{"message":"Incorrect API key: ****b3Ty"}}`),
		sends(500, strings.Repeat("x", maxMessageRunes-14)+testKey),
		sends(500, testKey[:12]+"\x1b[0m"+testKey[12:]),
		sends(200, content(testKey[:9])+content(testKey[9:])+event("reasoning", testKey)+soundStream),
		sends(200, content("It is "+testKey[:20])),
		sends(200, event("refusal", testKey)+finish(testKey)),
		sends(200, content("a")+finish(testKey)),
		http.RedirectHandler("/"+testKey, http.StatusFound).ServeHTTP,
	} {
		reply, err := newRig(t, Options{}, echo).ask(t)
		shown := fmt.Sprintf("%+v %v %#v", reply, err, err)
		if containsAny(strings.ToLower(shown), []string{"7qf2", "-7q", "b3ty"}) || !strings.Contains(shown, hidden) {
			t.Errorf("got %s", shown)
		}
	}
}

func TestConnectionsAreReused(t *testing.T) {
	var calls atomic.Int32
	r := newRig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1)%3 == 0 {
			sends(500, "no")(w, r)
			return
		}
		sends(200, soundStream)(w, r)
		w.(http.Flusher).Flush() // the end of the body comes after [DONE]
	})
	for range 30 {
		_, _ = r.ask(t)
	}
	if n := r.connections.Load(); n > 3 || calls.Load() != 30 {
		t.Errorf("%d calls took %d connections", calls.Load(), n)
	}
}

func TestACancelKeepsThePartialReply(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := newRig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		// More than the sockets hold, so that the client has read the start.
		sends(200, content("so")+strings.Repeat(":"+strings.Repeat(" ", 4000)+"\n", 8000))(w, r)
		cancel()
		<-r.Context().Done()
	})
	reply, err := r.Complete(ctx, r.model, Request{Text: "q"})
	if !errors.Is(err, context.Canceled) || reply.Text != "so" || !reply.Estimated || reply.CostUSD == 0 {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestAFatalFaultEndsTheQueueUnsent(t *testing.T) {
	var sent atomic.Int32
	var served atomic.Pointer[rig]
	r := newRig(t, Options{}, func(w http.ResponseWriter, request *http.Request) {
		for sent.Add(1); sent.Load() == 1 && served.Load().Lanes()[0].Waiting < 19; {
			time.Sleep(time.Millisecond)
		}
		sends(402, "")(w, request)
	})
	served.Store(r)
	r.model.Concurrency = 1
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() {
			if _, err := r.ask(t); kindOf(err) != Balance {
				t.Errorf("got %v", err)
			}
		})
	}
	calls.Wait()
	if _, _ = r.ask(t); sent.Load() != 2 {
		t.Errorf("want one call sent of the queue and one after it, got %d", sent.Load())
	}
}
