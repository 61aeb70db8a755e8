package train

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

//go:embed recipes/*.py
var recipes embed.FS

//go:embed recipes/requirements.txt
var requirements string

// ErrNoPython is wrapped by an error that says what to install.
var ErrNoPython = errors.New("this needs Python")

// A Runtime says how Python is run. Its zero value works.
type Runtime struct {
	Python    string       // an interpreter or virtual environment that has Requirements; by default uv provides one
	SkipCheck bool         // go ahead even if the machine seems too small
	Log       string       // a file for Python's output: the work folder's, or else a temporary one that is kept on failure
	OnStatus  func(string) // gets one plain line for each slow phase or warning
}

// Requirements lists the Python packages that the recipes need, as pip takes them.
func Requirements() []string { return strings.Fields(requirements) }

func pinned(name string) string {
	for _, line := range Requirements() {
		if version, ok := strings.CutPrefix(line, name+"=="); ok {
			return version
		}
	}
	return ""
}

func pipInstall() string { return `pip install "` + strings.Join(Requirements(), `" "`) + `"` }

// A session is the recipes unpacked, with a program to run them and a log.
type session struct {
	Runtime
	program string // Python, or else uv
	dir     string
	log     *os.File
	keepLog bool
}

func (r Runtime) findProgram() (string, error) {
	if r.Python == "" {
		uv, err := exec.LookPath("uv")
		if err != nil {
			return "", fmt.Errorf("%w: install uv (https://docs.astral.sh/uv/), which fetches the rest, or give --python an interpreter after %s", ErrNoPython, pipInstall())
		}
		return uv, nil
	}
	for _, name := range []string{r.Python, filepath.Join(r.Python, "bin", "python"), filepath.Join(r.Python, "Scripts", "python")} {
		if python, err := exec.LookPath(name); err == nil {
			return python, nil
		}
	}
	return "", fmt.Errorf("%w, and %s is no interpreter: correct --python, or leave it out and install uv", ErrNoPython, r.Python)
}

func (r Runtime) open() (*session, error) {
	program, err := r.findProgram()
	if err != nil {
		return nil, err
	}
	s := &session{Runtime: r, program: program, keepLog: r.Log != ""}
	if s.keepLog {
		s.log, err = os.OpenFile(r.Log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	} else {
		s.log, err = os.CreateTemp("", "mmforge-*.log")
	}
	if err != nil {
		return nil, fmt.Errorf("open Python's log: %w", err)
	}
	if s.dir, err = os.MkdirTemp("", "mmforge-recipes-"); err == nil {
		err = os.CopyFS(s.dir, recipes)
	}
	if err != nil {
		s.close()
		return nil, fmt.Errorf("unpack the recipes: %w", err)
	}
	return s, nil
}

func (s *session) close() {
	_ = s.log.Close()
	_ = os.RemoveAll(s.dir)
	if !s.keepLog {
		_ = os.Remove(s.log.Name())
	}
}

// A launch is one run of a recipe.
type launch struct {
	recipe string
	job    any
	light  bool  // it needs no torch
	gpus   []gpu // the only ones that it may see, if any
	spread bool  // one process for each GPU
	abort  <-chan struct{}
}

func (s *session) command(l launch) (*exec.Cmd, error) {
	jobFile := filepath.Join(s.dir, l.recipe+".json")
	data, err := json.Marshal(l.job)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(jobFile, data, 0o600); err != nil {
		return nil, err
	}
	var args []string
	if s.Python == "" {
		args = []string{"run", "--no-project", "--isolated", "--python", ">=3.11,<3.14"}
		for _, line := range Requirements() {
			if !l.light || strings.HasPrefix(line, "huggingface-hub=") || strings.HasPrefix(line, "psutil=") {
				args = append(args, "--with", line)
			}
		}
		args = append(args, "python")
	}
	if l.spread && len(l.gpus) > 1 {
		port, err := freePort()
		if err != nil {
			return nil, err
		}
		// -P keeps the user's working directory, which -m would put first, off the import path.
		args = append(args, "-P", "-m", "accelerate.commands.launch", "--multi_gpu", "--num_machines", "1",
			"--num_processes", strconv.Itoa(len(l.gpus)), "--main_process_ip", loopback, "--main_process_port", port)
	}
	cmd := exec.Command(s.program, append(args, filepath.Join(s.dir, "recipes", "main.py"), l.recipe, jobFile)...)
	cmd.Env = environment(l.gpus)
	return cmd, nil
}

func environment(gpus []gpu) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasSuffix(name, "_API_KEY") // Python calls no provider
	})
	env = append(env, "PYTHONUNBUFFERED=1", "PYTHONUTF8=1",
		"HF_HUB_DISABLE_TELEMETRY=1", "HF_HUB_DISABLE_UPDATE_CHECK=1", "VLLM_NO_USAGE_STATS=1")
	if len(gpus) == 0 {
		return env
	}
	ids := make([]string, len(gpus))
	for i, g := range gpus {
		ids[i] = g.ID
	}
	return append(env, "CUDA_VISIBLE_DEVICES="+strings.Join(ids, ","))
}

const loopback = "127.0.0.1"

func freePort() (string, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return "", fmt.Errorf("find a free port: %w", err)
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}
