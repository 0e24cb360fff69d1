package collector

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/device/fleet"
	"github.com/falsepath/falsepath/trace/device/gnmi"
	"github.com/falsepath/falsepath/trace/process"
	"github.com/falsepath/falsepath/trace/program"
)

// The interval between checks for a marker doubles from the first value to the second.
const (
	minMarkerInterval = 200 * time.Microsecond
	maxMarkerInterval = 20 * time.Millisecond
)

// ingestReport serves report, and returns once the collector has stored it.
func (p *player) ingestReport(ctx context.Context, report *events.Report) (err error) {
	simulated, err := p.fleet.FindSwitch(report.Switch)
	if err != nil {
		return err
	}
	if report.Source == events.Polled {
		err = p.servePoll(ctx, simulated, report)
	} else {
		err = p.serveStream(ctx, simulated, report)
	}
	p.hasIngested = p.hasIngested || err == nil
	return err
}

// servePoll lets the agent answer for the duration of one poll request. At any other time the collector would read
// rows that the checker does not count.
func (p *player) servePoll(ctx context.Context, simulated *fleet.Switch, report *events.Report) error {
	simulated.Agent.SetReport(report)
	answer, err := p.send(ctx, p.Commands.Poll, newReportRequest(opPoll, simulated.Endpoint, report))
	requestCount := simulated.Agent.GetCounters().RequestCount
	simulated.Agent.SetReport(nil)
	fault, isFault := errors.AsType[faultError](err)
	if ctx.Err() != nil || err != nil && !isFault {
		return err
	}
	if requestCount == 0 {
		message := fmt.Sprintf("the collector was asked to poll switch %s, but sent no SNMPv2c request with its community to %v",
			events.Quote(report.Switch), netip.AddrPortFrom(simulated.Address, simulated.SNMPPort))
		if isFault {
			return process.NewCommandError(message+": "+fault.Error(), fault.stderr)
		}
		return process.NewCommandError(message, answer.Stderr+p.takeLongRunningStderr())
	}
	if !report.Complete && isReportedFailure(p.Commands.Poll, err) {
		// The agent served an error or a timeout. The collector may report that, but it may have lost the rows before it.
		p.pollFailure = fmt.Sprintf("the partial poll of %s failed, which is allowed: %v\n%s", events.Quote(report.Switch), fault, fault.stderr)
		return nil
	}
	return err
}

// isReportedFailure reports whether err is the way in which the command text, or the server if text is empty, reports
// a failure: a non-zero exit status or an error reply.
func isReportedFailure(text string, err error) bool {
	if text == "" {
		return errors.Is(err, program.ErrReported)
	}
	exit, ok := errors.AsType[process.ExitError](err)
	return ok && exit.State.Exited()
}

// serveStream publishes report and then a marker, and waits until the collector has stored the marker.
func (p *player) serveStream(ctx context.Context, simulated *fleet.Switch, report *events.Report) error {
	p.lastMarker++
	publishContext, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	err := simulated.Target.Publish(publishContext, report)
	if err == nil {
		err = simulated.Target.SendMarker(publishContext, p.lastMarker)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, gnmi.ErrSlowSubscriber):
		message := fmt.Sprintf("it did not read its gNMI stream within %v", p.timeout)
		return faultError{trace.TimeoutError{Message: message}, p.takeLongRunningStderr()}
	case err != nil:
		if errors.Is(err, gnmi.ErrNoSubscriber) {
			err = fmt.Errorf("the collector did not subscribe within %v", p.timeout)
		}
		address := netip.AddrPortFrom(simulated.Address, simulated.GNMIPort)
		return process.NewCommandError(fmt.Sprintf("switch %s at %v: %v", events.Quote(report.Switch), address, err), p.takeLongRunningStderr())
	}
	r := newReportRequest(opMarker, simulated.Endpoint, report)
	r.Marker = p.lastMarker
	err = p.waitForMarker(ctx, r)
	if !p.hasIngested && errors.Is(err, context.DeadlineExceeded) {
		return convertToSetupError("the collector has subscribed, but has never stored a marker ("+gnmi.MarkerPath+"): ", err)
	}
	return err
}

func (p *player) waitForMarker(ctx context.Context, r request) error {
	if p.Commands.Marker == "" && p.SQL.Marker.Path == "" {
		_, err := p.sendToServer(ctx, r)
		return err
	}
	deadline := time.Now().Add(p.timeout)
	for interval := minMarkerInterval; ; interval = min(2*interval, maxMarkerInterval) {
		isLastCheck := time.Now().After(deadline)
		found, detail, err := p.checkMarker(ctx, r)
		if found || err != nil {
			return err
		}
		if isLastCheck {
			message := fmt.Sprintf("the marker was not stored within %v", p.timeout)
			return faultError{trace.TimeoutError{Message: message}, p.takeLongRunningStderr() + detail}
		}
		time.Sleep(interval)
	}
}

// checkMarker runs the marker command or marker.sql once. detail may say why the marker was not found.
func (p *player) checkMarker(ctx context.Context, r request) (found bool, detail string, err error) {
	if p.Commands.Marker == "" {
		return p.reader.HasMarker(ctx, r.Device.Name, r.Marker)
	}
	_, err = p.send(ctx, p.Commands.Marker, r)
	if fault, ok := errors.AsType[faultError](err); ok && isReportedFailure(p.Commands.Marker, err) {
		return false, fault.stderr, nil
	}
	return err == nil, "", err
}

// takeLongRunningStderr returns what the server and the start command have written since its last call.
func (p *player) takeLongRunningStderr() (stderr string) {
	if p.server != nil {
		stderr += p.server.Stderr.TakeUnread()
	}
	if p.daemon != nil {
		stderr += p.daemon.Stderr.TakeUnread()
	}
	return stderr
}
