package generate

import "github.com/falsepath/falsepath/events"

// agingTime is the age at which an age input deletes a learned row.
const agingTime = 300 * events.Second

// maxInitialFrames bounds the frames of a fabric, since each may be flooded to every switch.
const maxInitialFrames = 64

// emitInitialFrames has most silent hosts send one frame, so that the initial reports have rows for them.
func (g *generator) emitInitialFrames() {
	for _, src := range g.silentHosts[:min(len(g.silentHosts), maxInitialFrames)] {
		if !g.stopped && g.drawBool(0.7) {
			g.emitInput(g.newSend(src, g.chooseDestination(src)))
		}
	}
}

func (g *generator) newSend(srcIndex, dstIndex int) events.Input {
	return events.Input{Kind: events.Send, Host: g.network.Host(srcIndex).Name, Dst: g.network.Host(dstIndex).Name}
}

// generateSend returns a frame from a silent host, since no other host is learned. It prefers the target pair, and
// often queues the reply.
func generateSend(g *generator) events.Input {
	if len(g.silentHosts) == 0 {
		return events.Input{}
	}
	if g.shouldTargetPair() {
		src, dst := g.chooseTargetHost()
		if !g.network.Host(src).Silent {
			src, dst = dst, src
		}
		if g.network.Host(dst).Silent && g.drawBool(0.5) {
			g.queuedInputs = append(g.queuedInputs, g.newSend(dst, src))
		}
		if g.network.Host(src).Silent {
			return g.newSend(src, dst)
		}
	}
	src := g.choose(g.silentHosts...)
	return g.newSend(src, g.chooseDestination(src))
}

// generateAge often advances the time to about agingTime after the last frame. One millisecond less expires the older
// rows and keeps those of that frame.
func generateAge(g *generator) events.Input {
	if len(g.silentHosts) == 0 {
		return events.Input{}
	}
	if g.drawBool(0.4) {
		expiryTime := g.lastSendTime + agingTime + g.choose(-millisecond, 0, 5*events.Second)
		g.nextMeta.Time = max(g.nextMeta.Time, expiryTime)
	}
	return g.newSwitchInput(events.Age)
}
