package program

import "github.com/falsepath/falsepath/trace"

// IsProgram reports whether p sends reports to a program's stdin. A program that is a collector does not get them so.
func IsProgram(p trace.Player) bool {
	_, isProgram := p.(*player)
	return isProgram
}

// EncodeRequests returns the stdin of each process that plays script: the first, and one more after each reboot. Each
// begins with a hello that has dsn, unless that is empty.
func EncodeRequests(script trace.Script, dsn string) [][]byte {
	inputs := [][]byte{encodeHelloRequest(dsn)}
	for _, call := range script.Calls() {
		if call.Op == trace.Reboot {
			inputs = append(inputs, encodeHelloRequest(dsn))
			continue
		}
		last := len(inputs) - 1
		inputs[last] = appendRequest(inputs[last], call)
	}
	return inputs
}
