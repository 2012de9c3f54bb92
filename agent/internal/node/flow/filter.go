package flow

import (
	"encoding/binary"
	"slices"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"golang.org/x/sys/unix"
)

func networkOrder(value uint16) uint16 {
	return binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, value))
}

// countingFilter returns the program for the packets that a machine sends, or for those that are sent to it.
// A packet begins with its IP header. Of a datagram in fragments only the first counts, as that has the whole length.
func countingFilter(counts *ebpf.Map, sent bool) asm.Instructions {
	// These are offsets in struct __sk_buff, and in kernelCount.
	const packetType, etherType = 4, 16
	const bytes, datagrams, last = 0, 8, 16
	// These registers outlast calls. The loads from the packet need it in R6, and leave their result in R0.
	const packet, udpOffset, payload, count = asm.R6, asm.R7, asm.R8, asm.R9

	otherDirection, keyBase := asm.JGT.Imm(asm.R0, unix.PACKET_MULTICAST, "end"), datagramKey(0)
	if sent {
		otherDirection, keyBase = asm.JNE.Imm(asm.R0, unix.PACKET_OUTGOING, "end"), outgoing
	}
	findLength := asm.Instructions{
		asm.Mov.Reg(packet, asm.R1),
		asm.LoadMem(asm.R0, packet, packetType, asm.Word),
		otherDirection,
		asm.LoadMem(asm.R0, packet, etherType, asm.Word),
		asm.JEq.Imm(asm.R0, int32(networkOrder(unix.ETH_P_IPV6)), "ipv6"),
		asm.JNE.Imm(asm.R0, int32(networkOrder(unix.ETH_P_IP)), "end"),

		asm.LoadAbs(9, asm.Byte), // protocol
		asm.JNE.Imm(asm.R0, unix.IPPROTO_UDP, "end"),
		asm.LoadAbs(6, asm.Half), // fragment offset
		asm.JSet.Imm(asm.R0, 0x1fff, "end"),
		asm.LoadAbs(0, asm.Byte), // header length, in words
		asm.And.Imm(asm.R0, 0xf),
		asm.LSh.Imm(asm.R0, 2),
		asm.Mov.Reg(udpOffset, asm.R0),
		asm.Ja.Label("udp"),

		asm.Mov.Imm(udpOffset, 40).WithSymbol("ipv6"),
		asm.LoadAbs(6, asm.Byte), // next header
		asm.JEq.Imm(asm.R0, unix.IPPROTO_UDP, "udp"),
		asm.JNE.Imm(asm.R0, unix.IPPROTO_FRAGMENT, "end"),
		asm.LoadAbs(42, asm.Half), // fragment offset
		asm.JSet.Imm(asm.R0, 0xfff8, "end"),
		asm.LoadAbs(40, asm.Byte), // next header
		asm.JNE.Imm(asm.R0, unix.IPPROTO_UDP, "end"),
		asm.Mov.Imm(udpOffset, 48),

		asm.LoadInd(asm.R0, udpOffset, 4, asm.Half).WithSymbol("udp"), // length, with the header
		asm.Mov.Reg(payload, asm.R0),
		asm.Sub.Imm(payload, 8),
	}
	// add counts the datagram under the port at an offset in its header, and goes on at a label.
	add := func(portOffset int32, keyBase datagramKey, next string) asm.Instructions {
		return asm.Instructions{
			asm.LoadInd(asm.R0, udpOffset, portOffset, asm.Half),
			asm.Add.Imm(asm.R0, int32(keyBase)),
			asm.StoreMem(asm.RFP, -4, asm.R0, asm.Word),
			asm.LoadMapPtr(asm.R1, counts.FD()),
			asm.Mov.Reg(asm.R2, asm.RFP),
			asm.Add.Imm(asm.R2, -4),
			asm.FnMapLookupElem.Call(),
			asm.JEq.Imm(asm.R0, 0, next), // Nobody watches this port.

			asm.Mov.Reg(count, asm.R0),
			asm.AddAtomic.Mem(count, payload, asm.DWord, bytes),
			asm.Mov.Imm(asm.R0, 1),
			asm.AddAtomic.Mem(count, asm.R0, asm.DWord, datagrams),
			asm.FnKtimeGetNs.Call(),
			asm.StoreMem(count, last, asm.R0, asm.DWord),
			asm.Mov.Imm(asm.R0, 0).WithSymbol(next),
		}
	}
	const sourcePort, destinationPort = 0, 2
	// The result is 0, which rejects the packet.
	return slices.Concat(findLength, add(destinationPort, keyBase, "source"), add(sourcePort, keyBase+bySource, "end"), asm.Instructions{asm.Return()})
}
