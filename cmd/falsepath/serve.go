package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/netip"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace/device/fleet"
	"github.com/falsepath/falsepath/trace/device/snmp"
)

type serveFlags struct {
	upto, address string
	speed         float64
	fleet.Options
}

func newServeCommand(a *app) *cobra.Command {
	var s serveFlags
	command := &cobra.Command{
		Use:   "serve FILE",
		Short: "Serve the switches of a trace over SNMPv2c and gNMI, to any collector",
		Long: `Serve the switches of a trace over SNMPv2c and gNMI, to any collector, until Ctrl-C.

Each switch serves its rows as of its last report, over both protocols. A switch that has not reported does not answer.
Switches are read-only. gNMI has no TLS and no authentication.`,
		Example: `  falsepath serve minimal.trace
  falsepath serve original.trace --speed 10 --address 127.1.0.0/16 --snmp-port 1161 --gnmi-port 9339`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return a.runServe(command.Context(), args[0], s) },
	}
	flags := command.Flags()
	flags.StringVar(&s.upto, "upto", "", "stop after this `EVENT|TIME`")
	flags.Float64Var(&s.speed, "speed", 0, "play the history `X` times as fast as it was recorded, instead of serving only its end")
	flags.StringVar(&s.address, "address", "127.0.0.1", "listen at this IPv4 `ADDRESS`; a prefix such as 127.1.0.0/16 gives each switch its own")
	flags.Uint16Var(&s.SNMPPort, "snmp-port", 0, "the SNMP `PORT`, which counts up if switches share an address (default: free ports)")
	flags.Uint16Var(&s.GNMIPort, "gnmi-port", 0, "the gNMI `PORT`, likewise")
	flags.StringVar(&s.Community, "community", snmp.DefaultCommunity, "the SNMP `COMMUNITY`")
	flags.StringVar(&s.ObjectID, "object-id", snmp.DefaultObjectID, "the sysObjectID, an `OID` by which collectors select a vendor's behavior")
	a.addJSONFlag(flags)
	return command
}

func (a *app) runServe(ctx context.Context, path string, s serveFlags) (err error) {
	if a.flags.Changed("speed") && (!(s.speed > 0) || math.IsInf(s.speed, 0)) {
		return newUsageError("--speed must be a finite number above 0")
	}
	if s.Community == "" {
		return newUsageError("--community must not be empty")
	}
	if s.Addresses, err = parseAddresses(s.address); err != nil {
		return err
	}
	t, err := openServedTrace(path, s.upto)
	if err != nil {
		return err
	}
	history := t.WithCancellation(ctx).Events
	for _, err := range history { // so that no switch listens if the file is invalid
		if err != nil {
			return err
		}
	}
	switches, err := fleet.Listen(t.Switches, s.Options)
	if err != nil {
		return err
	}
	defer switches.Close()
	if s.speed == 0 {
		if err := switches.Play(ctx, history, 0); err != nil {
			return err
		}
	}
	if err := a.printEndpoints(switches.ListEndpoints()); err != nil {
		return err
	}
	if s.speed > 0 {
		if err := switches.Play(ctx, history, s.speed); err != nil && ctx.Err() == nil {
			return err
		}
	}
	<-ctx.Done()
	return nil // a signal is the normal way to stop
}

func parseAddresses(text string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		prefix, err = netip.ParsePrefix(text + "/32")
	}
	if err != nil || !prefix.Addr().Is4() {
		return prefix, newUsageError(fmt.Sprintf("--address is %q, but must be an IPv4 address such as 127.0.0.1, or a prefix such as 127.1.0.0/16", text))
	}
	return prefix, nil
}

func openServedTrace(path, upto string) (events.Trace, error) {
	path, err := resolveTracePath(path, results.CaseFile)
	if err != nil {
		return events.Trace{}, err
	}
	t, err := files.Open(path)
	if err != nil {
		return t, err
	}
	return applyUpto(path, t, upto)
}

// printEndpoints announces that the switches are ready. With --json it writes exactly one line.
func (a *app) printEndpoints(endpoints []fleet.Endpoint) error {
	if a.json {
		return json.NewEncoder(controlEscapingWriter{a.stdout}).Encode(fleet.Listing{Switches: endpoints})
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "switch\taddress\tSNMP port\tgNMI port\tcommunity")
	for _, e := range endpoints {
		fmt.Fprintf(table, "%s\t%v\t%d\t%d\t%s\n", events.Quote(e.Name), e.Address, e.SNMPPort, e.GNMIPort, events.Quote(e.Community))
	}
	fmt.Fprintf(table, "\nServing %s. Press Ctrl-C to stop.\n", formatCount(len(endpoints), "switch", "switches"))
	return table.Flush()
}
