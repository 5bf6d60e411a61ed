package disk

// serial runs functions in the background, one after another.
type serial struct{ last chan struct{} }

func (l *serial) add(do func()) {
	previous, done := l.last, make(chan struct{})
	l.last = done
	go func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		do()
	}()
}

func (l *serial) wait() {
	if l.last != nil {
		<-l.last
	}
}
