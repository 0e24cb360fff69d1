package main

import (
	"context"
	"fmt"
	"os"

	"github.com/falsepath/falsepath/replayer/bisect"
	"github.com/falsepath/falsepath/replayer/campaign"
)

// exitSkip tells `git bisect run` that this commit cannot be tested.
const exitSkip = 125

// runBisect is replay --bisect. git takes every other exit code from 1 to 127 for a bad commit, so each error that is
// not an interruption becomes exitSkip.
func (r *replayCommand) runBisect(ctx context.Context, arguments []string) error {
	isGood, err := r.classifyCommit(ctx, arguments)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		printError(fmt.Errorf("this commit cannot be tested: %w", err))
		return exitCode(exitSkip)
	case isGood:
		fmt.Fprintln(r.getTextOutput(), "this commit is good")
		return nil
	}
	fmt.Fprintln(r.getTextOutput(), "this commit is bad")
	return exitCode(exitFailed)
}

func (r *replayCommand) classifyCommit(ctx context.Context, arguments []string) (isGood bool, err error) {
	paths, traces, err := r.openArguments(ctx, selectMinimalCases(arguments))
	if err != nil {
		return false, err
	}
	r.classifier, err = bisect.NewClassifier(traces, r.expect)
	if err != nil {
		return false, err
	}
	if err := r.replayAndReport(ctx, paths, traces); err != nil {
		return false, err
	}
	return r.classifier.IsGood()
}

// selectMinimalCases expands each directory in arguments so that a finding contributes only its minimal case, and not
// the unrelated failures of its other files. An argument that cannot be expanded is kept, and fails when it is opened.
func selectMinimalCases(arguments []string) (paths []string) {
	for _, argument := range arguments {
		var cases []string
		if info, err := os.Stat(argument); err == nil && info.IsDir() {
			cases, _ = campaign.ListKnownFiles(argument)
		}
		if len(cases) == 0 {
			cases = []string{argument}
		}
		paths = append(paths, cases...)
	}
	return paths
}
