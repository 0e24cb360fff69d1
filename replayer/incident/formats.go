package incident

import (
	"slices"

	"github.com/falsepath/falsepath/events/telemetry"
	"github.com/falsepath/falsepath/replayer/incident/capture"
)

// listFormats returns the file formats that [Import] reads in addition to rows and SuzieQ's tables.
func listFormats(options ImportOptions) []telemetry.Format {
	return slices.Concat(options.Rows.Formats, capture.NewFormats())
}
