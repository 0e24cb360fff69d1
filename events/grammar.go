package events

import (
	"slices"
	"strings"
)

// Kind is the verb of an input.
type Kind string

// The kinds of input. The grammar table gives each its arguments.
const (
	Switch     Kind = "switch"
	Link       Kind = "link"
	Host       Kind = "host"
	Root       Kind = "root"
	MLAG       Kind = "mlag"
	Allow      Kind = "allow"
	Endpoint   Kind = "endpoint"
	Send       Kind = "send"
	Age        Kind = "age"
	MemberSTP  Kind = "memberstp"
	Profile    Kind = "profile"
	BeginPoll  Kind = "beginpoll"
	Down       Kind = "down"
	Up         Kind = "up"
	Mute       Kind = "mute"
	Unmute     Kind = "unmute"
	Move       Kind = "move"
	Detach     Kind = "detach"
	CrashKind  Kind = "crash"
	Restart    Kind = "restart"
	Poll       Kind = "poll"
	Subscribe  Kind = "subscribe"
	Disconnect Kind = "disconnect"
	Hold       Kind = "hold"
	Release    Kind = "release"
	Lose       Kind = "lose"
	Restore    Kind = "restore"
	Skew       Kind = "skew"
	Heartbeat  Kind = "heartbeat"
	Backdate   Kind = "backdate"
	Reboot     Kind = "reboot"
	Query      Kind = "query"
)

// Option is a keyword that changes what an input does.
type Option string

// The options.
const (
	Blind     Option = "blind"
	Unmanaged Option = "unmanaged"
	Truncate  Option = "truncate"
	TimesOut  Option = "timeout"
	Reversed  Option = "reversed"
	Twice     Option = "twice"
	Coalesced Option = "coalesced"
	Deletes   Option = "deletes"
	At        Option = "at"
)

// Category groups the kinds of input by what they act on.
type Category uint8

// The categories.
const (
	TopologyCategory   Category = iota // changes switches, links or spanning trees
	HostCategory                       // changes where a host is attached, or where it has been learned
	CollectionCategory                 // starts or stops the collection of reports
	DeliveryCategory                   // changes how reports are dated or delivered
	TracerCategory                     // acts on the tracer under test
	QueryCategory                      // asks the tracer for a path
)

// Verb is one row of the grammar, which drives parsing, printing, validation and help.
type Verb struct {
	Kind     Kind
	Category Category
	Help     string
	// RevertedBy is the kind that ends the state which this one begins, or "" if there is none.
	RevertedBy Kind
	// Capability is what a tracer must ask for before it is tested on this kind, or "" if every tracer is.
	Capability Capability
	// Source is the source whose reports this kind starts, or "" if it starts none.
	Source Source

	arguments []argument // all required, in this order
	clauses   []clause   // each may follow, in any order; those that set an option are adjacent, and at most one may follow
}

var (
	oneSwitch       = []argument{switchArgument}
	switchAndSource = []argument{switchArgument, sourceArgument}
	linkEnds        = []argument{nearEndArgument, farEndArgument}
	hostAndPort     = []argument{hostArgument, nearEndArgument}
)

