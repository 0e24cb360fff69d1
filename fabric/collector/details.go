package collector

import "github.com/falsepath/falsepath/events"

// Details describes everything that one input did, including what a trace does not record.
type Details struct {
	// Arrivals and Idle are the results of [Simulator.Apply].
	Arrivals []events.Arrival
	Idle     bool

	// Activated reports whether the input activated a fault or a subscription. That lasts until the input appears in
	// the Ended of a later one.
	Activated bool
	// Ended holds the inputs whose faults or subscriptions this input reverted, replaced or otherwise ended.
	// The caller must not modify them.
	Ended []*events.Input

	// Reports has an entry for each report that the input created or released. The entries with the status
	// Delivered correspond to Arrivals, in order.
	Reports []ReportOutcome
}

// DeliveryStatus is what an input did with a report.
type DeliveryStatus string

// The delivery statuses.
const (
	Delivered DeliveryStatus = "delivered" // the report arrived
	Held      DeliveryStatus = "held"      // it was queued, and has a second outcome when the queue is released
	Dropped   DeliveryStatus = "dropped"   // it will never arrive
)

// ReportOutcome is the delivery status of one report.
type ReportOutcome struct {
	Status DeliveryStatus
	// Arrival holds the report with all the facts that it was created with. Its Time is that of the input.
	Arrival events.Arrival
	// DroppedFactCount is how many of those facts have been dropped since the report was created.
	DroppedFactCount int
}

// ApplyWithDetails is like [Simulator.Apply], and also returns the changes to the active faults and the outcome of
// each report. Calls of the two methods can be mixed.
func (s *Simulator) ApplyWithDetails(in *events.Input) (Details, error) {
	var details Details
	s.details = &details
	arrivals, idle, err := s.Apply(in)
	s.details = nil
	details.Arrivals, details.Idle = arrivals, idle
	return details, err
}

// recordActivation sets Activated, unless d is nil.
func (d *Details) recordActivation() {
	if d != nil {
		d.Activated = true
	}
}

// recordEnd appends condition to Ended, unless d is nil.
func (d *Details) recordEnd(condition *events.Input) {
	if d != nil {
		d.Ended = append(d.Ended, condition)
	}
}

// recordOutcome appends the status of m at the time now to Reports, unless d is nil.
func (d *Details) recordOutcome(m *message, status DeliveryStatus, now events.Time) {
	if d == nil {
		return
	}
	outcome := ReportOutcome{Status: status, Arrival: m.Arrival, DroppedFactCount: len(m.originalFacts)}
	if status != Dropped {
		outcome.DroppedFactCount -= len(m.Report.Facts)
	}
	outcome.Arrival.Time, outcome.Arrival.Report.Received = now, now
	outcome.Arrival.Report.Facts = m.originalFacts
	d.Reports = append(d.Reports, outcome)
}
