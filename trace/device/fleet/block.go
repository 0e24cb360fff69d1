package fleet

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"runtime"
	"syscall"
)

// Localhost is the prefix that gives every switch the address 127.0.0.1.
var Localhost = netip.MustParsePrefix("127.0.0.1/32")

const (
	blockPrefixLength = 20
	blockSize         = 1 << (32 - blockPrefixLength)
	// Blocks are taken from 127.128.0.0/9, which leaves the lower addresses to the system and to `falsepath serve`.
	firstBlockOffset = 1 << 23
	endBlockOffset   = 1 << 24
)

// AddressBlock is a range of loopback addresses that no other instance of a collector uses.
type AddressBlock struct {
	Prefix netip.Prefix
	lock   io.Closer // nil if Prefix is Localhost
}

// ReserveAddressBlock reserves the first free block. Its lock is an abstract Unix socket, which has the same scope as
// the addresses (the network namespace), and which the kernel releases when this process exits. Systems other than
// Linux have only one loopback address, so there the block is Localhost, and switches differ by port.
func ReserveAddressBlock() (*AddressBlock, error) {
	if runtime.GOOS != "linux" {
		return &AddressBlock{Prefix: Localhost}, nil
	}
	for offset := firstBlockOffset; offset < endBlockOffset; offset += blockSize {
		prefix := netip.PrefixFrom(netip.AddrFrom4([4]byte{127, byte(offset >> 16), byte(offset >> 8), 0}), blockPrefixLength)
		lock, err := net.ListenPacket("unixgram", "@falsepath-addresses-"+prefix.String())
		if err == nil {
			return &AddressBlock{Prefix: prefix, lock: lock}, nil
		}
		if !errors.Is(err, syscall.EADDRINUSE) {
			return nil, fmt.Errorf("cannot reserve loopback addresses: %w", err)
		}
	}
	return nil, errors.New("cannot reserve loopback addresses: every block of 127.128.0.0/9 is in use")
}

// Release makes the block available again. Close every Fleet that uses it first.
func (b *AddressBlock) Release() {
	if b.lock != nil {
		_ = b.lock.Close()
	}
}