// Grammar has a row for each kind of input.
var Grammar = []Verb{
	{Kind: Switch, Category: TopologyCategory, Help: "declare a switch",
		arguments: oneSwitch, clauses: []clause{newOptionClause(Blind), unmanagedClause}},
	{Kind: Link, Category: TopologyCategory, Help: "join two switches by a new trunk, or by a member of a LAG",
		arguments: linkEnds, clauses: []clause{lagClause}},
	{Kind: Host, Category: HostCategory, Help: "declare a host and attach it",
		arguments: hostAndPort, clauses: []clause{vlanClause, dualClause, taggedClause, silentClause}},
	{Kind: Root, Category: TopologyCategory, Help: "make a switch the root of the shared tree, or of one VLAN's",
		arguments: oneSwitch, clauses: []clause{vlanClause}},
	{Kind: MLAG, Category: TopologyCategory, Help: "make two switches an MLAG pair, the primary first",
		Capability: MLAGCapability, arguments: []argument{switchArgument, peerArgument}},
	{Kind: Allow, Category: TopologyCategory, Help: "set the VLANs of one end of a trunk or a LAG",
		Capability: AllowedVLANsCapability, arguments: []argument{portArgument, vlanSetArgument}},
	{Kind: Endpoint, Category: TopologyCategory, Help: "give a host's port an LLDP neighbor that is not a switch",
		Capability: EdgeDevicesCapability, arguments: []argument{endpointNameArgument, portArgument}},
	{Kind: Send, Category: HostCategory, Help: "send one frame, from which switches learn its source",
		Capability: LearningCapability, arguments: []argument{hostArgument, destinationArgument}},
	{Kind: Age, Category: HostCategory, Help: "delete a switch's learned rows that are 300s old",
		Capability: LearningCapability, arguments: oneSwitch},
	{Kind: MemberSTP, Category: TopologyCategory, Help: "have a switch report each LAG member as blocking",
		Capability: MemberSTPCapability, arguments: oneSwitch},
	{Kind: Down, Category: TopologyCategory, Help: "fail a link", RevertedBy: Up, arguments: linkEnds},
	{Kind: Up, Category: TopologyCategory, Help: "restore a failed link", arguments: linkEnds},
	{Kind: Mute, Category: TopologyCategory, Help: "stop the first end of a link from sending LLDP",
		RevertedBy: Unmute, Capability: OneWayLLDPCapability, arguments: linkEnds},
	{Kind: Unmute, Category: TopologyCategory, Help: "let it send LLDP again", Capability: OneWayLLDPCapability, arguments: linkEnds},
	{Kind: Move, Category: HostCategory, Help: "attach a host to another port", arguments: hostAndPort, clauses: []clause{dualClause}},
	{Kind: Detach, Category: HostCategory, Help: "detach a host", arguments: []argument{hostArgument}},
	{Kind: CrashKind, Category: TopologyCategory, Help: "stop a switch, and its subscription", RevertedBy: Restart, arguments: oneSwitch},
	{Kind: Restart, Category: TopologyCategory, Help: "start a crashed switch", arguments: oneSwitch},
	{Kind: Poll, Category: CollectionCategory, Help: "fetch a switch's tables",
		Source: Polled, arguments: oneSwitch, clauses: []clause{tablesClause, newValuedOptionClause(Truncate, countArgument), newValuedOptionClause(TimesOut, countArgument)}},
	{Kind: BeginPoll, Category: DeliveryCategory, Help: "read the first N rows of the switch's next poll now",
		Source: Polled, arguments: []argument{switchArgument, countArgument}},
	{Kind: Profile, Category: DeliveryCategory, Help: "set how a switch encodes its rows in SNMP and gNMI",
		arguments: []argument{switchArgument, profileArgument}},
	{Kind: Subscribe, Category: CollectionCategory, Help: "stream a switch's tables, then their changes",
		RevertedBy: Disconnect, Source: Streamed, arguments: oneSwitch},
	{Kind: Disconnect, Category: CollectionCategory, Help: "end a subscription without notifying the tracer", arguments: oneSwitch},
	{Kind: Hold, Category: DeliveryCategory, Help: "queue a source's reports", RevertedBy: Release, arguments: switchAndSource},
	{Kind: Release, Category: DeliveryCategory, Help: "deliver the queued reports",
		arguments: switchAndSource, clauses: []clause{newOptionClause(Reversed), newOptionClause(Twice), newOptionClause(Coalesced)}},
	{Kind: Lose, Category: DeliveryCategory, Help: "drop a source's reports, or only their deletes",
		RevertedBy: Restore, arguments: switchAndSource, clauses: []clause{newOptionClause(Deletes)}},
	{Kind: Restore, Category: DeliveryCategory, Help: "stop dropping them", arguments: switchAndSource},
	{Kind: Skew, Category: DeliveryCategory, Help: "set the offset of a switch's clock", arguments: []argument{switchArgument, newTimeArgument("DURATION")}},
	{Kind: Heartbeat, Category: CollectionCategory, Help: "have a subscription repeat every current row",
		Capability: HeartbeatsCapability, arguments: oneSwitch},
	{Kind: Backdate, Category: DeliveryCategory, Help: "date a switch's stream by when its tables last changed",
		Capability: HeartbeatsCapability, arguments: oneSwitch},
	{Kind: Reboot, Category: TracerCategory, Help: "restart the tracer, and keep its database", Capability: RebootsCapability},
	{Kind: Query, Category: QueryCategory, Help: "ask for the path between two hosts",
		arguments: []argument{hostArgument, destinationArgument}, clauses: []clause{newValuedOptionClause(At, newTimeArgument("TIME")), expectClause}},
}

// verbsByKind indexes Grammar.
var verbsByKind = func() map[Kind]*Verb {
	index := map[Kind]*Verb{}
	for i := range Grammar {
		index[Grammar[i].Kind] = &Grammar[i]
	}
	return index
}()

// Verb returns the grammar's row for k, or nil if k is not a kind of input.
func (k Kind) Verb() *Verb { return verbsByKind[k] }

// MayChangeNetwork reports whether an input of kind k can change the true network.
func (k Kind) MayChangeNetwork() bool {
	verb := k.Verb()
	return verb != nil && (verb.Category == TopologyCategory || verb.Category == HostCategory)
}

// Reverts returns the kind whose state k ends, such as Down for Up, or "" if there is none.
func (k Kind) Reverts() Kind {
	index := slices.IndexFunc(Grammar, func(verb Verb) bool { return verb.RevertedBy == k })
	if index < 0 {
		return ""
	}
	return Grammar[index].Kind
}

// ParseVerb returns the grammar's row for name, in any letter case.
func ParseVerb(name string) (*Verb, error) {
	if verb := Kind(strings.ToLower(name)).Verb(); verb != nil {
		return verb, nil
	}
	_, err := parseEnum("verb", name, Kinds())
	return nil, err
}

// Kinds lists every kind of input.
func Kinds() []Kind {
	kinds := make([]Kind, len(Grammar))
	for i, verb := range Grammar {
		kinds[i] = verb.Kind
	}
	return kinds
}

// Usage returns the verb's syntax, such as "switch SWITCH [blind|unmanaged]". Options exclude each other, so they share
// one pair of brackets.
func (v *Verb) Usage() string {
	usage := string(v.Kind)
	for _, argument := range v.arguments {
		usage += " " + argument.usage
	}
	for i, clause := range v.clauses {
		if i > 0 && clause.option != "" && v.clauses[i-1].option != "" {
			usage = strings.TrimSuffix(usage, "]") + "|"
		} else {
			usage += " ["
		}
		usage += strings.TrimSpace(clause.keyword+" "+clause.value.usage) + "]"
	}
	return usage
}
