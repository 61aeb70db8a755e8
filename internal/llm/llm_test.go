package llm

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"
)

func TestVisible(t *testing.T) {
	for text, want := range map[string]string{
		"a < b":                               "a < b",
		"<think>7</think>\na":                 "a",
		"a <think>7</think>b<think></think>c": "a bc",
		"a<think>7":                           "a",
		"7</think>a":                          "a",
		"<think>7</think>8</think>a":          "a",
		"<think>7<think>8</think>a":           "a",
	} {
		if got := Visible(text); got != want {
			t.Errorf("Visible(%q) = %q", text, got)
		}
	}
}

func TestIsLocal(t *testing.T) {
	for url, want := range map[string]bool{
		"http://127.0.0.1:8000/v1": true, "http://LocalHost/v1": true, "http://[::1]:1": true, "http://0.0.0.0:8000": true,
		"https://localhost.example.com": false, "http://127.0.0.1@example.com": false, "http://192.0.2.1": false, "": false, "::": false,
	} {
		if IsLocal(url) != want {
			t.Errorf("IsLocal(%q) is not %v", url, want)
		}
	}
}

func TestRetryAfterForms(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"": 0, "7": 7 * time.Second, "0.5": time.Second / 2, "-1": 0, "soon": 0, "Fri, 01 Jan 2027 10:00:30 GMT": 30 * time.Second,
	} {
		if got := retryAfter(http.Header{"Retry-After": {value}, "Date": {"Fri, 01 Jan 2027 10:00:00 GMT"}}); got != want {
			t.Errorf("%q gives %s", value, got)
		}
	}
}

func TestPlaceholderKeysLeaveRepliesAlone(t *testing.T) {
	const text = "The EMPTY set is required: x = 123456789012, by no-key."
	for _, key := range []string{"", "x", "EMPTY", "required", "12345678", "sk-no-key-required", "sk-123456789012345678"} {
		if got := safeText(text, key); got != text {
			t.Errorf("key %q gives %q", key, got)
		}
	}
}

func TestNoLongPieceOfAKeySurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringMatching(`sk-[a-d]{16,40}`).Draw(t, "key")
		var text string
		for range rapid.IntRange(1, 5).Draw(t, "pieces") {
			from := rapid.IntRange(0, len(key)).Draw(t, "from")
			text += key[from:rapid.IntRange(from, len(key)).Draw(t, "to")] + rapid.StringMatching(`[a-d ]{0,3}`).Draw(t, "between")
		}
		safe := safeText(text, key)
		for i := range len(key) - 11 {
			if strings.Contains(safe, key[i:i+12]) {
				t.Fatalf("got %q", safe)
			}
		}
	})
}

func TestAStreamGivesItsTextOrAFaultWhereverItIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var body string
		want := map[string]string{}
		for _, piece := range rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.StringMatching(`["\\a,:}]{0,4}`))).Draw(t, "pieces") {
			field := rapid.SampledFrom([]string{"content", "content", "content", "reasoning"}).Draw(t, "field")
			body += event(field, piece)
			want[field] += piece
		}
		body += soundStream
		cut := len(body) - rapid.IntRange(0, len(body)).Draw(t, "cut")
		s := stream{limit: 1 << 20}
		fault := s.read(iotest.HalfReader(strings.NewReader(body[:cut])))
		text, whole := s.shown, want["content"]+"42"
		if !strings.HasPrefix(whole, text) || fault == nil && (text != whole || s.thought != want["reasoning"]) || fault != nil && cut == len(body) {
			t.Fatalf("got %q, %v", text, fault)
		}
	})
}

func TestAChunkReadsTheSameWhateverCameBefore(t *testing.T) {
	token := rapid.SampledFrom([]string{`"a"`, `"b c"`, `""`, `"\"content\":\"x"`, `"\\"`, `"\u00e9\n"`, `null`, `"a","refusal":"no"`, `"a" `, `"a`, `7`})
	shape := rapid.SampledFrom([]string{
		`{"choices":[{"delta":{"content":%s}}]}`,
		`{"choices": [{"delta": {"reasoning": %s, "content": null}}]}`,
		`{"choices":[{"delta":{"reasoning_content":%s},"finish_reason":null}],"usage":null}`,
		`{"choices":[{"delta":{"content":%s},"finish_reason":"length"}]}`,
		`{"choices":[{"delta":{"content":%s}}],"usage":{"prompt_tokens":1}}`,
		`{"note":{"content":%s},"choices":[{"delta":{"content":"a"}}]}`,
		`{"choices":[{"delta":{"content":"a"},"logprobs":{"content":%s}}]}`,
		`{"choices":[{"delta":{"reasoning":%s,"reasoning_content":"a"}}]}`,
	})
	rapid.Check(t, func(t *rapid.T) {
		var d decoder
		for _, shape := range rapid.SliceOf(shape).Draw(t, "shapes") {
			for _, token := range rapid.SliceOf(token).Draw(t, "tokens") {
				data := fmt.Appendf(nil, shape, token)
				var want chunk
				refusal := json.Unmarshal(data, &want)
				if got, err := d.decode(data); (err == nil) != (refusal == nil) || err == nil && !reflect.DeepEqual(*got, want) {
					t.Fatalf("%s: got %+v, %v; want %+v, %v", data, got, err, want, refusal)
				}
			}
		}
	})
}
