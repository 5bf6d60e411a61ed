package tcp

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snapbench/snapbench/harness/internal/backend/tcp/wire"
)

func TestABadPeerLosesItsConnectionAndNothingElse(t *testing.T) {
	t.Parallel()
	frame := func(body ...byte) []byte {
		return append(binary.LittleEndian.AppendUint32(nil, uint32(len(body))), body...)
	}
	stamp := make([]byte, 8)
	offers := map[string][]byte{
		"oversized":       binary.LittleEndian.AppendUint32(nil, wire.MaxFrame+1),
		"empty":           frame(),
		"unknown kind":    frame(slices.Concat([]byte{9}, stamp)...),
		"short packet":    frame(slices.Concat([]byte{0}, stamp, []byte{1, 0, 0, 0, 0})...),
		"unknown channel": frame(slices.Concat([]byte{0}, stamp, []byte{99}, make([]byte, 100))...),
		"forged trigger":  frame(slices.Concat([]byte{1}, stamp, make([]byte, 100))...),
	}
	patiently(t, func() *testRun {
		r := newRun(t, bank, "mattern")
		r.onStart = func(r *parent) {
			refused := func(name string, secret wire.Secret, offer []byte) {
				conn, err := wire.Dial(r.hosts[0].port, secret)
				require.NoError(t, err)
				defer func() { _ = conn.Close() }()
				_, _ = conn.Write(offer)
				require.NoError(t, conn.SetReadDeadline(time.Now().Add(patience)))
				_, err = conn.Read(make([]byte, 1))
				assert.Error(t, err, name)
				assert.NotErrorIs(t, err, os.ErrDeadlineExceeded, name)
			}
			for name, offer := range offers {
				refused(name, r.secret, offer)
			}
			refused("wrong secret", wire.NewSecret(), nil)

			for _, c := range r.children {
				assert.Len(t, c.command.Args, 1)
				assert.Equal(t, append(os.Environ(), "SNAPBENCH_WORKER=1"), c.command.Env)
			}
		}
		return r
	}, twoSnapshots)
}

func TestAnInterruptedRunLeavesNothing(t *testing.T) {
	t.Parallel()
	r := newRun(t, bank, "lai-yang", "run.duration=5m")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	r.ctx, r.onStart = ctx, func(r *parent) { r.SetTimer(100*time.Millisecond, interrupt) }
	_, err := execute(t, r)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestAWorkerThatDiesFailsTheRun(t *testing.T) {
	t.Parallel()
	_, err := execute(t, newRun(t, bank, "exits", "run.duration=5m"))
	assert.ErrorIs(t, err, ErrWorker)
}

func TestAFolderThatCannotBeWrittenFailsTheRun(t *testing.T) {
	t.Parallel()
	r := newRun(t, bank, "mattern", "run.duration=5m")
	r.onStart = func(r *parent) { require.NoError(t, os.Remove(r.archive.Parts().Folder)) }
	_, err := execute(t, r)
	assert.ErrorIs(t, err, ErrWorker)
	assert.ErrorContains(t, err, ".part")
}

func TestNothingOutlivesAParentThatIsKilled(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	// Children inherit the pipe, so its end is the end of the last of them.
	output, inherited, err := os.Pipe()
	require.NoError(t, err)
	defer func() { _ = output.Close() }()
	parent := exec.CommandContext(t.Context(), self)
	parent.Env, parent.Stdout, parent.Stderr = append(os.Environ(), doomedVariable+"=1"), inherited, inherited
	require.NoError(t, parent.Start())
	require.NoError(t, inherited.Close())
	_ = output.SetReadDeadline(time.Now().Add(patience)) // not every system has them for pipes

	lines := bufio.NewReader(output)
	folder, err := lines.ReadString('\n')
	require.NoError(t, err)
	folder = strings.TrimSpace(folder)
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.NotEmpty(t, files)

	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	lastWords, err := io.ReadAll(lines)
	require.NoError(t, err, "a child is still there")
	assert.Empty(t, string(lastWords))
	assert.NoDirExists(t, folder)
}
