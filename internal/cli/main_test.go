package cli

import (
	"os"
	"testing"

	"mmforge/internal/figure"
)

func TestMain(m *testing.M) {
	figure.ServeChild()
	os.Exit(m.Run())
}
