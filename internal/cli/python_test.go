package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// pretendUV leaves nothing on the path but this binary, under the name that makes it play the recipes.
func pretendUV(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("it needs a symbolic link")
	}
	dir := t.TempDir()
	self, err := os.Executable()
	if err = errors.Join(err, os.Symlink(self, filepath.Join(dir, "uv"))); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
}

// playRecipe does a recipe's work with no model, and never fails. Package train tests the ways in which a real one can.
func playRecipe(recipe, jobFile string) error {
	var job struct {
		Kind, Base, Dir, Out string
		Steps                int
		Drawings             []struct{ Picture string }
		Arguments            []string
	}
	data, err := os.ReadFile(jobFile)
	if err = errors.Join(err, json.Unmarshal(data, &job)); err != nil {
		return err
	}
	switch recipe {
	case "probe":
		fmt.Printf(`{"event": "machine", "machine": {"parts": {"": 1}, "memory": 99, "pipeline": %t}}`+"\n", job.Base == "Qwen/Qwen-Image")
	case "merge":
		return os.Mkdir(job.Out, 0o755)
	case "serve":
		return playServer(job.Arguments[0], net.JoinHostPort(job.Arguments[2], job.Arguments[4]))
	case "draw":
		for i, drawing := range job.Drawings {
			file, failure := os.Create(drawing.Picture)
			err = errors.Join(err, failure, png.Encode(file, image.NewGray(image.Rect(0, 0, 64, 64))), file.Close())
			fmt.Printf(`{"event": "drawn", "index": %d}`+"\n", i)
		}
	default:
		fmt.Printf(`{"event": "step", "step": {"step": %d, "total": %[1]d}}`+"\n", job.Steps)
		checkpoint := filepath.Join(job.Dir, fmt.Sprint("checkpoint-", job.Steps))
		return errors.Join(os.Mkdir(checkpoint, 0o755), os.WriteFile(filepath.Join(checkpoint, "adapter_model.safetensors"), data, 0o644),
			os.WriteFile(filepath.Join(checkpoint, "mmforge.json"), fmt.Appendf(nil, `{"kind": %q, "base": %q}`, job.Kind, job.Base), 0o644))
	}
	return err
}

// playServer lists the model and passes its calls on to the test's provider, until it is told to stop.
func playServer(model, address string) error {
	provider, err := url.Parse(os.Getenv("MMFORGE_BASE_URL"))
	listener, failure := net.Listen("tcp", address)
	if err = errors.Join(err, failure); err != nil {
		return err
	}
	provider.Path = ""
	routes := http.NewServeMux()
	routes.Handle("/", httputil.NewSingleHostReverseProxy(provider))
	routes.HandleFunc("/v1/models", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"data": [{"id": %q}]}`, model) })
	go func() { _ = http.Serve(listener, routes) }()
	_, _ = os.Stdin.Read(make([]byte, 1))
	return nil
}
