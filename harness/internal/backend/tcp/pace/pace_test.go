package pace

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snapbench/snapbench/netem"
)

func TestTheAgendaKeepsOrderOfTimeAndThenOfAdding(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var a agenda
	var want []entry
	for i := range int32(20_000) {
		if len(want) == 0 || random.IntN(100) < 51 {
			e := entry{at: time.Duration(i/8 + random.Int32N(3)*random.Int32N(20)), event: netem.Event{Subject: i}}
			a.add(e)
			want = append(want, e)
			slices.SortStableFunc(want, func(a, b entry) int { return cmp.Compare(a.at, b.at) })
			continue
		}
		require.Equal(t, len(want), a.len())
		require.Equal(t, want[0].at, a.next())
		require.Equal(t, want[0].event, a.take().event)
		want = want[1:]
	}
}

func TestTheLoopIsNeverEarlyAndNeverHidesMoreThanTheSlack(t *testing.T) {
	clock := StartingIn(0)
	l, err := NewLoop(clock)
	require.NoError(t, err)
	defer l.Close()

	var times []time.Duration
	note := func() {
		assert.LessOrEqual(t, l.Now(), clock.Now())
		times = append(times, l.Now())
	}
	var held time.Duration
	first := l.Now() + 2*time.Millisecond
	l.SetTimer(first+1, note)
	assert.False(t, l.Busy())
	l.At(first, func() {
		note()
		time.Sleep(5 * Slack)
		held = clock.Now()
		go l.Post(note)
	})
	assert.True(t, l.Busy())

	require.True(t, l.Run(Never, func() bool { return len(times) == 3 }))
	assert.GreaterOrEqual(t, times[0], first)
	assert.GreaterOrEqual(t, times[1], held-Slack)
	assert.GreaterOrEqual(t, times[2], held)
	assert.Positive(t, l.Late)
	assert.False(t, l.Run(clock.Now()+time.Millisecond, func() bool { return false }))
}

func TestAReadingSetsAnotherClock(t *testing.T) {
	clock := StartingIn(-time.Hour)
	reading := clock.Reading()
	time.Sleep(5 * time.Millisecond) // on its way
	other := reading.Clock()
	before, between, after := clock.Now(), other.Now(), clock.Now()
	assert.True(t, before-Slack <= between && between <= after+Slack, "%v is not from %v to %v", between, before, after)
}
