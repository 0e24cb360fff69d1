package collector

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/device"
	"github.com/falsepath/falsepath/trace/device/fleet"
	"github.com/falsepath/falsepath/trace/process"
	"github.com/falsepath/falsepath/trace/program"
)

// The requests that replace ingest. A fault in either is recorded as a fault of trace.Ingest.
const (
	opPoll   trace.Op = "poll"
	opMarker trace.Op = "marker"
)

// request is one request to a collector: a JSON line for its server, or environment variables for a command.
type request struct {
	Op       trace.Op         `json:"op"`
	Switches []string         `json:"switches,omitzero"`
	Devices  []fleet.Endpoint `json:"devices,omitzero"`
	Device   *fleet.Endpoint  `json:"device,omitzero"`
	Marker   int64            `json:"marker,omitzero"`
	Time     string           `json:"time,omitzero"`
	Now      string           `json:"now,omitzero"`
	Tables   []string         `json:"tables,omitzero"`
	AsOf     string           `json:"as_of,omitzero"`
	Src      string           `json:"src,omitzero"`
	Dst      string           `json:"dst,omitzero"`
	VLAN     events.VLAN      `json:"vlan,omitzero"`
	SrcIP    string           `json:"src_ip,omitzero"`
	DstIP    string           `json:"dst_ip,omitzero"`
}

func formatTime(t events.Time) string { return t.Calendar().Format(time.RFC3339Nano) }

func newReportRequest(op trace.Op, endpoint fleet.Endpoint, report *events.Report) request {
	r := request{Op: op, Device: &endpoint, Time: formatTime(report.Time), Now: formatTime(report.Received)}
	if report.Tables != events.AllTables {
		r.Tables = strings.Split(report.Tables.String(), ",")
	}
	return r
}

func newQueryRequest(q *events.Question) request {
	r := request{Op: trace.Query, Now: formatTime(q.Now), AsOf: formatTime(q.AsOf), Src: q.Src.String(), Dst: q.Dst.String(), VLAN: q.VLAN}
	if address, hasAddress := device.GetHostAddress(q.VLAN, q.Src); hasAddress {
		r.SrcIP = address.String()
	}
	if address, hasAddress := device.GetHostAddress(q.VLAN, q.Dst); hasAddress {
		r.DstIP = address.String()
	}
	return r
}

// listVariables returns the environment variables of r. Each has a value, so that none is inherited.
func (r request) listVariables() []string {
	switch r.Op {
	case trace.Query:
		return []string{
			"FALSEPATH_NOW=" + r.Now, "FALSEPATH_AS_OF=" + r.AsOf, "FALSEPATH_SRC=" + r.Src, "FALSEPATH_DST=" + r.Dst,
			"FALSEPATH_VLAN=" + strconv.Itoa(int(r.VLAN)), "FALSEPATH_SRC_IP=" + r.SrcIP, "FALSEPATH_DST_IP=" + r.DstIP,
		}
	case opPoll, opMarker:
		return []string{
			"FALSEPATH_SWITCH=" + r.Device.Name, "FALSEPATH_ADDRESS=" + r.Device.Address.String(), "FALSEPATH_COMMUNITY=" + r.Device.Community,
			"FALSEPATH_SNMP_PORT=" + strconv.Itoa(int(r.Device.SNMPPort)), "FALSEPATH_GNMI_PORT=" + strconv.Itoa(int(r.Device.GNMIPort)),
			"FALSEPATH_TIME=" + r.Time, "FALSEPATH_NOW=" + r.Now, "FALSEPATH_TABLES=" + strings.Join(r.Tables, ","),
			"FALSEPATH_MARKER=" + strconv.FormatInt(r.Marker, 10),
		}
	}
	return nil
}

// newCommand returns the command text, to be run in the collector's directory with variables added to its environment.
func (w workspace) newCommand(text string, variables ...string) process.Command {
	variables = append(variables, "FALSEPATH_WORK_DIRECTORY="+w.path, "FALSEPATH_INVENTORY="+filepath.Join(w.path, inventoryFile))
	return process.Command{Text: text, Directory: w.directory.Path, DSN: w.dsn, Environment: variables}
}

// faultError is a failure of the collector, which ends the history with a crash or a timeout. Any other error of a
// request is bad input or a failure of falsepath.
type faultError struct {
	err    error
	stderr string
}

func (e faultError) Error() string { return e.err.Error() }
func (e faultError) Unwrap() error { return e.err }

// convertToSetupError returns err as bad input that begins with prefix, if it is a faultError, and otherwise err itself.
func convertToSetupError(prefix string, err error) error {
	if fault, ok := errors.AsType[faultError](err); ok {
		return process.NewCommandError(prefix+fault.Error(), fault.stderr)
	}
	return err
}

// send executes r with the command text, or with the server if text is empty. The answer has the stderr of the
// request, and a termination only if r is a query.
func (p *player) send(ctx context.Context, text string, r request) (events.Answer, error) {
	if text == "" {
		return p.sendToServer(ctx, r)
	}
	command := p.workspace.newCommand(text, r.listVariables()...)
	if r.Op != trace.Query {
		command = command.WithStdoutToStderr()
	}
	commandContext, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	stdout, stderr, err := process.Run(commandContext, command)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		err = trace.TimeoutError{Message: fmt.Sprintf("it did not exit within %v", p.timeout)}
	case err != nil && !errors.As(err, new(process.ExitError)):
		return events.Answer{}, err
	}
	var answer events.Answer
	if err == nil && r.Op == trace.Query {
		answer, err = p.parseQueryOutput(stdout)
	}
	if err != nil {
		return answer, faultError{fmt.Errorf("the %s command: %w", r.Op, err), stderr}
	}
	answer.Stderr = stderr
	return answer, nil
}

func (p *player) parseQueryOutput(stdout []byte) (events.Answer, error) {
	answer, err := program.ParseReply(trace.Query, stdout)
	if err != nil {
		return answer, program.DescribeReplyError(bytes.TrimSpace(stdout), err, p.passwordRedactor.Replace)
	}
	return answer, nil
}

func (p *player) sendToServer(ctx context.Context, r request) (events.Answer, error) {
	line, err := json.Marshal(r)
	if err != nil {
		return events.Answer{}, err
	}
	answer, err := p.server.Send(ctx, r.Op, line)
	if err == nil {
		return answer, nil
	}
	fault := faultError{err: fmt.Errorf("%s: %w", r.Op, err)}
	if errors.Is(err, program.ErrReported) {
		fault.stderr = p.server.Stderr.TakeUnread()
	} else {
		fault.stderr = p.server.Stop()
		p.server = nil
	}
	return answer, fault
}
