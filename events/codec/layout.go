package codec

import "github.com/falsepath/falsepath/events"

// This file lists the fields of each type in the order in which a .trace holds them. One list serves both encoding
// and decoding, so the two cannot disagree. A new field goes behind a test of c.format.

func (c *binaryCodec) codeVersions(v *versions) {
	c.codeInteger(&v.Format)
	c.codeInteger(&v.Model)
}

func (c *binaryCodec) codeHeader(header *events.Header) {
	c.codeString(&header.Tracer)
	c.codeInteger(&header.Seed)
	c.codeStrings(&header.FailOn)
	c.codeStrings(&header.Checks)
	c.codeInteger(&header.MaxAge)
	c.codeFlags(&header.Generated, &header.Imported, &header.Regression) // the last is never set before format 3
	c.codeStrings(&header.Switches)
	if c.format >= 2 && header.Imported {
		c.codeList(&header.Aliases, 3, (*binaryCodec).codeAlias)
	}
}

func (c *binaryCodec) codeAlias(alias *events.Alias) {
	c.codeString(&alias.Switch)
	c.codeString(&alias.Name)
	c.codeString(&alias.Resolved)
}

func (c *binaryCodec) codeEvent(event *events.Event) {
	var meta events.Meta
	if c.isEncoding() {
		meta = *event.Meta()
	}
	c.codeID(&meta.ID)
	c.codeInteger(&meta.Time)
	c.codeList(&meta.Parents, 2, (*binaryCodec).codeID)
	switch meta.ID.Class {
	case events.InputClass:
		c.codeInput(allocateIfNil(&event.Input))
	case events.ResultClass:
		c.codeResult(allocateIfNil(&event.Result))
	default:
		c.codeArrival(allocateIfNil(&event.Arrival))
	}
	if !c.isEncoding() {
		*event.Meta() = meta
	}
}

func (c *binaryCodec) codeID(id *events.ID) {
	c.codeInteger(&id.Class)
	c.codeInteger(&id.Input)
	if id.IsArrival() {
		c.codeInteger(&id.Switch)
	}
}

func (c *binaryCodec) codeInput(in *events.Input) {
	c.codeString(&in.Kind)
	for _, name := range [...]*string{&in.Switch, &in.Port, &in.Peer, &in.PeerPort, &in.LAG, &in.PeerLAG, &in.Host, &in.Dst} {
		c.codeString(name)
	}
	c.codeInteger(&in.VLAN)
	c.codeString(&in.Source)
	c.codeString(&in.Option)
	c.codeInteger(&in.Operand)
	c.codeString(&in.Expect)
	c.codeOptional(&in.ImportedQuery, (*binaryCodec).codeImportedQuery)
	if c.format >= 2 {
		c.codeString(&in.Endpoint)
		c.codeString(&in.AllowedVLANs)
		c.codeInteger(&in.Tables)
		c.codeInteger(&in.Profile)
		c.codeFlags(&in.Dual, &in.Tagged, &in.Silent)
	}
}

func (c *binaryCodec) codeImportedQuery(query *events.ImportedQuery) {
	c.codeInteger(&query.Src)
	c.codeInteger(&query.Dst)
	c.codeInteger(&query.VLAN)
	c.codeFlags(&query.HasTruth)
	c.codeStrings(&query.Chain)
	if c.format >= 2 {
		c.codeStrings(&query.MissingTables)
		c.codeString(&query.UnjudgedCause)
	}
}

func (c *binaryCodec) codeArrival(arrival *events.Arrival) {
	report := &arrival.Report
	c.codeInteger(&arrival.GeneratedAt)
	c.codeID(&report.ID)
	c.codeString(&report.Switch)
	c.codeString(&report.Source)
	c.codeFlags(&report.Complete, &report.Heartbeat, &report.Backdated)
	c.codeInteger(&report.Time)
	c.codeInteger(&report.Received)
	if c.format >= 2 {
		c.codeInteger(&report.Tables)
		c.codeInteger(&report.Transport.Profile)
		c.codeInteger(&report.Transport.RestartCount)
		c.codeFlags(&report.Transport.TimesOut)
	}
	c.codeList(&report.Facts, 4, (*binaryCodec).codeFact)
	if report.Facts == nil && !c.isEncoding() {
		report.Facts = []events.Fact{}
	}
}

// codeFact codes the columns of format 1 in their fixed layout, and then the later columns in table order.
func (c *binaryCodec) codeFact(fact *events.Fact) {
	c.codeInteger(&fact.Table)
	c.codeFlags(&fact.Deleted, &fact.Access, &fact.Up, &fact.Blocking, &fact.OneWay)
	c.codeString(&fact.Port)
	if c.err != nil {
		return
	}
	for _, column := range fact.Table.Columns() {
		isCoded := column == events.PortColumn || column.Bool != nil && column.SinceFormat == 0
		if !isCoded && column.SinceFormat <= c.format {
			c.codeColumn(column, fact)
		}
	}
}

func (c *binaryCodec) codeColumn(column *events.Column, fact *events.Fact) {
	switch {
	case column.Text != nil:
		c.codeString(column.Text(fact))
	case column.Bool != nil:
		c.codeFlags(column.Bool(fact))
	case column.Integer != nil:
		c.codeInteger(column.Integer(fact))
	default:
		c.codeInteger(&fact.MAC)
	}
}

func (c *binaryCodec) codeResult(result *events.Result) {
	c.codeQuestion(&result.Question)
	c.codeAnswer(&result.Answer)
	c.codePath(&result.Truth)
	if c.format >= 2 {
		c.codeList(&result.TruePaths, 1, (*binaryCodec).codePath)
	}
	c.codeString(&result.Verdict)
	c.codeString(&result.Signature)
	c.codeFlags(&result.Failed)
	c.codeOptional(&result.Violation, (*binaryCodec).codeViolation)
	if c.format >= 3 {
		c.codeList(&result.Notes, 2, (*binaryCodec).codeNote)
	}
}

func (c *binaryCodec) codeNote(note *events.Note) {
	c.codeString(&note.Label)
	c.codeString(&note.Text)
}

func (c *binaryCodec) codeQuestion(question *events.Question) {
	c.codeInteger(&question.Now)
	c.codeInteger(&question.AsOf)
	c.codeInteger(&question.Src)
	c.codeInteger(&question.Dst)
	c.codeInteger(&question.VLAN)
}

func (c *binaryCodec) codeAnswer(answer *events.Answer) {
	c.codeString(&answer.Termination)
	c.codePath(&answer.Hops)
	c.codeString(&answer.Fault)
	c.codeString(&answer.Error)
	c.codeString(&answer.Stderr)
	if c.format >= 2 {
		c.codeString(&answer.Request)
		c.codeString(&answer.Cause)
	}
}

func (c *binaryCodec) codePath(path *events.Path) { c.codeList(path, 3, (*binaryCodec).codeHop) }

func (c *binaryCodec) codeHop(hop *events.Hop) {
	c.codeString(&hop.Switch)
	c.codeString(&hop.In)
	c.codeString(&hop.Out)
}

func (c *binaryCodec) codeViolation(violation *events.Violation) {
	c.codeString(&violation.Kind)
	c.codeString(&violation.Reason)
	c.codeObservation(&violation.Claim)
	c.codeOptional(&violation.Witness, (*binaryCodec).codeObservation)
}

func (c *binaryCodec) codeObservation(observation *events.Observation) {
	c.codeString(&observation.Switch)
	c.codeFact(&observation.Fact)
	c.codeID(&observation.Report)
	c.codeString(&observation.Source)
	c.codeInteger(&observation.Time)
}
