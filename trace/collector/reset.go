package collector

import (
	"context"
	"fmt"

	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/device/fleet"
	"github.com/falsepath/falsepath/trace/process"
	"github.com/falsepath/falsepath/trace/program"
)

// reset ends the previous history, and prepares the switches, the database and the collector for the next.
func (p *player) reset(ctx context.Context, switchNames []string) (err error) {
	p.stopDaemon()
	if p.hasFailed {
		p.stopServer()
	}
	p.closeFleet()
	if err := p.restoreDatabase(ctx); err != nil {
		return err
	}
	p.hasFailed = false
	if p.fleet, err = fleet.Listen(switchNames, p.buildFleetOptions()); err != nil {
		return err
	}
	endpoints := p.fleet.ListEndpoints()
	if err := p.workspace.writeFiles(endpoints); err != nil {
		return err
	}
	if p.reader != nil {
		if err := p.reader.SetInventory(ctx, endpoints); err != nil {
			return err
		}
	}
	r := request{Op: trace.Reset, Switches: append([]string{}, switchNames...), Devices: endpoints}
	if p.Commands.Reset != "" {
		if _, err := p.send(ctx, p.Commands.Reset, r); err != nil {
			return convertToSetupError("", err)
		}
	}
	if err := p.startServer(ctx); err != nil {
		return err
	}
	if p.server != nil {
		if _, err := p.sendToServer(ctx, r); err != nil {
			return err
		}
	}
	return p.startDaemon()
}

func (p *player) buildFleetOptions() fleet.Options {
	options := fleet.Options{Addresses: p.addresses.Prefix, NoSNMP: p.Limits.NoPoll, NoGNMI: p.Limits.NoStream}
	if p.SNMP != nil {
		options.SNMPPort = p.SNMP.Port
		options.Community = p.SNMP.Community
		options.ObjectID = p.SNMP.ObjectID
	}
	if p.GNMI != nil {
		options.GNMIPort = p.GNMI.Port
	}
	return options
}

// restoreDatabase deletes the rows of the previous history, unless the collector does that and has not failed.
func (p *player) restoreDatabase(ctx context.Context) error {
	switch {
	case p.db == nil:
		return nil
	case p.hasFailed && p.reader == nil:
		return p.db.Recreate(ctx)
	case p.hasFailed:
		p.reader.Close() // a failed request may have left its connection unusable
		return p.reader.Restore(ctx, p.db)
	case p.KeepDatabase:
		return nil
	case p.Commands.Start != "":
		if err := p.reader.TerminateOtherSessions(ctx); err != nil {
			return err
		}
	}
	return p.reader.Restore(ctx, p.db)
}

// reboot kills the long-running commands with SIGKILL, and starts them again on the same database.
func (p *player) reboot(ctx context.Context) (err error) {
	p.stopDaemon()
	p.stopServer()
	if p.reader != nil {
		err = p.reader.TerminateOtherSessions(ctx)
	} else if p.db != nil {
		err = p.db.TerminateSessions(ctx)
	}
	if err != nil {
		return err
	}
	if err := p.startServer(ctx); err != nil {
		return fmt.Errorf("after a reboot, %w", err)
	}
	return p.startDaemon()
}

// startServer starts the server command, unless there is none or it is running.
func (p *player) startServer(ctx context.Context) error {
	if p.server != nil || p.Commands.Server == "" {
		return nil
	}
	server, err := program.StartSession(ctx, p.workspace.newCommand(p.Commands.Server), p.timeout)
	if err != nil && server != nil {
		return faultError{err, server.Stop()}
	}
	p.server = server
	return err
}

func (p *player) stopServer() {
	if p.server != nil {
		p.server.Stop()
		p.server = nil
	}
}

func (p *player) startDaemon() (err error) {
	if p.Commands.Start != "" {
		p.daemon, err = process.Start(p.workspace.newCommand(p.Commands.Start).WithStdoutToStderr())
	}
	return err
}

// stopDaemon kills the start command, if it is running, and returns the tail of its output.
func (p *player) stopDaemon() (stderr string) {
	if p.daemon != nil {
		stderr = p.daemon.Stop()
		p.daemon = nil
	}
	return stderr
}

func (p *player) closeFleet() {
	if p.fleet != nil {
		p.fleet.Close()
		p.fleet = nil
	}
}
