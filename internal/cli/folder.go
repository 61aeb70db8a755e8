package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// runsDir is where runs go, and are looked for, unless --run-dir says otherwise.
const runsDir = "output"

// newRunDir names a folder under runsDir that no run has yet.
func newRunDir(prefix string) string {
	for at := time.Now(); ; at = at.Add(time.Second) {
		dir := filepath.Join(runsDir, prefix+at.Format("_20060102_150405"))
		if _, err := os.Lstat(dir); err != nil { // any other fault shows when the run is made
			return dir
		}
	}
}

// newest returns the path, among those that match the pattern and that keep accepts, that was changed last; or "".
func newest(pattern string, keep func(path string) bool) (latest string) {
	paths, _ := filepath.Glob(pattern)
	var changed time.Time
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.ModTime().Before(changed) && keep(path) {
			latest, changed = path, info.ModTime()
		}
	}
	return latest
}

// manifestOf returns that of the run in dir, or an empty one. Whoever goes on to open the run reports why it can't be.
func manifestOf(dir string) *runstore.Manifest {
	if dir != "" {
		if run, err := runstore.Open(dir); err == nil {
			_ = run.Close() // it wrote nothing
			return &run.Manifest
		}
	}
	return &runstore.Manifest{}
}

func evolves(dir string) bool { return manifestOf(dir).Evolves() }

// addRunToRead gives a command that spends nothing its run: an argument, --run-dir, or else the one that was started last.
func addRunToRead(cmd *cobra.Command) *string {
	dir := cmd.Flags().String("run-dir", "", "the run's folder (default: the one started last under "+runsDir+")")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return nil
		case len(args) > 1 || cmd.Flags().Changed("run-dir"):
			return fmt.Errorf("unexpected argument %q: name one run", args[len(args)-1])
		}
		return cmd.Flags().Set("run-dir", args[0])
	}
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("run-dir") {
			return nil
		}
		manifest := newest(filepath.Join(runsDir, "*", "run.json"), func(string) bool { return true })
		if manifest == "" {
			return usagef("there is no run under %s; name the folder of one, or make one with `mmforge demo`", runsDir)
		}
		*dir = filepath.Dir(manifest)
		return nil
	}
	return dir
}

// noFolderArgument is for the commands where a stray word must not start work.
func noFolderArgument(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.HasParent() {
		return fmt.Errorf("unexpected argument %q: name the run's folder with --run-dir", args[0])
	}
	return cobra.NoArgs(cmd, args)
}

// nameChosenFolder corrects the advice to repeat a command that chose its own folder: it would choose another, and pay again.
// Such a command leaves its choice in --run-dir.
func nameChosenFolder(cmd *cobra.Command) {
	flag, run := cmd.Flags().Lookup("run-dir"), cmd.RunE
	if flag == nil {
		return
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if err != nil && !flag.Changed && flag.Value.String() != "" {
			return resumeIn{err, flag.Value.String()}
		}
		return err
	}
}

type resumeIn struct {
	error
	dir string
}

func (r resumeIn) Unwrap() error { return r.error }

func (r resumeIn) Error() string {
	return strings.ReplaceAll(r.error.Error(), engine.ErrWorkLeft.Error(), "the same command with --run-dir "+r.dir+" resumes")
}
