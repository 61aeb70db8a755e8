package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"mmforge/runstore"
)

// version is set by the release build.
var version = "0.1.0-dev"

// addVersion reads the build's details only if they are asked for.
func addVersion(root *cobra.Command) {
	root.Version = version
	cobra.AddTemplateFunc("build", func() string {
		info, _ := debug.ReadBuildInfo()
		return describeBuild(info)
	})
	root.SetVersionTemplate("mmforge {{.Version}} ({{build}})\n")
}

// describeBuild gives what a report of a fault needs. Go stamps the commit unless it is built with -buildvcs=false or by `go run`.
func describeBuild(info *debug.BuildInfo) string {
	stamps := map[string]string{}
	if info != nil {
		for _, setting := range info.Settings {
			stamps[setting.Key] = setting.Value
		}
	}
	var facts []string
	if commit := stamps["vcs.revision"]; commit != "" {
		facts = append(facts, fmt.Sprintf("commit %.7s of %.10s", commit, stamps["vcs.time"]))
	}
	if stamps["vcs.modified"] == "true" {
		facts = append(facts, "with local changes")
	}
	return strings.Join(append(facts, runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH, fmt.Sprint("run format ", runstore.FormatVersion)), ", ")
}
