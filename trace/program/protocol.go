package program

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
)

// Protocol is the protocol version in the hello request.
const Protocol = 1

const opHello = events.HelloRequest

// helloReply is the reply to hello.
type helloReply struct {
	Name     string `json:"name"`
	Protocol int    `json:"protocol"`
	Pipeline bool   `json:"pipeline"` // a request may be sent before the reply to the previous one
	events.Limits
	// SNMP and GNMI are the protocols of a collector, which gets no ingest request. Package collector parses them.
	SNMP *struct{} `json:"snmp"`
	GNMI *struct{} `json:"gnmi"`
}

func encodeHelloRequest(dsn string) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(struct { // strings and numbers always encode
		Op       trace.Op `json:"op"`
		Protocol int      `json:"protocol"`
		DSN      string   `json:"dsn,omitzero"`
	}{opHello, Protocol, dsn})
	return line.Bytes()
}

func parseHelloReply(line []byte) (g helloReply, err error) {
	if _, err := ParseReply(opHello, line); err != nil {
		return g, err
	}
	if err := json.Unmarshal(line, &g); err != nil {
		return g, translateJSONError(err)
	}
	switch {
	case g.Protocol != Protocol:
		err = fmt.Errorf(`the reply must have "protocol": %d`, Protocol)
	case g.NoPoll && g.NoStream:
		err = errors.New("with both no_poll and no_stream it takes no report at all")
	}
	return g, err
}

func appendRequest(line []byte, call trace.Call) []byte {
	line = append(append(line, `{"op":"`...), call.Op...)
	switch q := call.Question; call.Op {
	case trace.Reset:
		switches, _ := json.Marshal(append([]string{}, call.Switches...)) // strings always encode
		line = append(append(line, `","switches":`...), switches...)
	case trace.Ingest:
		line = append(line, `","reports":[`...)
		for _, report := range call.Reports {
			line = append(report.AppendJSON(line), ',')
		}
		line[len(line)-1] = ']'
	case trace.Query:
		line, _ = q.Now.Calendar().AppendText(append(line, `","now":"`...)) // a virtual time has a four-digit year
		line, _ = q.AsOf.Calendar().AppendText(append(line, `","as_of":"`...))
		line = append(append(line, `","src":"`...), q.Src.String()...)
		line = append(append(line, `","dst":"`...), q.Dst.String()...)
		line = strconv.AppendInt(append(line, `","vlan":`...), int64(q.VLAN), 10)
	}
	return append(line, "}\n"...)
}

// reportedError is a reply of the form {"error": ...}.
type reportedError string

func (e reportedError) Error() string { return string(e) }

// ParseReply parses line, the reply to op. The answer is set only if op is trace.Query.
func ParseReply(op trace.Op, line []byte) (answer events.Answer, err error) {
	line = bytes.TrimSpace(line)
	if op != trace.Query && string(line) == "{}" {
		return answer, nil
	}
	var reply struct {
		Error       json.RawMessage `json:"error"`
		Termination string          `json:"termination"`
		Hops        events.Path     `json:"hops"`
	}
	if !bytes.HasPrefix(line, []byte("{")) {
		return answer, errors.New("stdout is for replies, one JSON object a line: log to stderr")
	}
	err = translateJSONError(json.Unmarshal(line, &reply))
	switch message := string(reply.Error); {
	case message != "" && message != "null" && message != `""`:
		_ = json.Unmarshal(reply.Error, &message) // any other value is shown as JSON
		return answer, reportedError(message)
	case err != nil || op != trace.Query:
		return answer, err
	case reply.Termination == "":
		return answer, errors.New(`the reply to a query needs a "termination", and each request gets just one line`)
	}
	answer.Hops = reply.Hops
	answer.Termination, err = events.ParseTermination(reply.Termination)
	return answer, err
}

// translateJSONError rewords err, an error of the JSON decoder or nil, in terms of the protocol.
func translateJSONError(err error) error {
	if typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%q cannot be a JSON %s", typeErr.Field, typeErr.Value)
	}
	if err != nil {
		return fmt.Errorf("a reply is one JSON object on one line (%w)", err)
	}
	return nil
}
