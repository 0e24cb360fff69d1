package snmp

import "github.com/gosnmp/gosnmp"

// object is a scalar or a column of a MIB. Each variable below has the name of its object in that MIB.
type object struct {
	oid    oid
	text   string // the OID, with a leading dot
	syntax gosnmp.Asn1BER
}

func defineObject(text string, syntax gosnmp.Asn1BER) *object {
	parsed, err := parseOID(text)
	if err != nil {
		panic(err)
	}
	return &object{parsed, "." + text, syntax}
}

// SNMPv2-MIB and ENTITY-MIB.
var (
	sysDescr            = defineObject("1.3.6.1.2.1.1.1", gosnmp.OctetString)
	sysObjectID         = defineObject("1.3.6.1.2.1.1.2", gosnmp.ObjectIdentifier)
	sysUpTime           = defineObject("1.3.6.1.2.1.1.3", gosnmp.TimeTicks)
	sysContact          = defineObject("1.3.6.1.2.1.1.4", gosnmp.OctetString)
	sysName             = defineObject("1.3.6.1.2.1.1.5", gosnmp.OctetString)
	sysLocation         = defineObject("1.3.6.1.2.1.1.6", gosnmp.OctetString)
	sysServices         = defineObject("1.3.6.1.2.1.1.7", gosnmp.Integer)
	entLogicalDescr     = defineObject("1.3.6.1.2.1.47.1.2.1.1.2", gosnmp.OctetString)
	entLogicalType      = defineObject("1.3.6.1.2.1.47.1.2.1.1.3", gosnmp.ObjectIdentifier)
	entLogicalCommunity = defineObject("1.3.6.1.2.1.47.1.2.1.1.4", gosnmp.OctetString)
	entLastChangeTime   = defineObject("1.3.6.1.2.1.47.1.4.1", gosnmp.TimeTicks)
)

// IF-MIB (RFC 2863).
var (
	ifNumber           = defineObject("1.3.6.1.2.1.2.1", gosnmp.Integer)
	ifIndex            = defineObject("1.3.6.1.2.1.2.2.1.1", gosnmp.Integer)
	ifDescr            = defineObject("1.3.6.1.2.1.2.2.1.2", gosnmp.OctetString)
	ifType             = defineObject("1.3.6.1.2.1.2.2.1.3", gosnmp.Integer)
	ifMtu              = defineObject("1.3.6.1.2.1.2.2.1.4", gosnmp.Integer)
	ifSpeed            = defineObject("1.3.6.1.2.1.2.2.1.5", gosnmp.Gauge32)
	ifPhysAddress      = defineObject("1.3.6.1.2.1.2.2.1.6", gosnmp.OctetString)
	ifAdminStatus      = defineObject("1.3.6.1.2.1.2.2.1.7", gosnmp.Integer)
	ifOperStatus       = defineObject("1.3.6.1.2.1.2.2.1.8", gosnmp.Integer)
	ifName             = defineObject("1.3.6.1.2.1.31.1.1.1.1", gosnmp.OctetString)
	ifHighSpeed        = defineObject("1.3.6.1.2.1.31.1.1.1.15", gosnmp.Gauge32)
	ifConnectorPresent = defineObject("1.3.6.1.2.1.31.1.1.1.17", gosnmp.Integer)
	ifAlias            = defineObject("1.3.6.1.2.1.31.1.1.1.18", gosnmp.OctetString)
	ifStackStatus      = defineObject("1.3.6.1.2.1.31.1.2.1.3", gosnmp.Integer)
	ifTableLastChange  = defineObject("1.3.6.1.2.1.31.1.5", gosnmp.TimeTicks)
)

// IP-MIB (RFC 4293).
var (
	ipForwarding            = defineObject("1.3.6.1.2.1.4.1", gosnmp.Integer)
	ipAdEntAddr             = defineObject("1.3.6.1.2.1.4.20.1.1", gosnmp.IPAddress)
	ipAdEntIfIndex          = defineObject("1.3.6.1.2.1.4.20.1.2", gosnmp.Integer)
	ipAdEntNetMask          = defineObject("1.3.6.1.2.1.4.20.1.3", gosnmp.IPAddress)
	ipNetToMediaIfIndex     = defineObject("1.3.6.1.2.1.4.22.1.1", gosnmp.Integer)
	ipNetToMediaPhysAddress = defineObject("1.3.6.1.2.1.4.22.1.2", gosnmp.OctetString)
	ipNetToMediaNetAddress  = defineObject("1.3.6.1.2.1.4.22.1.3", gosnmp.IPAddress)
	ipNetToMediaType        = defineObject("1.3.6.1.2.1.4.22.1.4", gosnmp.Integer)
	ipRoutingDiscards       = defineObject("1.3.6.1.2.1.4.23", gosnmp.Counter32)
)

