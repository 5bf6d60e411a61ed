package wire

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyHoldersOfTheSecretAreServedAndOnlyOnLoopback(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	secret := NewSecret()
	port, err := Listen(ctx, secret, func(conn net.Conn) { _, _ = io.Copy(conn, conn) })
	require.NoError(t, err)
	echoes := func(conn net.Conn) bool {
		_, _ = conn.Write([]byte{1})
		_, err := conn.Read(make([]byte, 1))
		return err == nil
	}
	dial := func(s Secret) net.Conn {
		conn, err := Dial(port, s)
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}

	silent, err := net.DialTCP("tcp4", nil, port.address())
	require.NoError(t, err)
	defer func() { _ = silent.Close() }()
	almost := secret
	almost[len(almost)-1]++
	friend := dial(secret)
	assert.False(t, echoes(dial(almost)))
	assert.False(t, echoes(dial(Secret{})))
	assert.True(t, echoes(friend), "strangers, even silent ones, hold nobody up")
	assert.NotEqual(t, secret, NewSecret())

	listener, err := listen()
	require.NoError(t, err)
	assert.True(t, listener.Addr().(*net.TCPAddr).IP.IsLoopback())
	require.NoError(t, listener.Close())

	stop()
	_, err = friend.Read(make([]byte, 1))
	assert.Error(t, err)
}

func appendFrame(t testing.TB, stream, body []byte, size int) []byte {
	stream, start := BeginFrame(stream)
	stream, err := EndFrame(append(stream, body...), start, size)
	require.NoError(t, err)
	return stream
}

func bodies(r io.Reader) (all [][]byte, err error) {
	err = ReadFrames(r, func(b *Batch) {
		for body := range b.Frames() {
			all = append(all, append([]byte{}, body...))
		}
		b.Release()
	})
	return all, err
}

func TestFramesComeBackWholeAndPadded(t *testing.T) {
	long := bytes.Repeat([]byte("long"), batchSize)
	stream := appendFrame(t, nil, []byte("ab"), 10)
	assert.Len(t, stream, 10)
	stream = appendFrame(t, appendFrame(t, stream, long, 1), nil, 0)
	for _, r := range []io.Reader{bytes.NewReader(stream), iotest.OneByteReader(bytes.NewReader(stream)), iotest.DataErrReader(bytes.NewReader(stream))} {
		got, err := bodies(r)
		assert.ErrorIs(t, err, io.EOF)
		assert.Equal(t, [][]byte{[]byte("ab\x00\x00\x00\x00"), long, {}}, got)
	}
}

func TestOversizedFramesAreNeitherSentNorRead(t *testing.T) {
	good := appendFrame(t, nil, []byte("good"), 0)
	stream, start := BeginFrame(slices.Clone(good))
	stream, err := EndFrame(stream, start, MaxFrame+lengthSize+1)
	assert.ErrorIs(t, err, ErrOversized)
	assert.Equal(t, good, stream)

	got, err := bodies(bytes.NewReader(append(binary.LittleEndian.AppendUint32(stream, MaxFrame+1), good...)))
	assert.ErrorIs(t, err, ErrOversized)
	assert.Equal(t, [][]byte{[]byte("good")}, got)
}

// Whatever comes, the frames that are read make up the start of it, however it is
// cut into reads.
func FuzzReadFrames(f *testing.F) {
	f.Add(appendFrame(f, appendFrame(f, nil, []byte("one"), 20), nil, 0))
	f.Add([]byte{0, 0, 0, 4, 1})
	f.Add([]byte{1, 0, 0, 0, 7, 255, 255, 255, 255})
	f.Fuzz(func(t *testing.T, stream []byte) {
		got, err := bodies(bytes.NewReader(stream))
		dribbled, sameErr := bodies(iotest.OneByteReader(bytes.NewReader(stream)))
		require.Equal(t, got, dribbled)
		require.Equal(t, err, sameErr)
		var again []byte
		for _, body := range got {
			again = appendFrame(t, again, body, 0)
		}
		rest, ok := bytes.CutPrefix(stream, again)
		require.True(t, ok)
		if len(rest) >= lengthSize {
			require.Greater(t, int64(binary.LittleEndian.Uint32(rest)), int64(min(len(rest)-lengthSize, MaxFrame)), "a whole frame was left")
		}
	})
}
