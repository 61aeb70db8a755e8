package cluster

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mmforge/internal/disk"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// A notice is what a worker says of itself in the run folder, so that live detail needs no place in Temporal's history.
type notice struct {
	Queues   []string
	Progress engine.Progress
}

const (
	noticePrefix   = "worker-"
	noticeInterval = time.Second
)

func (s *seat) announce(w *Worker) {
	path, _ := s.forge.Store().CachePath(noticePrefix + runstore.Fingerprint(w.name) + ".json")
	defer os.Remove(path)
	events := s.forge.Subscribe()
	for ticks := time.Tick(noticeInterval); ; {
		select {
		case <-s.left:
			return
		case event := <-events:
			if event.Kind == engine.LeftOpen {
				w.Log(fmt.Sprintf("%s left open: %s", event.Job, event.Text))
			}
		case <-ticks:
			if data, err := json.Marshal(notice{w.queues(), s.forge.Progress()}); err == nil {
				_ = disk.Replace(path, data) // only the dashboard is the poorer without it
			}
		}
	}
}

// readNotices returns those of the workers that have been heard from lately.
func readNotices(dir string) (notices []notice) {
	cache := filepath.Join(dir, runstore.CacheDir)
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !strings.HasPrefix(entry.Name(), noticePrefix) || time.Since(info.ModTime()) > heartbeatTimeout {
			continue
		}
		var n notice
		if data, err := os.ReadFile(filepath.Join(cache, entry.Name())); err == nil && json.Unmarshal(data, &n) == nil {
			notices = append(notices, n)
		}
	}
	return notices
}