// BRIDGE-MIB (RFC 4188) and RSTP-MIB (RFC 4318).
var (
	dot1dBaseBridgeAddress        = defineObject("1.3.6.1.2.1.17.1.1", gosnmp.OctetString)
	dot1dBaseNumPorts             = defineObject("1.3.6.1.2.1.17.1.2", gosnmp.Integer)
	dot1dBaseType                 = defineObject("1.3.6.1.2.1.17.1.3", gosnmp.Integer)
	dot1dBasePort                 = defineObject("1.3.6.1.2.1.17.1.4.1.1", gosnmp.Integer)
	dot1dBasePortIfIndex          = defineObject("1.3.6.1.2.1.17.1.4.1.2", gosnmp.Integer)
	dot1dStpProtocolSpecification = defineObject("1.3.6.1.2.1.17.2.1", gosnmp.Integer)
	dot1dStpPort                  = defineObject("1.3.6.1.2.1.17.2.15.1.1", gosnmp.Integer)
	dot1dStpPortState             = defineObject("1.3.6.1.2.1.17.2.15.1.3", gosnmp.Integer)
	dot1dStpVersion               = defineObject("1.3.6.1.2.1.17.2.16", gosnmp.Integer)
	dot1dStpPortAdminEdgePort     = defineObject("1.3.6.1.2.1.17.2.19.1.2", gosnmp.Integer)
	dot1dStpPortOperEdgePort      = defineObject("1.3.6.1.2.1.17.2.19.1.3", gosnmp.Integer)
	dot1dTpAgingTime              = defineObject("1.3.6.1.2.1.17.4.2", gosnmp.Integer)
	dot1dTpFdbAddress             = defineObject("1.3.6.1.2.1.17.4.3.1.1", gosnmp.OctetString)
	dot1dTpFdbPort                = defineObject("1.3.6.1.2.1.17.4.3.1.2", gosnmp.Integer)
	dot1dTpFdbStatus              = defineObject("1.3.6.1.2.1.17.4.3.1.3", gosnmp.Integer)
)

// Q-BRIDGE-MIB (RFC 4363).
var (
	dot1qVlanVersionNumber        = defineObject("1.3.6.1.2.1.17.7.1.1.1", gosnmp.Integer)
	dot1qMaxVlanId                = defineObject("1.3.6.1.2.1.17.7.1.1.2", gosnmp.Integer)
	dot1qNumVlans                 = defineObject("1.3.6.1.2.1.17.7.1.1.4", gosnmp.Gauge32)
	dot1qTpFdbPort                = defineObject("1.3.6.1.2.1.17.7.1.2.2.1.2", gosnmp.Integer)
	dot1qTpFdbStatus              = defineObject("1.3.6.1.2.1.17.7.1.2.2.1.3", gosnmp.Integer)
	dot1qVlanNumDeletes           = defineObject("1.3.6.1.2.1.17.7.1.4.1", gosnmp.Counter32)
	dot1qVlanFdbId                = defineObject("1.3.6.1.2.1.17.7.1.4.2.1.3", gosnmp.Gauge32)
	dot1qVlanCurrentEgressPorts   = defineObject("1.3.6.1.2.1.17.7.1.4.2.1.4", gosnmp.OctetString)
	dot1qVlanCurrentUntaggedPorts = defineObject("1.3.6.1.2.1.17.7.1.4.2.1.5", gosnmp.OctetString)
	dot1qVlanStatus               = defineObject("1.3.6.1.2.1.17.7.1.4.2.1.6", gosnmp.Integer)
	dot1qVlanStaticName           = defineObject("1.3.6.1.2.1.17.7.1.4.3.1.1", gosnmp.OctetString)
	dot1qVlanStaticEgressPorts    = defineObject("1.3.6.1.2.1.17.7.1.4.3.1.2", gosnmp.OctetString)
	dot1qVlanStaticUntaggedPorts  = defineObject("1.3.6.1.2.1.17.7.1.4.3.1.4", gosnmp.OctetString)
	dot1qVlanStaticRowStatus      = defineObject("1.3.6.1.2.1.17.7.1.4.3.1.5", gosnmp.Integer)
	dot1qNextFreeLocalVlanIndex   = defineObject("1.3.6.1.2.1.17.7.1.4.4", gosnmp.Integer)
	dot1qPvid                     = defineObject("1.3.6.1.2.1.17.7.1.4.5.1.1", gosnmp.Gauge32)
	dot1qPortAcceptableFrameTypes = defineObject("1.3.6.1.2.1.17.7.1.4.5.1.2", gosnmp.Integer)
	dot1qConstraintSetDefault     = defineObject("1.3.6.1.2.1.17.7.1.4.9", gosnmp.Integer)
)

