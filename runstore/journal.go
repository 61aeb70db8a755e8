package runstore

import (
	"errors"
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

type journalWriter struct {
	mu             sync.Mutex
	name           string
	calls, replies *os.File
	repliesSize    int64
	instructions   map[string]int64
	written        int
	broken         error

	syncing sync.Mutex
	synced  int
}

// Record journals a call durably, and fills in where it lies. Calls that arrive together share one sync.
func (r *Run) Record(call *Call, exchange Exchange) error {
	instructions := exchange.Instructions
	exchange.Instructions = ""
	reply, err := appendLine(make([]byte, 0, 128+(len(exchange.Request)+len(exchange.Reply)+len(exchange.Reasoning))*9/8), &exchange)
	if err != nil {
		return err
	}
	j := &r.journal
	j.mu.Lock()
	if j.broken == nil { // after a short write, the offsets of later ones would be wrong
		j.broken = j.write(r, call, instructions, reply)
	}
	err, mine := j.broken, j.written
	j.mu.Unlock()
	if err != nil {
		return err
	}

	j.syncing.Lock()
	defer j.syncing.Unlock()
	if j.synced >= mine {
		return nil
	}
	j.mu.Lock()
	written := j.written
	j.mu.Unlock()
	if err := errors.Join(j.replies.Sync(), j.calls.Sync()); err != nil {
		return err
	}
	j.synced = written
	return nil
}

func (j *journalWriter) write(r *Run, call *Call, instructions string, reply []byte) error {
	if j.calls == nil {
		if err := j.open(r); err != nil {
			return err
		}
	}
	at, known := j.instructions[instructions]
	if !known {
		line, err := appendLine(nil, &Exchange{Instructions: instructions})
		if err != nil {
			return err
		}
		if at, err = j.appendReply(line); err != nil {
			return err
		}
		j.instructions[instructions] = at
	}
	var err error
	call.Journal, call.InstructionsAt = j.name, at
	if call.ReplyAt, err = j.appendReply(reply); err != nil {
		return err
	}
	line, err := appendLine(make([]byte, 0, 640), call)
	if err == nil {
		_, err = j.calls.Write(line)
	}
	j.written++
	return err
}

func (j *journalWriter) appendReply(line []byte) (at int64, err error) {
	at = j.repliesSize
	j.repliesSize += int64(len(line))
	_, err = j.replies.Write(line)
	return at, err
}

func (j *journalWriter) open(r *Run) (err error) {
	if err := os.MkdirAll(r.Path(journalDir), 0o755); err != nil {
		return err
	}
	j.name, j.instructions = uniqueName(), map[string]int64{}
	const mode = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	if j.replies, err = os.OpenFile(r.Path(journalDir, j.name+repliesSuffix), mode, 0o644); err != nil {
		return err
	}
	if j.calls, err = os.OpenFile(r.Path(journalDir, j.name+callsSuffix), mode, 0o644); err != nil {
		return err
	}
	return errors.Join(disk.SyncDir(r.Path(journalDir)), disk.SyncDir(r.Dir))
}

func (j *journalWriter) close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.calls == nil {
		return nil
	}
	return errors.Join(j.calls.Close(), j.replies.Close())
}
