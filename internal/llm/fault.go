package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Kind is a class of failure.
type Kind string

// The kinds of Fault.
const (
	Length       Kind = "length"         // the token cap cut the reply off
	Filtered     Kind = "content_filter" // a filter or the model's refusal field
	Empty        Kind = "empty"          // nothing outside the reasoning
	Broken       Kind = "broken_stream"  // the reply broke off or is garbled
	Silent       Kind = "silent"         // no token came in time
	Server       Kind = "server_error"
	Unreachable  Kind = "unreachable"
	Throttled    Kind = "throttled"   // refused as too fast for longer than Options.Patience
	Rejected     Kind = "bad_request" // the same request would fail again
	Key          Kind = "key"
	UnknownModel Kind = "unknown_model"
	Balance      Kind = "balance"
)

// Fatal reports whether every further call to the model will fail until a person acts.
func (k Kind) Fatal() bool { return k == Key || k == UnknownModel || k == Balance }

var explanations = map[Kind]struct{ cause, step string }{
	Length:       {"the reply ran out of tokens", "raise max_tokens"},
	Filtered:     {"the model or its content filter refused", ""},
	Empty:        {"the reply is empty", ""},
	Broken:       {"the reply broke off", ""},
	Silent:       {"the server went silent", ""},
	Server:       {"the server failed", ""},
	Unreachable:  {"the server can't be reached", "check base_url and the network"},
	Throttled:    {"the rate limit does not lift", "try later, or ask the provider for a higher limit"},
	Rejected:     {"the request was rejected", ""},
	Key:          {"the API key was refused", "check the key and its account"},
	UnknownModel: {"the model is unknown", "check the model's name and base_url"},
	Balance:      {"the balance is used up", "add credit to the account"},
}

// A Fault is a call that failed. It says nothing about the problem that was asked.
type Fault struct {
	Kind    Kind
	Status  int    // the HTTP status of a refusal, or 0
	Message string // the detail, often in the server's words: one line, with no key

	Model, Host string
	RetryAfter  time.Duration // the wait that the server asked for, or 0
}

func (f *Fault) Error() string {
	explanation := explanations[f.Kind]
	line := cmp.Or(explanation.cause, string(f.Kind))
	if f.Model != "" {
		line = f.Model + " at " + f.Host + ": " + line
	}
	detail := f.Message
	if f.Status != 0 {
		detail = strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", f.Status, detail), ": ")
	}
	if detail != "" {
		line += " (" + detail + ")"
	}
	if explanation.step != "" {
		line += "; " + explanation.step
	}
	return line
}

// A complaint is what an error body says, whichever of the servers' shapes it has.
type complaint struct {
	status  int    // a numeric code, which repeats or replaces the HTTP status
	labels  string // code and type
	message string
}

func (c *complaint) read(value any) {
	switch v := value.(type) {
	case string:
		c.message = strings.TrimSpace(c.message + " " + v)
	case []any:
		for _, item := range v {
			c.read(item)
		}
	case map[string]any:
		for _, field := range []string{"code", "type"} {
			label := fmt.Sprint(v[field])
			if status, err := strconv.Atoi(label); err == nil && status >= 400 && status < 600 {
				c.status = status
			}
			c.labels += strings.ToLower(label) + " "
		}
		// OpenRouter puts the upstream provider's words in metadata.raw.
		for _, field := range []string{"error", "message", "msg", "detail", "metadata", "raw"} {
			c.read(v[field])
		}
	}
}

// faultOf reads an error body. The status is 0 for an error inside a 200.
func faultOf(status int, body []byte) *Fault {
	var value any
	if json.Unmarshal(body, &value) != nil {
		if page := strings.TrimSpace(string(body)); strings.HasPrefix(page, "<") {
			return pageFault(status, page)
		}
		value = string(body)
	}
	var c complaint
	c.read(value)
	status = cmp.Or(status, c.status)
	return &Fault{Kind: c.kind(status), Status: status, Message: cmp.Or(c.message, strings.TrimSpace(string(body)))}
}

// pageFault describes an HTML page. It comes from a gateway or a web site, so its words prove nothing.
func pageFault(status int, page string) *Fault {
	fault := &Fault{Kind: complaint{}.kind(status), Status: status, Message: "a web page in place of a reply"}
	for _, tag := range []string{"<title>", "<h1>"} {
		if _, rest, found := strings.Cut(page, tag); found {
			title, _, _ := strings.Cut(rest, "<")
			fault.Message += ": " + title
			break
		}
	}
	if status == http.StatusForbidden { // a firewall's verdict on this request, not on the key
		fault.Kind = Server
	}
	return fault
}

// kind weighs code, type and words before the status, which misleads on several services.
func (c complaint) kind(status int) Kind {
	message := strings.ToLower(c.message)
	labelled := func(labels ...string) bool { return containsAny(c.labels, labels) }
	says := func(words ...string) bool { return containsAny(message, words) }
	switch {
	case status == http.StatusPaymentRequired,
		labelled("insufficient_quota", "insufficient_user_quota", "balance", "billing_hard_limit", "billing_not_active", "overdue"),
		says("insufficient balance", "balance is insufficient", "balance is too low", "insufficient credits", "余额不足"):
		return Balance
	case labelled("content_filter", "content_policy", "sensitivecontent", "invalid_prompt"), says("was flagged"):
		return Filtered
	case status == http.StatusTooManyRequests && says("request too large"): // larger than a whole minute's tokens
		return Rejected
	case status == http.StatusTooManyRequests:
		return Throttled
	case status == http.StatusUnauthorized, labelled("invalid_api_key"):
		return Key
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, labelled("model_not_found"),
		says("incorrect model", "invalid model", "not a valid model", "unknown model", "no such model", "model not found", "model does not exist",
			"server is pinned to", "模型不存在"):
		return UnknownModel
	case status == http.StatusForbidden:
		return Key
	case status >= 400 && status < 500 && status != http.StatusRequestTimeout && status != http.StatusConflict:
		return Rejected
	case labelled("rate_limit", "ratelimit", "overloaded"),
		says("rate limit", "rate-limit", "throttl", "too many requests", "overloaded", "server busy", "loading model", "负载已饱和", "限流"):
		return Throttled
	}
	return Server
}

func containsAny(s string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// retryAfter reads the wait that a refusal asks for: milliseconds, seconds or a date.
func retryAfter(h http.Header) time.Duration {
	if wait, err := time.ParseDuration(h.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(wait, 0)
	}
	if wait, err := time.ParseDuration(h.Get("Retry-After") + "s"); err == nil {
		return max(wait, 0)
	}
	at, err := http.ParseTime(h.Get("Retry-After"))
	if err != nil {
		return 0
	}
	if now, err := http.ParseTime(h.Get("Date")); err == nil { // the server's clock may differ from ours
		return max(at.Sub(now), 0)
	}
	return max(time.Until(at), 0)
}
