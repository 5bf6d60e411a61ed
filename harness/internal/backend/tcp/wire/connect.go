// Package wire is the connections of a run: on loopback only, among those who
// hold its secret, and in frames of bounded size.
package wire

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"io"
	"net"
	"net/netip"
	"time"
)

// Secret is what a peer must send first.
type Secret [32]byte

// NewSecret draws a secret.
func NewSecret() (s Secret) {
	_, _ = rand.Read(s[:]) // it never fails
	return s
}

// Port is all of an address, since the host is always this one.
type Port uint16

func (p Port) address() *net.TCPAddr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(p)))
}

const (
	greetingTime = 30 * time.Second
	acceptRetry  = 10 * time.Millisecond
)

// Listen accepts connections until ctx ends, and then closes them all. Each one
// that presents the secret is served on a goroutine of its own, and closed after.
func Listen(ctx context.Context, secret Secret, serve func(net.Conn)) (Port, error) {
	listener, err := listen()
	if err != nil {
		return 0, err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for ctx.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				go admit(ctx, conn, secret, serve)
			} else {
				time.Sleep(acceptRetry) // strangers may have used up the descriptors
			}
		}
	}()
	return Port(listener.Addr().(*net.TCPAddr).Port), nil
}

func listen() (net.Listener, error) { return net.ListenTCP("tcp4", Port(0).address()) }

func admit(ctx context.Context, conn net.Conn, secret Secret, serve func(net.Conn)) {
	hangUp := func() { _ = conn.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	var offered Secret
	_ = conn.SetReadDeadline(time.Now().Add(greetingTime))
	if _, err := io.ReadFull(conn, offered[:]); err == nil && subtle.ConstantTimeCompare(offered[:], secret[:]) == 1 {
		_ = conn.SetReadDeadline(time.Time{})
		serve(conn)
	}
}

// Dial connects to a listener and presents the secret.
func Dial(port Port, secret Secret) (net.Conn, error) {
	conn, err := net.DialTCP("tcp4", nil, port.address())
	if err != nil {
		return nil, err
	}
	if _, err := conn.Write(secret[:]); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}
