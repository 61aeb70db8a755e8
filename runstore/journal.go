package runstore

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"mmforge/internal/disk"
	"mmforge/internal/llm"
)

// A journal is two files: short calls, which are quick to sum and index, and the long replies that they point into.
const (
	journalDir    = "journal"
	callsSuffix   = ".calls.jsonl"
	repliesSuffix = ".replies.jsonl"
)

// A Call is the journal's record of one reply, sound or spoiled.
type Call struct {
	ImageID  string   `json:"image_id"` // first, so that the index finds it without parsing
	Stage    string   `json:"stage"`
	Revision int      `json:"revision,omitempty"`
	Step     string   `json:"step"`
	Problems []string `json:"problems,omitempty"` // ids, in the request's order
	// Setup is a fingerprint of the model, prompt and picture; Request one of the text that followed them.
	Setup   string `json:"setup"`
	Request string `json:"request"`

	Role    string    `json:"role"`
	Model   string    `json:"model"`
	At      time.Time `json:"at"`
	Seconds float64   `json:"seconds"`
	Fault   llm.Kind  `json:"fault,omitempty"`

	PromptTokens     int      `json:"prompt_tokens"`
	CachedTokens     int      `json:"cached_tokens,omitempty"`
	CompletionTokens int      `json:"completion_tokens"`
	CostUSD          *float64 `json:"cost_usd"`            // nil: the price is unknown
	Estimated        bool     `json:"estimated,omitempty"` // the server reported no usage

	// Where the Exchange and its instructions begin in the replies file.
	ReplyAt        int64  `json:"reply_at"`
	InstructionsAt int64  `json:"instructions_at"`
	Journal        string `json:"-"`
}

// Cost is what the call is known to have cost.
func (c *Call) Cost() float64 {
	if c.CostUSD == nil {
		return 0
	}
	return *c.CostUSD
}

// An Exchange is the raw text of a call. Instructions are stored once for each journal.
type Exchange struct {
	Instructions string `json:"instructions,omitempty"`
	Request      string `json:"request,omitempty"`
	Reply        string `json:"reply,omitempty"`
	Reasoning    string `json:"reasoning,omitempty"`
}

// The busier the journal, the longer it lets replies gather, to share a write and a sync: after each write it pauses
// for every call in it. No call to a model waits for that, only the use of a reply.
const (
	pauseForCall = 3 * time.Millisecond
	longestPause = 30 * time.Millisecond
)

// A journalWriter takes calls from any goroutine, and writes them on one of its own.
type journalWriter struct {
	mu      sync.Mutex
	next    *journalBatch      // still takes calls
	batches chan *journalBatch // nil before the first call
	closed  bool
	running sync.WaitGroup
}

type journalBatch struct {
	calls     []*Call
	exchanges []*Exchange
	durable   chan struct{}
	err       error
}

// Record journals a call durably, and fills in where it lies.
func (r *Run) Record(call *Call, exchange Exchange) error {
	j := &r.journal
	j.mu.Lock()
	if j.closed {
		j.mu.Unlock()
		return fs.ErrClosed
	}
	if j.batches == nil {
		j.batches = make(chan *journalBatch, 1)
		j.running.Go(func() { j.serve(r) })
	}
	if j.next == nil {
		j.next = &journalBatch{durable: make(chan struct{})}
		j.batches <- j.next
	}
	batch := j.next
	batch.calls, batch.exchanges = append(batch.calls, call), append(batch.exchanges, &exchange)
	j.mu.Unlock()
	<-batch.durable
	return batch.err
}

func (j *journalWriter) serve(r *Run) {
	files, err := createJournal(r)
	defer files.close()
	var due time.Time
	for batch := range j.batches {
		time.Sleep(time.Until(due))
		j.mu.Lock()
		j.next = nil
		j.mu.Unlock()
		due = time.Now().Add(min(time.Duration(len(batch.calls))*pauseForCall, longestPause))
		if err == nil { // after a short write, the offsets of later ones would be wrong
			err = files.write(batch)
		}
		batch.err = err
		close(batch.durable)
	}
}

func (j *journalWriter) close() {
	j.mu.Lock()
	if !j.closed && j.batches != nil {
		close(j.batches)
	}
	j.closed = true
	j.mu.Unlock()
	j.running.Wait()
}

// journalFiles are this process's own.
type journalFiles struct {
	name           string
	calls, replies *os.File
	repliesSize    int64
	instructions   map[string]int64
}

func createJournal(r *Run) (f journalFiles, err error) {
	f.name, f.instructions = uniqueName(), map[string]int64{}
	if err := os.MkdirAll(r.Path(journalDir), 0o755); err != nil {
		return f, err
	}
	const mode = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	if f.replies, err = disk.Open(r.Path(journalDir, f.name+repliesSuffix), mode); err != nil {
		return f, err
	}
	if f.calls, err = disk.Open(r.Path(journalDir, f.name+callsSuffix), mode); err != nil {
		return f, err
	}
	return f, errors.Join(disk.SyncDir(r.Path(journalDir)), disk.SyncDir(r.Dir))
}

func (f *journalFiles) write(batch *journalBatch) error {
	replies, calls := scratch(), scratch()
	defer recycle(replies)
	defer recycle(calls)
	end := func() int64 { return f.repliesSize + int64(replies.Len()) }
	for i, call := range batch.calls {
		exchange := batch.exchanges[i]
		at, known := f.instructions[exchange.Instructions]
		if !known {
			at, f.instructions[exchange.Instructions] = end(), end()
			if err := appendLine(replies, &Exchange{Instructions: exchange.Instructions}); err != nil {
				return err
			}
		}
		call.Journal, call.InstructionsAt, call.ReplyAt, exchange.Instructions = f.name, at, end(), ""
		if err := errors.Join(appendLine(replies, exchange), appendLine(calls, call)); err != nil {
			return err
		}
	}
	f.repliesSize = end()
	if _, err := f.replies.Write(replies.Bytes()); err != nil {
		return err
	}
	if _, err := f.calls.Write(calls.Bytes()); err != nil {
		return err
	}
	return errors.Join(f.replies.Sync(), f.calls.Sync())
}

// close has nothing to report, since every write was synced.
func (f *journalFiles) close() { _, _ = f.calls.Close(), f.replies.Close() }
