//go:build tools

package main

func init() { withTools = true }
