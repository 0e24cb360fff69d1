// Package events is the data model that every other package shares, and the grammar of scenarios.
//
// A history is a list of events in causal order. An [Input] is an action on the network or its collectors, or a query.
// An [Arrival] is a [Report] that reaches the tracer. A [Result] is an [Answer] with its verdict. A [Trace] streams
// a history under a [Header].
//
// [Grammar] defines the kinds of input and [Columns] the fields of a [Fact]. Package codec encodes recordings.
//
// # Adding a column
//
//  1. In tables.go, add a field to [Fact] and a [Column] that points at it. Append the column to [Columns] and add it to
//     its table's schema. Set Optional if the zero value is valid, and Capability if only some tracers get the column.
//     Set SinceFormat to the first format that records it, and raise [FormatVersion] if that has been released.
//  2. In fabric/tables.go, set the field in the function that builds the table's rows, such as newPortRow.
//
// The encodings, the SQL schemas, import, export, anonymization, the console and the HTML page follow from the column's
// type. The column affects no verdict until a claim in invariants/claims.go reads it.
//
// # Adding a fault
//
//  1. In grammar.go, add a [Kind] and a row of [Grammar] for the fault and for its end, which the fault's RevertedBy
//     names. The simulator activates and reverts a fault of [DeliveryCategory] from these rows.
//  2. For a delivery fault, look it up with findCondition in sendReport (fabric/collector/delivery.go), apply it to the
//     report, and add its input to the report's parents. For a network fault, add a case to applyInput
//     (fabric/apply.go), whose handler calls setFault to record its state and its causal parents.
//  3. In fabric/generate/inputs.go, add a row to inputGenerators for the fault, and a forRecovery row for its end.
//
// TestEveryKindIsGeneratedAndHasAnEffect fails for a kind that lacks step 2 or 3.
//
// # Adding a capability
//
//  1. In limits.go, add a field to [Limits], a [Capability] constant that equals its JSON key, and a row of [Capabilities].
//  2. Name it on each verb, clause, table or column that needs it. The generator and the replayer then withhold those
//     from a tracer that does not ask for it.
//  3. In fabric/generate, add a field to features, draw it in drawFeatures, resolve it in applyConfig, and add its
//     setting to config.go.
//  4. In replayer/conformance/checks.go, add a check that needs it.
//
// The built-in tracers ask for every capability except reboots, so their walk.sql must handle the new one.
package events
