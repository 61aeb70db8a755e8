package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mmforge/pipeline"
	"mmforge/pipeline/cluster"
	"mmforge/runstore"
	"mmforge/tui"
)

func addServerFlags(f *pflag.FlagSet) *cluster.Server {
	s := &cluster.Server{}
	f.StringVar(&s.Address, "temporal", "", "HOST:PORT of a Temporal server; its API key comes from "+cluster.KeyEnv)
	f.StringVar(&s.Namespace, "temporal-namespace", "default", "Temporal's namespace")
	f.BoolVar(&s.TLS, "temporal-tls", false, "reach Temporal over TLS")
	f.StringVar(&s.CA, "temporal-ca", "", "a PEM file with the authority behind Temporal's certificate")
	f.StringVar(&s.Cert, "temporal-cert", "", "a PEM file with this client's certificate")
	f.StringVar(&s.CertKey, "temporal-cert-key", "", "a PEM file with that certificate's key")
	return s
}

func workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Serve stage work for runs that were submitted to Temporal",
		Long: `Takes batches of pictures from Temporal and does their stages, with this machine's own endpoints, keys and limits.
Models, prompts and the gate are each run's own. The run folder and the corpus must have the same paths here as
where the run was submitted. The first Ctrl-C lets calls in flight land.`,
		Example: `  mmforge worker --temporal localhost:7233
  mmforge worker --temporal localhost:7233 --stages difficulty --config gpu-box.toml`,
		Args: cobra.NoArgs,
	}
	server := addServerFlags(cmd.Flags())
	names := cmd.Flags().StringSlice("stages", []string{"generate", "verify", "difficulty"}, "the stages to serve")
	flags := addSettingsFlags(cmd, paceFlags)
	_ = cmd.MarkFlagRequired("temporal")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		worker := &cluster.Worker{Log: progressTo(cmd)}
		for _, name := range *names {
			if !slices.Contains(runstore.Chain, runstore.Stage(name)) {
				return usagef("--stages has %q; choose among generate, verify and difficulty", name)
			}
			worker.Stages = append(worker.Stages, runstore.Stage(name))
		}
		if worker.Settings, err = flags.load(nil); err != nil {
			return err
		}
		for _, stage := range worker.Stages {
			if _, err := worker.Settings.Model(pipeline.RoleOf(stage)); err != nil {
				return err
			}
		}
		connection, err := server.Dial(cmd.Context())
		if err != nil {
			return err
		}
		defer connection.Close()
		stop := make(chan struct{})
		onFirstInterrupt(cmd.Context(), func() { close(stop) })
		return worker.Serve(cmd.Context(), connection, stop)
	}
	return cmd
}

// submit is `run --temporal`: it hands the run to the cluster, or attaches to it there.
func submit(cmd *cobra.Command, flags *runFlags, server *cluster.Server, window int) error {
	if window < 1 || window > cluster.MaxWindow {
		return usagef("--temporal-batches must be from 1 to %d", cluster.MaxWindow)
	}
	l, err := flags.propose(order{dir: flags.dir, span: pipeline.Whole, remote: true})
	if err != nil {
		return err
	}
	defer l.close()
	switch {
	case l.demo != nil:
		return errors.New("a simulated run stays in one process; leave out --temporal")
	case l.settings.UntilQualified > 0:
		return usagef("--until-qualified works in one process only; bound a cluster's run with --budget or --num-images")
	case l.settings.Budget > 0 && l.Estimate.Unpriced != "":
		return cluster.Unpriced(l.Estimate.Unpriced)
	}
	if goOn, err := flags.announce(l, pipeline.Whole); !goOn {
		return err
	}
	connection, err := server.Dial(cmd.Context())
	if err != nil {
		return err
	}
	defer connection.Close()
	remote, err := cluster.NewRemote(connection, l.dir, window)
	if err != nil {
		return err
	}
	if err := handOver(cmd.Context(), l, remote); err != nil {
		return err
	}
	return flags.watchRemote(cmd, l, remote)
}

// handOver saves the run's settings, unless the cluster is working by them already, and leaves the run to the workers.
func handOver(ctx context.Context, l *launch, remote *cluster.Remote) error {
	open, err := remote.Open(ctx)
	if err != nil {
		return err
	}
	if !open || l.run == nil || l.Changes() {
		if err := remote.Staffed(ctx); err != nil {
			return err
		}
		if open {
			if err := remote.Withdraw(ctx); err != nil {
				return err
			}
		}
		if l.run != nil {
			if err := l.run.Claim(); err != nil {
				return err
			}
		}
	}
	forge, err := l.start(false)
	if err != nil {
		return err
	}
	remote.Attach(forge)
	return l.run.Release()
}

func (f *runFlags) watchRemote(cmd *cobra.Command, l *launch, remote *cluster.Remote) error {
	if !f.headless && hasScreen(cmd) {
		options, err := f.appOptions(cmd, l.settings)
		if err != nil {
			return err
		}
		remote.Attended = true
		options.Dir, options.Crew = l.dir, &tui.Crew{Control: remote, Run: remote.Run, Rerun: remote.Rerun, Finish: remote.Finish, Close: l.close, Remote: true}
		return showApp(cmd, options)
	}
	err := followPlainly(cmd, remote, func() string { return funnelLine(l.forge) }, remote.Run)
	l.close()
	return errors.Join(err, printStatus(cmd, l.dir, false))
}
