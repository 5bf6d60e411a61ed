package pace

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// alarm is a timerfd. Go's own timers wait in epoll, which counts whole
// milliseconds; a descriptor wakes it on time, and without spinning.
type alarm struct {
	fd   int
	file *os.File
}

func newAlarm(ring func()) (*alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("timerfd_create", err)
	}
	a := &alarm{fd, os.NewFile(uintptr(fd), "timerfd")}
	go func() {
		for expirations := make([]byte, 8); ; ring() {
			if _, err := a.file.Read(expirations); err != nil {
				return
			}
		}
	}()
	return a, nil
}

func (a *alarm) set(d time.Duration) {
	// An hour fits any platform's timespec, and the loop will set the alarm again.
	when := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(min(d, time.Hour)))}
	_ = unix.TimerfdSettime(a.fd, 0, &when, nil) // only bad arguments fail
}

func (a *alarm) close() { _ = a.file.Close() }
