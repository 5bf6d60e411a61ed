package checker

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/units"
	"github.com/snapbench/snapbench/workloads"
)

// bank is the workload of a system.
type bank struct {
	accounts []*account
	amounts  [][]int64 // by channel and sequence number
	total    int64
	next     transfer // the external input
}

type transfer struct {
	channel algorithms.ChannelID
	amount  int64
	count   int
}

func (b *bank) workload(s System, g *algorithms.Graph) *workloads.System {
	b.accounts, b.amounts = make([]*account, len(s.Processes)), make([][]int64, len(s.Channels))
	roles := make([]workloads.Role, len(s.Processes))
	for i, p := range s.Processes {
		roles[i] = workloads.Role{Stage: p.Name, Absorbs: !p.Relays}
		b.total += p.Holds
	}
	return &workloads.System{
		Graph: g, Roles: roles,
		Start: func(p algorithms.ProcessID) workloads.Process {
			a := &account{bank: b, balance: s.Processes[p].Holds}
			if s.Processes[p].Relays {
				a.relaysTo = g.Outputs(p)
			}
			if b.accounts[p] == nil { // any later call is the oracle's, for an initial state
				b.accounts[p] = a
			}
			return a
		},
		Invariant: func(states [][]byte, inFlight iter.Seq2[algorithms.ChannelID, workloads.Record]) error {
			var found int64
			for _, state := range states {
				found += Balance(state)
			}
			for _, r := range inFlight {
				found += r.Value
			}
			if found != b.total {
				return fmt.Errorf("the snapshot holds %d and not %d", found, b.total)
			}
			return nil
		},
	}
}

func (b *bank) sent() (messages int) {
	for _, amounts := range b.amounts {
		messages += len(amounts)
	}
	return messages
}

// Balance reads a saved state.
func Balance(state []byte) int64 { return int64(binary.LittleEndian.Uint64(state)) }

type account struct {
	bank     *bank
	balance  int64
	relaysTo []algorithms.ChannelID
}

func (a *account) NextInput() (time.Duration, bool) { return workloads.Whenever, true }

func (a *account) Input(s workloads.Step, _ time.Duration) {
	for range a.bank.next.count {
		a.send(s, a.bank.next.channel, a.bank.next.amount)
	}
}

func (a *account) Receive(s workloads.Step, _ algorithms.ChannelID, r workloads.Record) {
	a.balance += r.Value
	for i, c := range a.relaysTo {
		share := r.Value / int64(len(a.relaysTo)-i)
		r.Value -= share
		a.send(s, c, share)
	}
}

func (a *account) send(s workloads.Step, c algorithms.ChannelID, amount int64) {
	a.balance -= amount
	a.bank.amounts[c] = append(a.bank.amounts[c], amount)
	s.Send(c, workloads.Record{Value: amount}, messageSize)
}

const stateSize = 8

func (a *account) Size() units.Bytes { return stateSize }

func (a *account) Save(state []byte) []byte {
	return binary.LittleEndian.AppendUint64(state, uint64(a.balance))
}

func (a *account) Restore(state []byte) error {
	if len(state) != stateSize {
		return errors.New("the state is not a balance")
	}
	a.balance = Balance(state)
	return nil
}