// LLDP-MIB and LLDP-EXT-MED-MIB.
var (
	lldpMessageTxInterval     = defineObject("1.0.8802.1.1.2.1.1.1", gosnmp.Integer)
	lldpPortConfigAdminStatus = defineObject("1.0.8802.1.1.2.1.1.6.1.2", gosnmp.Integer)
	lldpLocChassisIdSubtype   = defineObject("1.0.8802.1.1.2.1.3.1", gosnmp.Integer)
	lldpLocChassisId          = defineObject("1.0.8802.1.1.2.1.3.2", gosnmp.OctetString)
	lldpLocSysName            = defineObject("1.0.8802.1.1.2.1.3.3", gosnmp.OctetString)
	lldpLocSysDesc            = defineObject("1.0.8802.1.1.2.1.3.4", gosnmp.OctetString)
	lldpLocSysCapSupported    = defineObject("1.0.8802.1.1.2.1.3.5", gosnmp.OctetString)
	lldpLocSysCapEnabled      = defineObject("1.0.8802.1.1.2.1.3.6", gosnmp.OctetString)
	lldpLocPortIdSubtype      = defineObject("1.0.8802.1.1.2.1.3.7.1.2", gosnmp.Integer)
	lldpLocPortId             = defineObject("1.0.8802.1.1.2.1.3.7.1.3", gosnmp.OctetString)
	lldpLocPortDesc           = defineObject("1.0.8802.1.1.2.1.3.7.1.4", gosnmp.OctetString)
	lldpLocManAddrLen         = defineObject("1.0.8802.1.1.2.1.3.8.1.3", gosnmp.Integer)
	lldpLocManAddrIfSubtype   = defineObject("1.0.8802.1.1.2.1.3.8.1.4", gosnmp.Integer)
	lldpLocManAddrIfId        = defineObject("1.0.8802.1.1.2.1.3.8.1.5", gosnmp.Integer)
	lldpRemChassisIdSubtype   = defineObject("1.0.8802.1.1.2.1.4.1.1.4", gosnmp.Integer)
	lldpRemChassisId          = defineObject("1.0.8802.1.1.2.1.4.1.1.5", gosnmp.OctetString)
	lldpRemPortIdSubtype      = defineObject("1.0.8802.1.1.2.1.4.1.1.6", gosnmp.Integer)
	lldpRemPortId             = defineObject("1.0.8802.1.1.2.1.4.1.1.7", gosnmp.OctetString)
	lldpRemPortDesc           = defineObject("1.0.8802.1.1.2.1.4.1.1.8", gosnmp.OctetString)
	lldpRemSysName            = defineObject("1.0.8802.1.1.2.1.4.1.1.9", gosnmp.OctetString)
	lldpRemSysDesc            = defineObject("1.0.8802.1.1.2.1.4.1.1.10", gosnmp.OctetString)
	lldpRemSysCapSupported    = defineObject("1.0.8802.1.1.2.1.4.1.1.11", gosnmp.OctetString)
	lldpRemSysCapEnabled      = defineObject("1.0.8802.1.1.2.1.4.1.1.12", gosnmp.OctetString)
	lldpRemManAddrIfSubtype   = defineObject("1.0.8802.1.1.2.1.4.2.1.3", gosnmp.Integer)
	lldpRemManAddrIfId        = defineObject("1.0.8802.1.1.2.1.4.2.1.4", gosnmp.Integer)
	lldpRemManAddrOID         = defineObject("1.0.8802.1.1.2.1.4.2.1.5", gosnmp.ObjectIdentifier)
	lldpXMedLocDeviceClass    = defineObject("1.0.8802.1.1.2.1.5.4795.1.1.1", gosnmp.Integer)
)

