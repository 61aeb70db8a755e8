package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"mmforge/runstore"
)

// version is set by the release build.
var version = "0.1.0-dev"

func thisBuild() string {
	info, _ := debug.ReadBuildInfo()
	return describeBuild(info)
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
