package checker

import (
	"strings"

	"github.com/snapbench/snapbench/algorithms"
)

// Name returns a process's name.
func (w *World) Name(p algorithms.ProcessID) string { return w.system.Processes[p].Name }

// plain takes out of the engine's words the instance numbers, which are all 0 here.
func (w *World) plain(text string) string {
	for _, role := range w.Workload.Roles {
		text = strings.ReplaceAll(text, role.String(), role.Stage)
	}
	return text
}

// Amount returns what a message is worth.
func (w *World) Amount(c algorithms.ChannelID, seq uint32) int64 { return w.bank.amounts[c][seq] }

// Holding returns what a process holds now.
func (w *World) Holding(p algorithms.ProcessID) int64 { return w.bank.accounts[p].balance }

// Total returns all the money that there is.
func (w *World) Total() int64 { return w.bank.total }

// Doing returns the kind of the step that is being taken.
func (w *World) Doing() Kind { return w.doing }

// JustSealed reports whether the last step sealed a part.
func (w *World) JustSealed() bool { return w.justSealed }

// Carried returns the tag or the body of what is being handled.
func (w *World) Carried() []byte { return w.carried }

// Open returns the snapshots that are triggered and have not ended.
func (w *World) Open() []algorithms.SnapshotID { return w.coordinator.Open() }

// CanSend reports whether p would take external input.
func (w *World) CanSend(p algorithms.ProcessID) bool {
	return !w.runtime.Paused(p) && !w.runtime.Stalled(p)
}
