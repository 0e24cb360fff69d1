package capture

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/falsepath/falsepath/events/telemetry"
)

// message is one JSON object from gnmic or Telegraf. The members that it has identify its format.
type message struct {
	Timestamp int64    `json:"timestamp"`
	Deletes   []string `json:"deletes"`

	// gnmic's json format
	Source           string `json:"source"`
	Target           string `json:"target"`
	SubscriptionName string `json:"subscription-name"`
	RecvTimestamp    int64  `json:"recv-timestamp"`
	SyncResponse     bool   `json:"sync-response"`
	Prefix           string `json:"prefix"`
	Updates          []struct {
		Path   string                    `json:"Path"`
		Values map[string]jsontext.Value `json:"values"` // has one member
	} `json:"updates"`

	Tags    map[string]string         `json:"tags"`    // gnmic's event format, and Telegraf
	Values  map[string]jsontext.Value `json:"values"`  // gnmic's event format
	Fields  map[string]jsontext.Value `json:"fields"`  // Telegraf
	Metrics []message                 `json:"metrics"` // Telegraf's batch format

	line int
}

var (
	jsonPattern      = regexp.MustCompile(`^[\s\[\]]*\{`)
	gnmicPattern     = regexp.MustCompile(`"updates"\s*:\s*\[\s*\{\s*"Path"|"sync-response"\s*:|"deletes"\s*:\s*\[`)
	tagsPattern      = regexp.MustCompile(`"tags"\s*:\s*\{`)
	valuesMapPattern = regexp.MustCompile(`"(values|fields)"\s*:\s*\{`)
)

func detectNotifications(_ string, prefix []byte) bool {
	return jsonPattern.Match(prefix) && (gnmicPattern.Match(prefix) || tagsPattern.Match(prefix) && valuesMapPattern.Match(prefix))
}

// parseMessages parses text, a sequence of objects and of arrays of objects. If it fails, the line of sink is that of the error.
func parseMessages(sink *telemetry.Sink, text []byte) ([]message, error) {
	var messages []message
	decoder := jsontext.NewDecoder(bytes.NewReader(text))
	line := 1
	countedBytes := 0
	for {
		offset := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], ", \t\r\n"))
		line += bytes.Count(text[countedBytes:offset], []byte("\n"))
		countedBytes = offset
		sink.SetLine(line)
		var m message
		var err error
		kind := decoder.PeekKind()
		if kind == '[' || kind == ']' {
			_, err = decoder.ReadToken()
		} else {
			err = json.UnmarshalDecode(decoder, &m)
		}
		if errors.Is(err, io.EOF) {
			return messages, nil
		}
		if err != nil {
			return nil, fmt.Errorf("the message is not JSON from gnmic or Telegraf: %w", err)
		}
		if kind != '{' {
			continue
		}
		if m.Metrics == nil {
			m.Metrics = []message{m}
		}
		for _, metric := range m.Metrics {
			metric.line = line
			messages = append(messages, metric)
		}
	}
}
