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
func (f *runFlags) submit(server *cluster.Server, window int) error {
	if window < 1 || window > cluster.MaxWindow {
		return usagef("--temporal-batches must be from 1 to %d", cluster.MaxWindow)
	}
	l, err := f.propose(order{dir: f.dir, span: pipeline.Whole, remote: true})
	if err != nil {
		return err
	}
	defer l.close()
	course := l.course.(*stages)
	switch {
	case l.demo:
		return errors.New("a simulated run stays in one process; leave out --temporal")
	case l.settings.UntilQualified > 0:
		return usagef("--until-qualified works in one process only; bound a cluster's run with --budget or --num-images")
	case l.settings.Budget > 0 && course.Estimate.Unpriced != "":
		return cluster.Unpriced(course.Estimate.Unpriced)
	}
	if goOn, err := f.announce(l); !goOn {
		return err
	}
	ctx := f.cmd.Context()
	connection, err := server.Dial(ctx)
	if err != nil {
		return err
	}
	defer connection.Close()
	remote, err := cluster.NewRemote(connection, l.dir, window)
	if err != nil {
		return err
	}
	return f.watch(l, func(attended bool) (*shift, error) {
		forge, err := course.handOver(ctx, remote)
		remote.Attended = attended
		crew := tui.Crew{Control: remote, Run: remote.Run, Rerun: remote.Rerun, Finish: remote.Finish, Close: l.close, Remote: true}
		return &shift{crew, func() string { return funnelLine(forge) }}, err
	})
}

// handOver saves the run's settings, unless the cluster is working by them already, and leaves the run to the workers.
// The forge that it returns only reads the run.
func (s *stages) handOver(ctx context.Context, remote *cluster.Remote) (*pipeline.Forge, error) {
	open, err := remote.Open(ctx)
	if err != nil {
		return nil, err
	}
	if run := s.launch.run; !open || run == nil || s.Changes() {
		if err = remote.Staffed(ctx); err == nil && open {
			err = remote.Withdraw(ctx)
		}
		if err == nil && run != nil {
			err = run.Claim()
		}
		if err != nil {
			return nil, err
		}
	}
	forge, err := s.forge(false)
	if err != nil {
		return nil, err
	}
	remote.Attach(forge)
	return forge, forge.Store().Release()
}
