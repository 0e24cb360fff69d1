package main

import (
	"context"
	"fmt"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/files"
)

// checkCapabilities returns an error if config has the topology of topologyPath, and that needs a capability which the
// tracer of lab does not ask for. Otherwise it prints the capabilities on which that tracer is not tested.
func (a *app) checkCapabilities(ctx context.Context, lab *campaign.Lab, config generate.Config, topologyPath string) error {
	limits, err := lab.GetLimits(ctx)
	if err != nil {
		return err
	}
	if limits.NoPoll && limits.NoStream {
		return newUsageError("--tracer and --against have no source in common: one has no_poll, and the other no_stream")
	}
	config.Limits = limits
	if err := config.CheckCapabilities(); err != nil {
		return files.WrapPathError(topologyPath, err)
	}
	var missing []events.Capability
	for _, info := range events.Capabilities {
		if !config.Limits.Has(info.Capability) {
			missing = append(missing, info.Capability)
		}
	}
	switch {
	case len(missing) == 0:
	case a.against.Name != "":
		fmt.Fprintf(a.stderr, "not compared, since the limits of one tracer or of both do not ask for them: %s\n", events.Join(missing, ", "))
	default:
		fmt.Fprintf(a.stderr, "not tested, since the tracer's limits do not ask for them: %s\n", events.Join(missing, ", "))
	}
	return nil
}
