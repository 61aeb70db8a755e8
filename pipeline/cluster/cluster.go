// Package cluster runs the three stages on many machines, through Temporal.
//
// A run's workflow lends small batches of picture ids, each with a slice of the budget, to child workflows. A child
// passes its batch from one stage's task queue to the next. Workers do the stages with the same forge as a local run,
// on a run folder that all of them see. Only ids, sums and the causes of pauses enter Temporal's history.
package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"mmforge/pipeline"
	"mmforge/runstore"
)

// KeyEnv is the variable that holds Temporal's own API key.
const KeyEnv = "TEMPORAL_API_KEY"

// A Server says how to reach Temporal.
type Server struct {
	Address, Namespace string
	TLS                bool
	CA, Cert, CertKey  string // files; any of them implies TLS
}

// Dial connects, or says why it can't.
func (s Server) Dial(ctx context.Context) (client.Client, error) {
	options := client.Options{HostPort: s.Address, Namespace: s.Namespace, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))}
	key := os.Getenv(KeyEnv)
	if key != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(key)
	}
	var err error
	if s.TLS || key != "" || s.CA+s.Cert+s.CertKey != "" {
		if options.ConnectionOptions.TLS, err = s.tlsConfig(); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	connection, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("no Temporal server answers at %s (%w); start one, such as with `temporal server start-dev`, or mend --temporal", s.Address, err)
	}
	return connection, nil
}

func (s Server) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CA != "" {
		pem, err := os.ReadFile(s.CA)
		if config.RootCAs = x509.NewCertPool(); err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--temporal-ca: %s is no readable PEM certificate", s.CA)
		}
	}
	if s.Cert+s.CertKey != "" {
		pair, err := tls.LoadX509KeyPair(s.Cert, s.CertKey)
		if err != nil {
			return nil, fmt.Errorf("--temporal-cert and --temporal-cert-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Every worker serves the workflows and the planning. A rerun commits its stages together, so it needs a worker with all three.
const (
	controlQueue = "mmforge"
	allStages    = "all"
)

func stageQueue(stage string) string { return controlQueue + "-" + stage }

// The names of workflows, activities, signals and queries.
const (
	runWorkflowName   = "mmforge-run"
	batchWorkflowName = "mmforge-batch"
	planActivity      = "plan"
	workActivity      = "work"
	orderSignal       = "order"
	reportSignal      = "report"
	stateQuery        = "state"
)

// batchSize is small so that the end of a run is spread evenly, and large enough to keep Temporal's share of the work low.
const batchSize = 4

// A batch is what one child workflow does.
type batch struct {
	Pictures []pipeline.Ref
	Afresh   bool   `json:",omitempty"`
	Model    string `json:",omitempty"`
	Ticket   string `json:",omitempty"` // of the order that asked for it
	// Spent is the journal's sum for these pictures as last seen, and Limit how far it may go; 0 is no limit.
	Spent, Limit float64
	// Short means that an earlier slice ran out, Last that its slice is all the money left, and Starved that even this ran out.
	Short, Last, Starved bool `json:",omitempty"`
}

// A job is one stage of a batch, or all of a rerun.
type job struct {
	Dir    string
	Batch  batch
	Span   pipeline.Span
	Wanted []string // those of the batch's pictures that need the span
}

// An outcome is how far a job or a batch got.
type outcome struct {
	Spent    float64
	Open     []string `json:",omitempty"`
	Short    bool     `json:",omitempty"` // the slice ran out
	CutShort bool     `json:",omitempty"` // cancelled
	Halt     string   `json:",omitempty"` // why a person must act
	Price    price
}

// A price is what a picture is expected to cost.
type price struct {
	USD     float64
	Samples int
}

type planRequest struct {
	Dir      string
	From     runstore.Place
	Pictures int
	Count    bool // sum the journal
	Costs    bool // sum each batch's calls
}

type page struct {
	Batches []batch
	Next    *runstore.Place
	Spent   float64 // by the whole run
	Price   price
	Halt    string `json:",omitempty"`
}

// An order is a signal from the operator.
type order struct {
	Pause, Resume, Stop bool    `json:",omitempty"`
	Batches             []batch `json:",omitempty"`
}

type report struct {
	Child   string
	Outcome outcome
}