// IEEE8023-LAG-MIB (IEEE 802.1AX).
var (
	dot3adAggMACAddress            = defineObject("1.2.840.10006.300.43.1.1.1.1.2", gosnmp.OctetString)
	dot3adAggAggregateOrIndividual = defineObject("1.2.840.10006.300.43.1.1.1.1.5", gosnmp.Integer)
	dot3adAggPortSelectedAggID     = defineObject("1.2.840.10006.300.43.1.2.1.1.12", gosnmp.Integer)
	dot3adAggPortAttachedAggID     = defineObject("1.2.840.10006.300.43.1.2.1.1.13", gosnmp.Integer)
	dot3adTablesLastChanged        = defineObject("1.2.840.10006.300.43.1.3", gosnmp.TimeTicks)
)

// CISCO-VTP-MIB. Unlike Q-BRIDGE-MIB's port lists, it can allow a VLAN that the switch does not have.
var (
	vtpVersion                  = defineObject("1.3.6.1.4.1.9.9.46.1.1.1", gosnmp.Integer)
	vlanTrunkPortVlansEnabled   = defineObject("1.3.6.1.4.1.9.9.46.1.6.1.1.4", gosnmp.OctetString)
	vlanTrunkPortNativeVlan     = defineObject("1.3.6.1.4.1.9.9.46.1.6.1.1.5", gosnmp.Integer)
	vlanTrunkPortDynamicState   = defineObject("1.3.6.1.4.1.9.9.46.1.6.1.1.13", gosnmp.Integer)
	vlanTrunkPortDynamicStatus  = defineObject("1.3.6.1.4.1.9.9.46.1.6.1.1.14", gosnmp.Integer)
	vlanTrunkPortVlansEnabled2k = defineObject("1.3.6.1.4.1.9.9.46.1.6.1.1.17", gosnmp.OctetString)
	vlanTrunkPortVlansEnabled3k = defineObject("1.3.6.1.4.1.9.9.46.1.6.1.1.18", gosnmp.OctetString)
	vlanTrunkPortVlansEnabled4k = defineObject("1.3.6.1.4.1.9.9.46.1.6.1.1.19", gosnmp.OctetString)
	vlanTrunkPortSetSerialNo    = defineObject("1.3.6.1.4.1.9.9.46.1.6.2", gosnmp.Integer)
)

// IEEE8021-MSTP-MIB (IEEE 802.1Q).
var (
	ieee8021MstpPortState   = defineObject("1.3.111.2.802.1.1.6.1.4.1.5", gosnmp.Integer)
	ieee8021MstpVlanV2MstId = defineObject("1.3.111.2.802.1.1.6.1.10.1.3", gosnmp.Gauge32)
)

// trunkVLANObjects are the bitmaps of a trunk's allowed VLANs, each for vlansPerBitmap consecutive ids from 0.
var trunkVLANObjects = []*object{
	vlanTrunkPortVlansEnabled, vlanTrunkPortVlansEnabled2k, vlanTrunkPortVlansEnabled3k, vlanTrunkPortVlansEnabled4k,
}

const vlansPerBitmap = 1024

// The values of the MIBs' enumerations.
const (
	truthTrue, truthFalse = 1, 2 // TruthValue
	rowActive             = 1    // RowStatus
	ipv4Family            = 1    // AddressFamilyNumbers
	ipv6Family            = 2

	ethernetType, virtualType, vlanType, lagType = 6, 53, 136, 161 // ifType
	statusUp, statusDown                         = 1, 2            // ifAdminStatus, ifOperStatus
	arpDynamic, arpStatic                        = 3, 4            // ipNetToMediaType

	fdbInvalid, fdbLearned, fdbSelf = 2, 3, 4 // dot1dTpFdbStatus, dot1qTpFdbStatus
	admitAll, admitOnlyTagged       = 1, 2    // dot1qPortAcceptableFrameTypes
	trunking, notTrunking           = 1, 2    // vlanTrunkPortDynamicStatus; on and off in vlanTrunkPortDynamicState

	stpDisabled, stpBlocking, stpForwarding, stpBroken = 1, 2, 5, 6 // dot1dStpPortState
	mstpDisabled, mstpForwarding, mstpBlocking         = 1, 4, 5    // ieee8021MstpPortState

	lldpReceiveOnly, lldpTransmitAndReceive = 2, 3 // lldpPortConfigAdminStatus

	chassisIDMAC, chassisIDAddress, chassisIDLocal                 = 4, 5, 7       // LldpChassisIdSubtype
	portIDAlias, portIDMAC, portIDAddress, portIDName, portIDLocal = 1, 3, 4, 5, 7 // LldpPortIdSubtype

	bridgeCapability, routerCapability, stationCapability = 0x20, 0x08, 0x01 // the first octet of LldpSystemCapabilitiesMap
)
