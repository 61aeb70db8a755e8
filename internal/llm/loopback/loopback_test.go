package loopback_test

import (
	"context"
	"errors"
	"reflect"
	"testing"
	"time"

	"go.uber.org/goleak"

	"mmforge/internal/llm"
	"mmforge/internal/llm/loopback"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// call sends r to a server that gives the answers in turn, and returns the calls that it saw too.
func call(t *testing.T, r llm.Request, answers ...loopback.Answer) (llm.Reply, chan loopback.Call, error) {
	t.Helper()
	calls := make(chan loopback.Call, len(answers))
	server, err := loopback.Start(func(_ context.Context, c loopback.Call) loopback.Answer {
		calls <- c
		return answers[len(calls)-1]
	})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	client := llm.NewClient(llm.Options{})
	defer client.Close()
	reply, err := client.Complete(t.Context(), &llm.Model{Name: "m", BaseURL: server.URL, APIKey: "k", MaxTokens: 9}, r)
	return reply, calls, err
}

func TestACallArrivesAsSentAfterARefusal(t *testing.T) {
	want := loopback.Call{Model: "m", Key: "k", Instructions: "Solve \"it\".\n", Text: `求 \frac{a}{b} < 1`, Picture: []byte{0, 1, 255}, MaxTokens: 9}
	reply, calls, err := call(t,
		llm.Request{Instructions: want.Instructions, Text: want.Text, Picture: llm.NewPicture("image/png", want.Picture, 1, 1)},
		loopback.Answer{Status: 429, RetryAfter: time.Millisecond}, loopback.Answer{Text: `答案 \boxed{7}`})
	if err != nil || reply.Text != `答案 \boxed{7}` || reply.Usage.Prompt < 800 || reply.Estimated {
		t.Fatalf("got %+v, %v", reply, err)
	}
	for range 2 {
		if got := <-calls; !reflect.DeepEqual(got, want) {
			t.Errorf("the server saw %+v", got)
		}
	}
}

func TestAnswersBecomeFaults(t *testing.T) {
	for kind, answer := range map[llm.Kind]loopback.Answer{
		llm.Empty:   {},
		llm.Length:  {Text: "so", Finish: "length"},
		llm.Broken:  {Text: "so", Finish: loopback.Cut},
		llm.Server:  {Code: "upstream_error"},
		llm.Key:     {Status: 401},
		llm.Balance: {Status: 403, Code: "insufficient_user_quota"},
	} {
		reply, _, err := call(t, llm.Request{Text: "q"}, answer)
		if fault, ok := errors.AsType[*llm.Fault](err); !ok || fault.Kind != kind || reply.Text != answer.Text {
			t.Errorf("want %s, got %+v, %v", kind, reply, err)
		}
	}
}
