// Command mmforge forges hard, verified picture math problems from a seed corpus.
package main

import (
	"os"
	"os/signal"
	"syscall"

	"mmforge/internal/cli"
	"mmforge/internal/figure"
	"mmforge/internal/heap"
)

func main() {
	figure.ServeChild()
	heap.Pace()
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	os.Exit(cli.Main(os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}, signals))
}
