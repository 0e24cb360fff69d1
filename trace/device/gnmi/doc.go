// Package gnmi serves the reports of one switch as a gNMI target with OpenConfig paths, and decodes notifications
// into reports. Section numbers refer to the gNMI specification, version 0.10.0.
//
// Each fact is one notification, whose timestamp is the device time of its report. schema.go lists the leaves.
//
// A [Target] has two modes. In lockstep ([Target.Publish], [Target.SendMarker]) a subscriber receives exactly the
// reports. Otherwise ([Target.SetReport]) the target holds the switch's current rows, and behaves as a device does.
package gnmi

import "github.com/falsepath/falsepath/events"

// UnsupportedCapabilities lists the capabilities whose rows or columns OpenConfig cannot express: it has no MLAG model,
// and no leaf for a port that receives LLDP but sends none. A target omits those rows and columns, so a collector that
// reads gNMI cannot ask for these capabilities.
var UnsupportedCapabilities = []events.Capability{events.OneWayLLDPCapability, events.MLAGCapability}
