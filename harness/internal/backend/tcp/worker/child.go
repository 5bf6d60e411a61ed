// Package worker is the operating-system process that runs one host's share of
// a system: a [node.Driver] on real time, sockets and files.
package worker

import (
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/backend/tcp/protocol"
	"github.com/snapbench/snapbench/workloads"
)

// PlugIns are what a run can name.
type PlugIns struct {
	Algorithms []algorithms.Spec
	Workloads  []workloads.Spec // the built-in ones if nil
}

// Main does what the invitation on standard input says, until that input ends.
// It returns the exit status.
func Main(plugIns PlugIns) int {
	// A terminal signals the whole group. What happens then is the parent's decision.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	var invitation protocol.Invitation
	if err := gob.NewDecoder(os.Stdin).Decode(&invitation); err != nil {
		fmt.Fprintf(os.Stderr, "%s is set, but no run started this process; unset it\n", protocol.ChildVariable)
		return 2
	}
	failed := make(chan error, 1)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		failed <- tidy(invitation.Tidy)
	}()
	if invitation.Tidy == "" {
		go func() { failed <- serve(invitation, plugIns) }()
	}
	if err := <-failed; err != nil {
		fmt.Fprintln(os.Stderr, "snapbench worker:", err)
		return 3
	}
	return 0
}

// tidy removes a folder, if there is one, that workers may be writing their last to.
func tidy(folder string) (err error) {
	for range 200 {
		if err = os.RemoveAll(folder); err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return err
}
