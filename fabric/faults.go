package fabric

// setFault activates or reverts a fault of the network, and reports whether its state changed. *activatedBy is the ID
// of the input that activated the fault, or none while it is inactive. Reverting the fault makes that input a parent
// of the current one.
func (c *change) setFault(activatedBy *int32, active bool) bool {
	wasActive := *activatedBy != none
	switch {
	case active == wasActive:
		return false
	case active:
		*activatedBy = c.inputID
		c.ActivatedFault = true
	default:
		AddParent(c.in, *activatedBy)
		c.clearFault(activatedBy)
	}
	return true
}

// clearFault sets *activatedBy to none and, if the fault was active, records in the effect that it ended.
func (c *change) clearFault(activatedBy *int32) {
	if *activatedBy != none {
		c.EndedFaults = append(c.EndedFaults, *activatedBy)
		*activatedBy = none
	}
}
