package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"

	"mmforge/runstore"
)

// Staffed fails unless each of the queues, or else each stage, has a worker within a few seconds.
func (r *Remote) Staffed(ctx context.Context, queues ...string) error {
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(200 * time.Millisecond) {
		missing, err := r.unstaffed(ctx, queues...)
		if err != nil || missing == "" {
			return err
		}
		if time.Now().After(deadline) {
			return errors.New(noWorker(missing))
		}
	}
}

func noWorker(queue string) string {
	if queue == allStages {
		return "no worker serves all three stages, as a rerun needs; start one with `mmforge worker --temporal HOST:PORT`"
	}
	return fmt.Sprintf("no worker serves the %s stage; start one with `mmforge worker --temporal HOST:PORT --stages %[1]s`", queue)
}

func (r *Remote) unstaffed(ctx context.Context, queues ...string) (string, error) {
	if queues == nil {
		for _, stage := range runstore.Chain {
			queues = append(queues, string(stage))
		}
	}
	// A worker with no room does not poll, but it says so in the run folder. A poll lasts a minute at most.
	const pollLife = 90 * time.Second
	notices := readNotices(r.dir)
	for _, queue := range queues {
		if slices.ContainsFunc(notices, func(n notice) bool { return slices.Contains(n.Queues, queue) }) {
			continue
		}
		described, err := r.connection.DescribeTaskQueue(ctx, stageQueue(queue), enums.TASK_QUEUE_TYPE_ACTIVITY)
		if err != nil {
			return "", wrap(err)
		}
		polled := false
		for _, poller := range described.GetPollers() {
			polled = polled || time.Since(poller.GetLastAccessTime().AsTime()) < pollLife
		}
		if !polled {
			return queue, nil
		}
	}
	return "", nil
}
