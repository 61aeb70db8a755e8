package train

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"mmforge/internal/disk"
)

// What a work folder holds beside its checkpoints.
const (
	settingsFile  = "training.json"
	metricsFile   = "metrics.jsonl"
	logFile       = "train.log"
	lockFile      = ".lock"
	encodedFolder = "encoded"
)

// A folder is a work folder that this process has to itself.
type folder struct {
	dir     string
	lock    *flock.Flock
	metrics *os.File
	latest  Checkpoint // zero if training starts afresh
}

// openFolder claims dir and winds it back to its latest checkpoint, which must have been made with the same settings.
func openFolder(dir string, wanted settings) (*folder, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("make the work folder: %w", err)
	}
	f := &folder{dir: dir, lock: flock.New(filepath.Join(dir, lockFile))}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the work folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("another training is using %s: wait for it, or stop it", dir)
	}
	err := f.adopt(wanted)
	if err == nil {
		err = f.rewind()
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *folder) adopt(wanted settings) error {
	var saved settings
	path := filepath.Join(f.dir, settingsFile)
	err := readJSON(path, &saved)
	if errors.Is(err, fs.ErrNotExist) {
		// Training deletes old checkpoints, so it must never settle among somebody else's files.
		var entries []os.DirEntry
		entries, err = os.ReadDir(f.dir)
		if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }) {
			return fmt.Errorf("%s holds other files: choose a new or empty work folder", f.dir)
		}
	}
	if err != nil {
		return err
	}
	if f.latest, err = Latest(f.dir); err != nil && !errors.Is(err, ErrNoCheckpoint) {
		return err
	}
	if saved == wanted {
		return nil
	}
	if f.latest.Dir != "" {
		return fmt.Errorf("%s was trained with %s: go back to that to resume, or choose a new work folder", f.dir, saved.differences(wanted))
	}
	if err := os.RemoveAll(filepath.Join(f.dir, encodedFolder)); err != nil {
		return err
	}
	data, err := json.MarshalIndent(wanted, "", "  ")
	if err != nil {
		return err
	}
	return disk.Replace(path, data)
}

func (s settings) differences(from settings) string {
	var found []string
	was, now := reflect.ValueOf(s), reflect.ValueOf(from)
	for i := range was.NumField() {
		switch name := was.Type().Field(i).Tag.Get("json"); {
		case was.Field(i).Equal(now.Field(i)):
		case name == "data":
			found = append(found, "other examples")
		default:
			found = append(found, fmt.Sprintf("%s %v (not %v)", strings.ReplaceAll(name, "_", " "), was.Field(i), now.Field(i)))
		}
	}
	return strings.Join(found, ", ")
}

// rewind drops what a crash left after the latest checkpoint: those steps will be taken again.
func (f *folder) rewind() error {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if stepOf(entry.Name()) > f.latest.Step {
			if err := os.RemoveAll(filepath.Join(f.dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	steps, err := Metrics(f.dir)
	if err != nil {
		return err
	}
	var kept bytes.Buffer
	for _, step := range steps {
		if step.Step <= f.latest.Step {
			_ = json.NewEncoder(&kept).Encode(step) // it was JSON a moment ago
		}
	}
	path := filepath.Join(f.dir, metricsFile)
	if err := disk.Replace(path, kept.Bytes()); err != nil {
		return err
	}
	f.metrics, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	return err
}

func (f *folder) record(step Step) error {
	if err := json.NewEncoder(f.metrics).Encode(step); err != nil {
		return fmt.Errorf("record step %d: %w", step.Step, err)
	}
	return nil
}

func (f *folder) close() {
	_ = f.metrics.Close()
	_ = f.lock.Unlock()
}

// Metrics returns the steps taken so far in a work folder, even while it trains.
func Metrics(dir string) ([]Step, error) {
	data, err := os.ReadFile(filepath.Join(dir, metricsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var steps []Step
	for line := range bytes.Lines(data) {
		var step Step
		if json.Unmarshal(line, &step) == nil && step.Step > 0 { // a crash can tear the last line
			steps = append(steps, step)
		}
	}
	return steps, nil
}
